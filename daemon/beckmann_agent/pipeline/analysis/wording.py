"""The words of answers and prompts: ours from the files beside this one, and other people's made plain and short."""

import re
from collections.abc import Iterable
from string import Template

from beckmann_agent.language.sentences import is_finished, sentences
from beckmann_agent.language.tongues import ENGLISH
from beckmann_agent.storage.markup import code, inline, one_line, shorten
from beckmann_agent.storage.templates import fill, table

PROMPTS = "pipeline/analysis/prompts"
TONGUES = (ENGLISH, "German", "Spanish", "French", "Portuguese", "Chinese", "Japanese")


def prompt_text(name: str, /, **values: object) -> str:
    return fill(f"{PROMPTS}/{name}.txt", **values).strip()


def phrase(key: str, tongue: str = ENGLISH, /, **values: object) -> str:
    """The sentence `group.name` of the answer. The values must already be safe as Markdown."""
    group, name = key.split(".")
    phrases = table(f"pipeline/analysis/phrases/{tongue if tongue in TONGUES else ENGLISH}.toml")
    return Template(phrases[group][name]).substitute(values)


def listed(items: Iterable[str], tongue: str = ENGLISH) -> str:
    *first, last = items
    return f"{', '.join(first)}{phrase('marks.and', tongue)}{last}" if first else last


def cited(ids: Iterable[str], tongue: str = ENGLISH) -> str:
    return listed(map(code, ids), tongue)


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


def quoted(text: str, limit: int, most: int | None = None) -> str:
    """Somebody else's words, for Markdown: at most so many characters, and sentences."""
    return inline(f"“{' '.join(sentences(gist(plain(text), limit))[:most])}”")


def named(text: str, limit: int = 80) -> str:
    """A word or phrase of somebody else's, for Markdown."""
    return inline(f"“{shorten(plain(text), limit)}”")


def readable(node_id: str) -> str:
    return one_line(node_id.replace("_", " "))
