"""What every prompt is told of the workspace: who speaks, for whom, and what happened lately."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from beckmann_agent.proactive.growth import areas
from beckmann_agent.proactive.workspace.daily import ASKED, CORRECTION, DECISION, EVENTS, Note, is_record, parse_note
from beckmann_agent.proactive.workspace.distilling import DISTILLED
from beckmann_agent.proactive.workspace.files import Stamp, stamp, text_tail
from beckmann_agent.proactive.workspace.places import Places, day_of
from beckmann_agent.proactive.workspace.sentences import is_question, prose_lines, sentences
from beckmann_agent.proactive.workspace.staleness import Staleness
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.records import Hit
from beckmann_agent.storage.markup import shorten

PLACEHOLDER = re.compile(r"(?:^|:\W*?\s)[_*]*(?:\[[^\]]*\]|_\([^)]*\)_|TBD|—)[_*.]*\s*$|:\**\s*$", re.IGNORECASE)
LEARNED = re.compile(r" \(learned \d{4}-\d\d-\d\d\)$")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_ABOUT_EARLIER_TALK = re.compile(
    r"\b(?:did|have|had|was|were) (?:i|we)\b|\b(?:i|we) (?:asked|said|discussed|talked|mentioned)\b"
    r"|\b(?:yesterday|earlier|last (?:time|week))\b|\bhabe?n? (?:ich|wir)\b|上次|之前|昨天",
    re.IGNORECASE,
)
_TELLS = re.compile(r"\b(?:i|we|is|are|was|were|has|uses|runs|ist|sind|ich|wir)\b|[^\x00-\u024f\u2000-\u206f]", re.I)
_RECENT = timedelta(days=7)
_MOST_NOTES = 8
_MOST_IDENTITY_LINES = 80
_MOST_DAILY = 60
_BARE_HEADING = re.compile(r"\s*#[^\n]*\s*")
_TAIL = 128 * 1024


class Alignment:
    def __init__(self, places: Places, screen: Screen, staleness: Staleness, standing: Callable[[], list[str]]) -> None:
        self._places = places
        self._screen = screen
        self._staleness = staleness
        self._standing = standing
        self._lines = lru_cache(maxsize=32)(self._read)

    def identity(self, persona: str | None) -> str:
        """The user's lines come first, because a small window cuts from the end."""
        files = [self._places.root / "USER.md", self._places.root / "SOUL.md"]
        if persona:
            files.insert(0, self._places.of(persona).root / "SOUL.md")
        lines = [note.text for path in files for note in self._notes(path)[:_MOST_IDENTITY_LINES]]
        current = (line for line in lines if not (LEARNED.search(line) and self.corrected(line, None)))
        return "\n".join(shorten(LEARNED.sub("", line).replace("**", ""), 400) for line in current)

    def recent(self, persona: str | None, now: datetime) -> str:
        """Newest first. Only what people said: an earlier answer is no evidence for the next one."""
        notes = self._recent_notes(persona, now - _RECENT)[-_MOST_NOTES * 3 :]
        standing = self._standing() if notes else []
        lines = []
        for place, (day, note) in reversed(list(enumerate(notes))):
            later = [other.text for _, other in notes[place + 1 :]]
            if not self._staleness.corrected(note.text, later + standing):
                lines.append(f"- {day} {shorten(note.plain(), 300)}")
            if len(lines) == _MOST_NOTES:
                break
        return "\n".join(lines)

    def corrected(self, statement: str, persona: str | None) -> bool:
        """Whether hot memory, or a decision or correction noted after it, says otherwise."""
        notes = [note.text for _, note in self._recent_notes(persona, None) if note.label in (DECISION, CORRECTION)]
        place = max((number for number, text in enumerate(notes) if text == statement), default=-1)
        return self._staleness.corrected(statement, notes[place + 1 :] + self._standing())

    def sift(self, hits: Sequence[Hit], question: str) -> list[Hit]:
        """Search hits as an answer may use them: from our notes, what the user said and has not taken back."""
        kept = []
        for hit in hits:
            if not Path(hit.file).is_relative_to(self._places.workspace):
                kept.append(hit)
            elif (text := self._citable(hit, question)) is not None:
                kept.append(replace(hit, text=text))
        return kept

    def _citable(self, hit: Hit, question: str) -> str | None:
        path, note = Path(hit.file), parse_note(hit.text)
        if note.label in EVENTS or (areas.is_area(path) and " Outcome: " not in hit.text):
            return None
        if note.label == ASKED:
            said = [part for part in sentences(note.text) if not self.corrected(part, hit.persona)]
            if not _ABOUT_EARLIER_TALK.search(question):  # having asked before is no source for an answer
                said = [part for part in said if _TELLS.search(part) and not is_question(part)]
            return f"The user said on {day_of(path.name)}: {' '.join(said)}" if said else None
        if note.label:
            return None if self.corrected(note.text, hit.persona) else note.plain()
        if distilled := DISTILLED.fullmatch(hit.text):  # worded as in its daily note, so that it is cited once
            return None if self.corrected(distilled["text"], hit.persona) else hit.text[: distilled.end("text")]
        return hit.text

    def _recent_notes(self, persona: str | None, since: datetime | None) -> list[tuple[str, Note]]:
        scopes = [self._places, self._places.of(persona)] if persona else [self._places]
        files = sorted((found for scope in scopes for found in scope.daily_notes()[-7:]), key=lambda found: found[0])
        return [
            (str(day), note)
            for day, path in files
            if since is None or day >= since.date()
            for note in self._notes(path)
        ]

    def _notes(self, path: Path) -> list[Note]:
        return self._lines(path, stamp(path), self._screen.cleared())

    def _read(self, path: Path, _stamp: Stamp, _cleared: frozenset[str]) -> list[Note]:
        text = _FRONT_MATTER.sub("", text_tail(path, _TAIL))
        lines = [line for line in text.split("\n") if not is_record(line)]
        blocks = re.split(r"\n(?=\s*\n|\s*[-*+] |#)", "\n".join(lines))
        if day_of(path.name):
            blocks = [block for block in blocks if block.strip() and not _BARE_HEADING.fullmatch(block)][-_MOST_DAILY:]
        trusted = "\n".join(block for block in blocks if not self._screen.flagged(block))
        return [parse_note(line) for line in prose_lines(trusted) if not PLACEHOLDER.search(line)]
