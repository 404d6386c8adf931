"""Sentences, and outside text made plain."""

import re

from beckmann_agent.storage.markup import inline, one_line, shorten

_END = re.compile(r"""[.!?]+["'”’»)]*(?:\s+|$)|[。！？]+[”’」）]*\s*""")
_ABBREVIATION = re.compile(r"(?:\b(?:[^\W\d_]|vs|Dr|Mrs?|Prof|St|cf|ca|al|approx|bzw|Nr)|(?:^|: )\d{1,2})\.\s+$")
_ORDINAL = re.compile(r"\b\d{1,2}\. [A-Z]{2}$")  # 1. FC
_FINISHED = re.compile(r"""[.!?。！？…]["'”’»)」）]*$""")


def sentences(text: str) -> list[str]:
    line = one_line(text)
    found, start = [], 0
    for end in _END.finditer(line):
        so_far = line[start : end.end()]
        after = line[end.end() : end.end() + 2]
        goes_on = after[:1].islower() or _ABBREVIATION.search(so_far[-12:]) or _ORDINAL.search(so_far[-5:] + after)
        if not goes_on and so_far.count("`") % 2 == 0:
            found.append(so_far.strip())
            start = end.end()
    return [*found, line[start:]] if line[start:] else found


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(sentence))


def finished(sentence: str) -> str:
    return sentence if is_finished(sentence) or not sentence else sentence.rstrip(",;: ") + "."


def gist(text: str, limit: int) -> str:
    """As many whole sentences as fit `limit` characters; failing that, the start of the first."""
    kept = ""
    for sentence in sentences(text[: limit + 200]):
        if len(kept) + len(sentence) > limit:
            return kept.strip() if len(kept) > limit // 4 else shorten(text, limit)
        kept += sentence + " "
    return finished(kept.strip())


def plain(text: str) -> str:
    """One line without code spans or bold, which an answer keeps for node ids and headings, and without tags."""
    line = re.sub(r"\*{2,}|(?<!\w)__+|__+(?!\w)", "", one_line(text).replace("`", ""))
    return re.sub(r"[#\[]+(?=BKM-)|#+(?=[^\W\d])", "", line)


def quoted(text: str, limit: int) -> str:
    """Somebody else's words, for Markdown."""
    return inline(f"“{gist(plain(text), limit)}”")


def named(text: str, limit: int = 80) -> str:
    """A word or phrase of somebody else's, for Markdown."""
    return inline(f"“{shorten(plain(text), limit)}”")


def readable(node_id: str) -> str:
    return one_line(node_id.replace("_", " "))
