"""What every prompt is told of the workspace: who speaks, for whom, and what happened lately."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from beckmann_agent.language.dates import anchored
from beckmann_agent.language.statements import is_replaced
from beckmann_agent.language.words import key
from beckmann_agent.memory.markdown.provenance import project_of, project_tag, same_project
from beckmann_agent.memory.store import Memories
from beckmann_agent.proactive.workspace import daily
from beckmann_agent.proactive.workspace.daily import CORRECTION, DECISION, Note
from beckmann_agent.proactive.workspace.prose import prose_lines, without_code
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
_HEADING = re.compile(r"\s*(#{1,6}) (.*)")
# OpenClaw keeps an outdated directive in USER.md, below such a comment.
_SUPERSEDED = re.compile(r"<!--[^<>]*\bstatus:\s*superseded\b[^<>]*-->\s*(?:(?!<!--|#)\S.*(?:\n[ \t]+\S.*)*)?", re.I)
_TAIL = 128 * 1024


class Alignment:
    def __init__(self, screen: Screen, memories: Memories) -> None:
        self._screen = screen
        self._memories = memories
        self._lines = lru_cache(maxsize=32)(self._read)

    def identity(self, scope: Scope) -> str:
        """The user's lines come first, because a small window cuts from the end."""
        *personas, main = (each.workspace / "SOUL.md" for each in scope.visible)
        files = [*personas, scope.user_file, main]
        lines = [note.text for path in files for _, note in self._notes(path)[:_MOST_IDENTITY_LINES]]
        current = (line for line in lines if not (LEARNED.search(line) and self.corrected(line, scope.main)))
        return "\n".join(shorten(LEARNED.sub("", line).replace("**", ""), 400) for line in current)

    def recent(self, scope: Scope, now: datetime, project: str | None = None) -> str:
        """Newest first, and of no other project. Only what people said: an earlier answer is no evidence."""
        notes = self._recent_notes(scope, project, (now - _RECENT).date())[-_MOST_NOTES * 3 :]
        lines = []
        for place, (day, note) in reversed(list(enumerate(notes))):
            later = [other.text for _, other in notes[place + 1 :] if other.project == note.project]
            if not is_replaced(note.text, later + self._standing(scope, note.project)):
                text = note.plain() if note.label else f"{note.text}{project_tag(note.project)}"
                lines.append(f"- {day} {anchored(shorten(text, 300), day)}")
            if len(lines) == _MOST_NOTES:
                break
        return "\n".join(lines)

    def corrected(self, statement: str, scope: Scope, project: str | None = None) -> bool:
        """Whether hot memory, or a decision or correction noted after it, says otherwise for the same project."""
        own = (note for _, note in self._recent_notes(scope, project) if project or not note.project)
        notes = [note.text for note in own if note.label in (DECISION, CORRECTION)]
        place = max((number for number, text in enumerate(notes) if text == statement), default=-1)
        return is_replaced(statement, notes[place + 1 :] + self._standing(scope, project))

    def overtaken(self, note: Note, scope: Scope) -> bool:
        """Whether it was noted lately, and something else for the same matter after it."""
        said = [each.text for _, each in self._recent_notes(scope, note.project) if each.project == note.project]
        places = [place for place, text in enumerate(said) if key(text) == key(note.text)]
        return bool(places) and is_replaced(note.text, said[places[-1] + 1 :])

    def _standing(self, scope: Scope, project: str | None) -> list[str]:
        """The hot entries of that project, or of none."""
        entries = self._memories.of(scope.main).hot_entries()
        return [each.text for each in entries if key(project_of(each.text, each.context) or "") == key(project or "")]

    def _recent_notes(self, scope: Scope, project: str | None, since: date = date.min) -> list[tuple[date, Note]]:
        files = [found for each in scope.visible[::-1] for found in daily.daily_notes(each)[-7:] if found[0] >= since]
        files.sort(key=lambda found: found[0])
        names = scope.project_names() if files else []
        notes = (
            (day, replace(note, project=note.project or project_of(note.text, headings, names) or ""))
            for day, path in files
            for headings, note in self._notes(path)
        )
        return [(day, note) for day, note in notes if same_project(note.project, project)]

    def _notes(self, path: Path) -> list[tuple[str, Note]]:
        """Each with the headings above it."""
        return self._lines(path, stamp(path), self._screen.cleared())

    def _read(self, path: Path, _stamp: Stamp | None, _cleared: frozenset[str]) -> list[tuple[str, Note]]:
        text = _SUPERSEDED.sub("", text_tail(path, _TAIL))
        lines = [line for line in text[front_matter.body_start(text) :].split("\n") if not daily.RECORD.match(line)]
        blocks = list(_under_headings(without_code("\n".join(lines))))
        return [
            (headings, daily.parse_note(line))
            for headings, block in blocks[-_MOST_DAILY if daily.day_of(path.name) else 0 :]
            if not self._screen.flagged(block)
            for line in prose_lines(block)
            if not PLACEHOLDER.search(line)
        ]


def _under_headings(text: str) -> Iterator[tuple[str, str]]:
    """Each bullet and paragraph, after the titles above it."""
    above: dict[int, str] = {}
    for block in re.split(r"\n(?=\s*\n|\s*[-*+] |#)", text):
        if heading := _HEADING.match(block):
            level = len(heading[1])
            above = {outer: title for outer, title in above.items() if outer < level} | {level: heading[2].strip()}
        if block[heading.end() if heading else 0 :].strip():
            yield " › ".join(above.values()), block
