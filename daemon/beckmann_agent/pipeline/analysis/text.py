"""Outside text made plain and short."""

import re

from beckmann_agent.language.sentences import is_finished, sentences
from beckmann_agent.storage.markup import inline, one_line, shorten


def finished(sentence: str) -> str:
    return sentence if is_finished(sentence) or not sentence else sentence.rstrip(",;: ") + "."


def gist(text: str, limit: int) -> str:
    """As many whole sentences as fit `limit` characters; failing that, the start of the first."""
    kept = ""
    for sentence in sentences(one_line(text[: limit + 200])):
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
