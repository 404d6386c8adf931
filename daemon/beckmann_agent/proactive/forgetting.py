"""Removing a text from this room's records and drafts. The workspace's Markdown is memory's to clean."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from beckmann_agent.language.needle import Needle
from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.workspace.prose import prose_sentences
from beckmann_agent.scope import Scope, holding
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text

FORGOTTEN = "[forgotten]"
_PROSE_FIELDS = {"question", "answer", "text", "subject", "lesson", "asked", "new_question"}


def forget_in(scope: Scope, needle: Needle) -> None:
    for copy in holding(needle, scope.private.rglob("*.json")):
        save_record(copy.file, _scrubbed_value(load_record(copy.file), "", needle))
    for copy in holding(needle, scope.private.rglob("*.corrupt")):
        copy.file.unlink()
    Pending(scope).rewrite(partial(_scrubbed_exchange, needle=needle), lambda raw: not needle(raw))


def forget_in_drafts(folder: Path, needle: Needle) -> None:
    """A draft holds outside text only in its quotations."""

    def change(text: str) -> str:
        lines = text.split("\n")
        return "\n".join(f"> {FORGOTTEN}" if line.startswith(">") and needle(line) else line for line in lines)

    for copy in holding(needle, folder.glob("*.md")):
        edit_text(copy.file, change)


def _scrubbed_value(value: Any, field: str, needle: Needle) -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed_value(item, name, needle) for name, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed_value(item, field, needle) for item in value]
    return _scrubbed(value, needle) if isinstance(value, str) and (field in _PROSE_FIELDS or " " in value) else value


def _scrubbed_exchange(exchange: Exchange, needle: Needle) -> Exchange:
    question, answer = _scrubbed(exchange.question, needle), _scrubbed(exchange.answer, needle)
    opened = "" if needle(exchange.new_question) else exchange.new_question
    return replace(exchange, question=question, answer=answer, new_question=opened)


def _scrubbed(text: str, needle: Needle) -> str:
    if not needle(text):
        return text
    rest = " ".join(FORGOTTEN if needle(part) else part for part in prose_sentences(text))
    return FORGOTTEN if needle(rest) or not rest else rest
