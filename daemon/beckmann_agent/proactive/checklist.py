"""The user's own items in HEARTBEAT.md, brought up when they are due."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from beckmann_agent.memory.markdown.blocks import MARKER
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.ticks import read_box
from beckmann_agent.proactive import schedules
from beckmann_agent.proactive.schedules import Schedule
from beckmann_agent.proactive.workspace.prose import unescaped, without_code
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.screening.screen import Screen
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.markup import code, inline, shorten
from beckmann_agent.storage.records import Fields, load_record, save_record
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import read_text, readable_text

_ASK = re.compile(r"\bask: *(.+)", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_SAYS_WHEN = re.compile(r"^[^:]{1,40}: ")


@dataclass(frozen=True)
class Item:
    text: str
    line: int
    schedule: Schedule | None
    unread: str
    seen: date

    @property
    def mark(self) -> str:
        return fingerprint(self.text)

    def last(self, checked: Fields) -> date | None:
        return date.fromisoformat(checked[self.mark]) if self.mark in checked else None

    def listed(self, remark: str = "") -> str:
        return f"- {inline(self.text)} (line {self.line}){remark and ': '}{remark}"

    def problem(self, checked: Fields, today: date) -> str:
        if self.unread:
            effect = "it may come up on the wrong days" if self.schedule else "it will not come up"
            return f"“{inline(self.unread)}” was not read as a time, so {effect}."
        if self.schedule and self.schedule.has_passed(today) and self.mark not in checked:
            return f"{self.schedule.start} is long past, so it cannot come up."
        return ""


@dataclass(frozen=True)
class Checklist:
    _scope: Scope
    _screen: Screen
    _index: SearchIndex
    _outbox: Outbox
    _inbox_dir: Path

    def check(self, today: date) -> None:
        """One notice for all that is due, with what memory knows of each item. An `ask:` item goes to the inbox."""
        checked, path = load_record(self._record), self._scope.checklist
        items = [*self._items(read_text(path) if path.is_file() else "", checked, today)]
        self._tell_problems(items, checked, today)
        reminders = []
        for item in items:
            if item.schedule:
                checked.setdefault(f"seen {item.mark}", str(today))
            if item.schedule and item.schedule.is_due(today, item.last(checked), item.seen):
                checked[item.mark] = str(today)
                if asked := _ASK.search(item.text):
                    with suppress(FileExistsError):
                        name = f"heartbeat-{today}-{item.mark[:4]}.txt"
                        write_new(self._inbox_dir / name, unescaped(asked[1]) + "\n")
                else:
                    reminders.append(self._reminder(item))
        if reminders:
            page = fill("proactive/templates/reminders.md", day=today, items="\n".join(reminders), path=code(str(path)))
            self._outbox.notice(f"{today}-reminders", page)
        save_record(self._record, checked)

    def unscheduled(self, today: date) -> list[str]:
        """Items that name no time, or one that was not read, are for the weekly report."""
        checked = load_record(self._record)
        items = self._items(readable_text(self._scope.checklist), checked, today)
        listed = ((item, item.problem(checked, today)) for item in items)
        return [item.listed(problem or "no time was read.") for item, problem in listed if problem or not item.schedule]

    def _tell_problems(self, items: Sequence[Item], checked: Fields, today: date) -> None:
        """Each once. Whoever finds one time unread will wonder about the others, so their next days are shown too."""
        troubled = {item: problem for item in items if (problem := item.problem(checked, today))}
        if not (new := [item for item in troubled if f"told {item.mark}" not in checked]):
            return
        read = ((item, item.schedule) for item in items if item not in troubled)
        days = ((item, each.next_day(today, item.last(checked), item.seen)) for item, each in read if each)
        others = [f"{day:%a} {day}: {inline(item.text)}" for item, day in days if day]
        page = fill(
            "proactive/templates/unread-times.md",
            items="\n".join(item.listed(troubled[item]) for item in new),
            path=code(str(self._scope.checklist)),
            others="\n\n".join(["## When the others come up next", *others] if others else []),
        )
        self._outbox.notice(f"{today}-reminders-unread", page.rstrip() + "\n")
        checked |= {f"told {item.mark}": str(today) for item in new}

    @property
    def _record(self) -> Path:
        return self._scope.private / "checklist.json"

    def _items(self, page: str, checked: Fields, today: date) -> Iterator[Item]:
        """Open boxes, and other lines that say when they are due. A box may take its time from its heading."""
        heading, lines = "", without_code(page).split("\n")
        first = front_matter.first_body_line(lines)
        for number, line in enumerate(lines[first:], first + 1):
            box, bullet = read_box(line, is_task=True), MARKER.match(line)
            text = box.label if box else line[bullet.end() if bullet else 0 :].strip()
            if titled := _HEADING.match(line):
                heading = titled[1].strip("#: ")
            elif text and not (box and box.state in ("ticked", "struck")):
                seen = date.fromisoformat(checked.get(f"seen {fingerprint(text)}", str(today)))
                read = schedules.read(_ASK.sub(": ", text), seen, is_task=bool(box))
                if box and not (read.schedule or read.unread):
                    above = schedules.read(f"{heading}:", seen, is_task=False)
                    read = above if above.only_time else read
                says_when = read.only_time or (bullet and (read.schedule or read.unread))
                if (box or says_when) and not self._screen.flagged(text):
                    yield Item(text, number, read.schedule, read.unread, seen)

    def _reminder(self, item: Item) -> str:
        found = self._index.search(_SAYS_WHEN.sub("", item.text), self._scope, limit=5)
        best = [hit for hit in found if hit.relevant and hit.tier in ("hot", "warm")][:2]
        trusted = (hit for hit in best if not self._screen.flagged(hit.text))
        known = [f"  - {inline(shorten(hit.text, 200))} ({code(f'{hit.file}:{hit.line}')})" for hit in trusted]
        return "\n".join([item.listed(), *known])
