"""What might be suggested today, most urgent first. Every idea comes from a line of a file, which it cites."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from beckmann_agent.language.words import key
from beckmann_agent.memory.markdown.provenance import DISTILLED
from beckmann_agent.memory.passages import memory_sources, passages
from beckmann_agent.proactive.growth import areas
from beckmann_agent.proactive.growth.areas import Area
from beckmann_agent.proactive.workspace.daily import ASKED, EVENTS, day_of, parse_note
from beckmann_agent.proactive.workspace.events import Event, events
from beckmann_agent.scope import Scope
from beckmann_agent.search.records import Source
from beckmann_agent.storage.stamps import Stamp, stamp

Kind = Literal["date", "follow-up", "repeat", "deep", "curious"]
NOTICE = timedelta(days=7)
_FOLLOW_UP_AFTER = timedelta(days=14)
_FRESH = timedelta(days=14)  # an idea that found no free day in this time has gone stale
_DATED_TIERS = ("hot", "warm", "long-term", "daily", "notes")


@dataclass(frozen=True)
class Idea:
    kind: Kind
    subject: str
    day: date  # of the event, or when it was noted
    file: Path
    line: int
    detail: str = ""
    recurs: bool = False  # a birthday, which is worth a new suggestion each year


class Ideas:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._events: dict[Path, tuple[Stamp | None, list[tuple[Event, int]]]] = {}

    def for_day(self, today: date) -> Iterator[Idea]:
        yield from sorted(self._coming_dates(today), key=lambda idea: idea.day)
        yield from self._from("repeat", areas.PATTERNS, "Asked", today, timedelta(0), _FRESH)
        yield from self._from("follow-up", areas.OUTCOMES, areas.DECIDED, today, _FOLLOW_UP_AFTER, _FRESH)
        yield from self._open_questions(today)
        yield from self._from("curious", areas.CURIOSITY, areas.PROJECT, today, timedelta(0), _FRESH)

    def forget(self) -> None:
        self._events = {}

    def _open_questions(self, today: date) -> Iterator[Idea]:
        """A question that was put off gets a day's rest. One that an analysis opened is offered while that is fresh."""
        rows = Area(self._scope, areas.OPEN_QUESTIONS).rows()
        done = {key(row.text) for row in rows if row.label == areas.ANALYSED}
        put_off = self._from("deep", areas.OPEN_QUESTIONS, areas.PUT_OFF, today, timedelta(days=1), NOTICE)
        opened = self._from("deep", areas.OPEN_QUESTIONS, areas.OPENED, today, timedelta(0), timedelta(days=1))
        return (idea for idea in (*put_off, *opened) if key(idea.subject) not in done)

    def _from(self, kind: Kind, name: str, label: str, today: date, wait: timedelta, stay: timedelta) -> Iterator[Idea]:
        area = Area(self._scope, name)
        for row in area.rows():
            if row.label.startswith(label) and wait <= today - row.day <= wait + stay:
                yield Idea(kind, row.text, row.day, area.path, row.line, row.label)

    def _coming_dates(self, today: date) -> Iterator[Idea]:
        own = (source for source in memory_sources(self._scope) if source.persona is None)
        sources = [source for source in own if source.tier in _DATED_TIERS and not areas.is_area(source.path)]
        sources.append(Source(self._scope.user_file, "notes"))
        self._events = {source.path: self._read(source) for source in sources}
        for path, (_, found) in self._events.items():
            for event, line in found:
                if (day := event.next_on(today)) and day - today <= NOTICE:
                    yield Idea("date", event.text, day, path, line, recurs=event.yearly)

    def _read(self, source: Source) -> tuple[Stamp | None, list[tuple[Event, int]]]:
        status = stamp(source.path)
        if source.path in self._events and self._events[source.path][0] == status:
            return self._events[source.path]
        found = []
        for passage in passages(source) if status else ():
            note = parse_note(passage.text)
            if note.label not in (ASKED, *EVENTS) and not DISTILLED.fullmatch(passage.text):
                found += [(event, passage.line) for event in _events_in(note.text, passage.context, source.path)]
        return status, found


def _events_in(text: str, context: str, path: Path) -> list[Event]:
    """Under a heading such as "Birthdays", a name and a date are enough."""
    written, heading = day_of(path.name), context.rpartition("›")[2].strip()
    listed = heading.lower().endswith(("birthdays", "deadlines", "anniversaries", "geburtstage", "生日"))
    return events(text, written) or (events(f"{heading}: {text}", written) if listed else [])
