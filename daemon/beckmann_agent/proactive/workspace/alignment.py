"""What every prompt is told of the workspace: who speaks, for whom, and what happened lately."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from beckmann_agent.language.statements import is_replaced
from beckmann_agent.proactive.workspace import daily
from beckmann_agent.proactive.workspace.daily import CORRECTION, DECISION, Note
from beckmann_agent.proactive.workspace.prose import prose_lines
from beckmann_agent.scope import Scope
from beckmann_agent.screening.screen import Screen
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import text_tail

PLACEHOLDER = re.compile(r"(?:^|:\W*?\s)[_*]*(?:\[[^\]]*\]|_\([^)]*\)_|TBD|—)[_*.]*\s*$|:\**\s*$", re.IGNORECASE)
LEARNED = re.compile(r" \(learned \d{4}-\d\d-\d\d\)$")
_RECENT = timedelta(days=7)
_MOST_NOTES = 8
_MOST_IDENTITY_LINES = 80
_MOST_DAILY = 60
_BARE_HEADING = re.compile(r"\s*#[^\n]*\s*")
_TAIL = 128 * 1024


class Alignment:
    def __init__(self, screen: Screen, standing: Callable[[], list[str]]) -> None:
        self._screen = screen
        self._standing = standing
        self._lines = lru_cache(maxsize=32)(self._read)

    def identity(self, scope: Scope) -> str:
        """The user's lines come first, because a small window cuts from the end."""
        *personas, main = (each.workspace / "SOUL.md" for each in scope.visible)
        files = [*personas, scope.user_file, main]
        lines = [note.text for path in files for note in self._notes(path)[:_MOST_IDENTITY_LINES]]
        current = (line for line in lines if not (LEARNED.search(line) and self.corrected(line, scope.main)))
        return "\n".join(shorten(LEARNED.sub("", line).replace("**", ""), 400) for line in current)

    def recent(self, scope: Scope, now: datetime) -> str:
        """Newest first. Only what people said: an earlier answer is no evidence for the next one."""
        notes = self._recent_notes(scope, (now - _RECENT).date())[-_MOST_NOTES * 3 :]
        standing = self._standing() if notes else []
        lines = []
        for place, (day, note) in reversed(list(enumerate(notes))):
            later = [other.text for _, other in notes[place + 1 :]]
            if not is_replaced(note.text, later + standing):
                lines.append(f"- {day} {shorten(note.plain(), 300)}")
            if len(lines) == _MOST_NOTES:
                break
        return "\n".join(lines)

    def corrected(self, statement: str, scope: Scope) -> bool:
        """Whether hot memory, or a decision or correction noted after it, says otherwise."""
        notes = [note.text for _, note in self._recent_notes(scope) if note.label in (DECISION, CORRECTION)]
        place = max((number for number, text in enumerate(notes) if text == statement), default=-1)
        return is_replaced(statement, notes[place + 1 :] + self._standing())

    def _recent_notes(self, scope: Scope, since: date = date.min) -> list[tuple[date, Note]]:
        files = [found for each in scope.visible[::-1] for found in daily.daily_notes(each)[-7:]]
        files.sort(key=lambda found: found[0])
        return [(day, note) for day, path in files if day >= since for note in self._notes(path)]

    def _notes(self, path: Path) -> list[Note]:
        return self._lines(path, stamp(path), self._screen.cleared())

    def _read(self, path: Path, _stamp: Stamp | None, _cleared: frozenset[str]) -> list[Note]:
        text = text_tail(path, _TAIL)
        lines = [line for line in text[front_matter.body_start(text) :].split("\n") if not daily.RECORD.match(line)]
        blocks = re.split(r"\n(?=\s*\n|\s*[-*+] |#)", "\n".join(lines))
        if daily.day_of(path.name):
            blocks = [block for block in blocks if block.strip() and not _BARE_HEADING.fullmatch(block)][-_MOST_DAILY:]
        trusted = "\n".join(block for block in blocks if not self._screen.flagged(block))
        return [daily.parse_note(line) for line in prose_lines(trusted) if not PLACEHOLDER.search(line)]
