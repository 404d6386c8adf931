"""Removing a text from this room's records and drafts. The workspace's Markdown is memory's to clean."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.markdown.provenance import DISTILLED
from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.growth.areas import ROW
from beckmann_agent.proactive.workspace.daily import ASKED, parse_note
from beckmann_agent.proactive.workspace.prose import prose_sentences
from beckmann_agent.scope import Scope, holding
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text

FORGOTTEN = "[forgotten]"
_PROSE_FIELDS = {"question", "answer", "text", "subject", "lesson", "asked", "new_question"}


def excerpts(needle: Needle, text: str) -> Callable[[str], bool]:
    """Tells the lines of this file in which we noted sentences of the needle's text, and nothing else.

    What was asked is noted beside the rest of its message. Alone, it is another question in the same words.
    """
    noted = {part for line in text.split("\n") for part in prose_sentences(parse_note(line).text)}
    is_split = sum(map(needle.has_sentence, noted)) > 1

    def is_excerpt(line: str) -> bool:
        if (note := parse_note(line)).label:
            return (is_split or note.label != ASKED) and needle.is_excerpt(note.text)
        if row := ROW.fullmatch(line.strip()):
            return needle.is_excerpt(row[3])
        return bool((distilled := DISTILLED.fullmatch(line.strip())) and needle.is_excerpt(distilled["text"]))

    return is_excerpt


def forget_in(scope: Scope, needle: Needle) -> None:
    for copy in holding(needle.touches, scope.private.rglob("*.json")):
        save_record(copy.file, _scrubbed_value(load_record(copy.file), "", needle))
    for copy in holding(needle.touches, scope.private.rglob("*.corrupt")):
        copy.file.unlink()
    Pending(scope).rewrite(partial(_scrubbed_exchange, needle=needle), lambda raw: not needle(raw))


def forget_in_drafts(folder: Path, needle: Needle) -> None:
    """A draft holds outside text only in its quotations."""

    def is_copy(line: str) -> bool:
        return line.startswith(">") and (needle(line) or needle.is_excerpt(line.lstrip("> ")))

    def change(text: str) -> str:
        return "\n".join(f"> {FORGOTTEN}" if is_copy(line) else line for line in text.split("\n"))

    for copy in holding(needle.touches, folder.glob("*.md")):
        edit_text(copy.file, change)


def _scrubbed_value(value: Any, field: str, needle: Needle) -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed_value(item, name, needle) for name, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed_value(item, field, needle) for item in value]
    is_prose = isinstance(value, str) and (field in _PROSE_FIELDS or " " in value)
    return _scrubbed(value, field, needle) if is_prose else value


def _scrubbed_exchange(exchange: Exchange, needle: Needle) -> Exchange:
    question, answer = _scrubbed(exchange.question, "question", needle), _scrubbed(exchange.answer, "answer", needle)
    opened = "" if needle(exchange.new_question) else exchange.new_question
    return replace(exchange, question=question, answer=answer, new_question=opened)


def _scrubbed(text: str, field: str, needle: Needle) -> str:
    """A question is kept whole, so an excerpt there is a neighbour. An answer may repeat any one sentence."""
    if field != "question" and needle.is_excerpt(text):
        return FORGOTTEN
    if not (needle.touches(text) if field == "answer" else needle(text)):
        return text
    parts = prose_sentences(needle.replaced(text, FORGOTTEN))
    rest = " ".join(FORGOTTEN if FORGOTTEN in part or needle.touches(part) else part for part in parts)
    return FORGOTTEN if needle(rest) or not rest else rest
