"""The user's own items in HEARTBEAT.md, brought up when they are due."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from beckmann_agent.language.dates import WEEKDAYS, dates
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.proactive.workspace.events import SPELLED_OUT
from beckmann_agent.proactive.workspace.prose import unescaped, without_code
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.markup import code, inline, shorten
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import readable_text

CHECKLIST = "HEARTBEAT.md"
_ITEM = re.compile(r"\s*[-*+] (?!\[[xX]\])(?P<box>\[ \] )?(?P<text>\S.*)")
_ASK = re.compile(r"\bask: *(.+)", re.IGNORECASE)
_EVERY = re.compile(
    r"\bevery (?:(\d{1,3}) )?(hour|day|morning|evening|week|month)s?\b|\b(hourly|daily|weekly|monthly)\b"
)
_DAYS = {"week": 7, "weekly": 7, "month": 30, "monthly": 30}
_WEEKDAY = re.compile(rf"\b(?:every ({'|'.join(WEEKDAYS)})|({'|'.join(WEEKDAYS)})s)\b")
_SAYS_WHEN = re.compile(r"^[^:]{1,40}: ")
_MISSED_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Schedule:
    """With neither period, the item is due once, on `start`."""

    start: date | None = None
    days: int = 0
    weekday: int | None = None

    def is_due(self, today: date, last: date | None) -> bool:
        if self.start and today < self.start:
            return False
        if self.weekday is not None:
            latest = today - timedelta(days=(today.weekday() - self.weekday) % 7)
            return latest > last if last else latest == today
        if self.days:
            period = monthrange(last.year, last.month)[1] if last and self.days == 30 else self.days
            return last is None or (today - last).days >= period
        return last is None and self.start is not None and today - self.start <= _MISSED_FOR


@dataclass(frozen=True)
class Item:
    text: str
    line: int
    schedule: Schedule | None


def _schedule(text: str, today: date) -> Schedule | None:
    start = next((each.day for each in dates(text, today) if each.day and each.kind in SPELLED_OUT), None)
    if weekday := _WEEKDAY.search(text):
        return Schedule(start, weekday=WEEKDAYS[weekday[1] or weekday[2]] - 1)
    # "Weekly: water the plants" is a schedule; "read the weekly report" is not.
    every = _EVERY.search(text)
    if every and (every[2] or not re.match(r" (?!from\b|on\b)\w", text[every.end() :])):
        hours = every[2] == "hour"
        return Schedule(start, 1 if hours else max(1, int(every[1] or 1)) * _DAYS.get(every[2] or every[3], 1))
    return Schedule(start) if start else None


@dataclass(frozen=True)
class Checklist:
    _scope: Scope
    _screen: Screen
    _index: SearchIndex
    _outbox: Outbox
    _inbox_dir: Path

    def check(self, today: date) -> None:
        """One notice for all that is due, with what memory knows of each item. An `ask:` item goes to the inbox."""
        checked = load_record(record := self._scope.private / "checklist.json")
        reminders = []
        for item in self._items(today):
            mark = fingerprint(item.text)
            last = date.fromisoformat(checked[mark]) if mark in checked else None
            if item.schedule and item.schedule.is_due(today, last):
                checked[mark] = str(today)
                if asked := _ASK.search(item.text):
                    with suppress(FileExistsError):
                        write_new(self._inbox_dir / f"heartbeat-{today}-{mark[:4]}.txt", unescaped(asked[1]) + "\n")
                else:
                    reminders.append(self._reminder(item))
        if reminders:
            path = code(str(self._scope.workspace / CHECKLIST))
            page = fill("proactive/templates/reminders.md", day=today, items="\n".join(reminders), path=path)
            self._outbox.notice(f"{today}-reminders", page)
        save_record(record, checked)

    def unscheduled(self, today: date) -> list[str]:
        """Items that name no time are for the weekly report."""
        return [f"- {inline(item.text)} (line {item.line})" for item in self._items(today) if item.schedule is None]

    def _items(self, today: date) -> Iterator[Item]:
        """Unticked boxes, and plain bullets that say when they are due."""
        for number, line in enumerate(without_code(readable_text(self._scope.workspace / CHECKLIST)).split("\n"), 1):
            if bullet := _ITEM.fullmatch(line):
                text, schedule = bullet["text"].strip(), _schedule(_ASK.sub("", bullet["text"]).lower(), today)
                if (schedule or bullet["box"]) and not self._screen.flagged(text):
                    yield Item(text, number, schedule)

    def _reminder(self, item: Item) -> str:
        found = self._index.search(_SAYS_WHEN.sub("", item.text), self._scope, limit=5)
        best = [hit for hit in found if hit.relevant and hit.tier in ("hot", "warm")][:2]
        trusted = (hit for hit in best if not self._screen.flagged(hit.text))
        known = [f"  - {inline(shorten(hit.text, 200))} ({code(f'{hit.file}:{hit.line}')})" for hit in trusted]
        return "\n".join([f"- {inline(item.text)} (line {item.line})", *known])
