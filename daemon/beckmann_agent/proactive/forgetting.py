"""Removing a text from this room's records and drafts. `memory forget` itself does the workspace's Markdown."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from beckmann_agent.proactive.context.exchange import Exchange, Pending
from beckmann_agent.proactive.workspace.files import load_record, readable_text, save_record
from beckmann_agent.proactive.workspace.places import Places
from beckmann_agent.proactive.workspace.sentences import key, sentences
from beckmann_agent.storage.shared.file import edit_text

FORGOTTEN = "[forgotten]"
_PROSE_FIELDS = {"question", "answer", "text", "subject", "lesson", "asked", "new_question"}
Mentions = Callable[[str], bool]


def mentions(text: str) -> Mentions:
    """Whole words in their order, whatever the case and punctuation. Notes are kept by sentence, so each one counts."""
    wanted = [key(text), *(key(part) for part in sentences(text) if len(key(part).split()) >= 4)]
    pattern = re.compile(
        "|".join(rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])" for words in wanted if words) or "(?!)"
    )
    return lambda other: bool(pattern.search(key(other)))


def forget_in(places: Places, found: Mentions) -> list[Path]:
    """Returns the files that changed."""
    changed = [path for path in places.private.rglob("*.json") if _forget_in_record(path, found)]
    pending = Pending(places)
    waiting = pending.read()
    kept = [_scrubbed_exchange(exchange, found) for exchange in waiting]
    if kept != waiting:
        pending.replace(kept)
        changed.append(pending.path)
    return changed


def forget_in_drafts(folder: Path, found: Mentions) -> list[Path]:
    """A draft holds outside text only in its quotations."""

    def change(text: str) -> str:
        lines = text.split("\n")
        return "\n".join(f"> {FORGOTTEN}" if line.startswith(">") and found(line) else line for line in lines)

    return [path for path in sorted(folder.glob("*.md")) if found(readable_text(path)) and edit_text(path, change)]


def _forget_in_record(path: Path, found: Mentions) -> bool:
    def scrub(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {name: scrub(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [scrub(item, field) for item in value]
        return _scrubbed(value, found) if isinstance(value, str) and (field in _PROSE_FIELDS or " " in value) else value

    record = load_record(path)
    if (scrubbed := scrub(record, "")) != record:
        save_record(path, scrubbed)
    return bool(scrubbed != record)


def _scrubbed_exchange(exchange: Exchange, found: Mentions) -> Exchange:
    question, answer = _scrubbed(exchange.question, found), _scrubbed(exchange.answer, found)
    opened = "" if found(exchange.new_question) else exchange.new_question
    return replace(exchange, question=question, answer=answer, new_question=opened)


def _scrubbed(text: str, found: Mentions) -> str:
    if not found(text):
        return text
    rest = " ".join(FORGOTTEN if found(part) else part for part in sentences(text))
    return FORGOTTEN if found(rest) or not rest else rest
