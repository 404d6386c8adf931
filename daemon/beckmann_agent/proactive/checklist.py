"""The user's own items in HEARTBEAT.md, brought up when they are due."""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from beckmann_agent.language.dates import WEEKDAYS
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.proactive.workspace.dates import first_date
from beckmann_agent.proactive.workspace.sentences import unescaped, without_code
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.markup import code, inline, shorten
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import readable_text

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


def items(text: str, today: date) -> list[Item]:
    """Unticked boxes, and plain bullets that say when they are due."""
    found = []
    for number, line in enumerate(without_code(text).split("\n"), 1):
        if bullet := _ITEM.fullmatch(line):
            schedule = _schedule(_ASK.sub("", bullet["text"]).lower(), today)
            if schedule or bullet["box"]:
                found.append(Item(bullet["text"].strip(), number, schedule))
    return found


def _schedule(text: str, today: date) -> Schedule | None:
    start = first_date(text, today)
    if weekday := _WEEKDAY.search(text):
        return Schedule(start, weekday=WEEKDAYS[weekday[1] or weekday[2]] - 1)
    # "Weekly: water the plants" is a schedule; "read the weekly report" is not.
    every = _EVERY.search(text)
    if every and (every[2] or not re.match(r" (?!from\b|on\b)\w", text[every.end() :])):
        hours = every[2] == "hour"
        return Schedule(start, 1 if hours else max(1, int(every[1] or 1)) * _DAYS.get(every[2] or every[3], 1))
    return Schedule(start) if start else None


class Checklist:
    def __init__(self, scope: Scope, screen: Screen, index: SearchIndex, outbox: Outbox, inbox_dir: Path) -> None:
        self._scope = scope
        self._screen = screen
        self._index = index
        self._outbox = outbox
        self._inbox_dir = inbox_dir
        self._record = scope.private / "checklist.json"
        self.path = scope.workspace / "HEARTBEAT.md"

    def check(self, today: date) -> None:
        """One notice for all that is due, with what memory knows of each item. An `ask:` item goes to the inbox."""
        checked, listed = load_record(self._record), self._items(today)
        reminders = []
        for item in listed:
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
            page = fill(
                "proactive/templates/reminders.md", day=today, items="\n".join(reminders), path=code(str(self.path))
            )
            self._outbox.notice(f"{today}-reminders", page)
        save_record(self._record, checked)

    def unscheduled(self, today: date) -> list[str]:
        """Items that name no time are for the weekly report."""
        return [f"- {inline(item.text)} (line {item.line})" for item in self._items(today) if item.schedule is None]

    def _items(self, today: date) -> list[Item]:
        return [item for item in items(readable_text(self.path), today) if not self._screen.flagged(item.text)]

    def _reminder(self, item: Item) -> str:
        hits = [
            hit
            for hit in self._index.search(_SAYS_WHEN.sub("", item.text), self._scope, limit=5)
            if hit.relevant and hit.tier in ("hot", "warm")
        ]
        known = [
            f"  - {inline(shorten(hit.text, 200))} ({code(f'{hit.file}:{hit.line}')})"
            for hit in hits[:2]
            if not self._screen.flagged(hit.text)
        ]
        return "\n".join([f"- {inline(item.text)} (line {item.line})", *known])
