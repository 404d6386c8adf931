"""The words of answers and prompts: ours from the files beside this one, and other people's made plain and short."""

import re
from collections.abc import Iterable
from string import Template

from beckmann_agent.language.sentences import is_finished, sentences
from beckmann_agent.storage.markup import code, inline, one_line, shorten
from beckmann_agent.storage.templates import fill, table

PROMPTS = "pipeline/analysis/prompts"


def prompt_text(name: str, /, **values: object) -> str:
    return fill(f"{PROMPTS}/{name}.txt", **values).strip()


def phrase(key: str, /, **values: object) -> str:
    """The sentence `group.name` of the answer. The values must already be safe as Markdown."""
    group, name = key.split(".")
    return Template(table("pipeline/analysis/templates/phrases.toml")[group][name]).substitute(values)


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def cited(ids: Iterable[str]) -> str:
    return listed(map(code, ids))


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
