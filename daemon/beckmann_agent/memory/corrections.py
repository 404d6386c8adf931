"""`corrections.md`: the `[BKM-…]` records, our log, and failures that are counted instead of repeated."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import without_name
from beckmann_agent.memory.changes.journal import Journal
from beckmann_agent.memory.changes.plans import Edit
from beckmann_agent.memory.markdown.entries import LOG_TAG
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.shared import leases
from beckmann_agent.storage.shared.file import append_text, edit_text
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import UndecodableError, read_text

HEADER = "# Corrections Log\n"
_OPENING = re.compile(r"\s*(?:[-*+]\s+|#{1,6}\s+)?\**\[(BKM-\d{8}-\w+(?:-EXT)?)\]\**\s*$")
_FIELD = re.compile(r"\s*(?:[-*+]\s+)?\**([A-Za-z][A-Za-z -]{0,40}?)\**:\**\s?(.*)")
_NUMBER = re.compile(r"BKM-(\d{8})-(\d{3,9})")
_DAY = re.compile(r"## \[?(\d{4}-\d\d-\d\d)\]?\s*$")


@dataclass(frozen=True)
class Record:
    id: str
    fields: dict[str, str]
    line: int


@dataclass
class _Contents:
    """What one pass over the file found; our own appends extend it without another pass."""

    stamp: Stamp | None = None
    records: list[Record] = field(default_factory=list)
    highest: dict[str, int] = field(default_factory=dict)
    day: str = ""  # of the heading that the file ends under
    length: int = 0
    lines: set[int] = field(default_factory=set)  # hashes, to tell a deletion from a stale save
    hidden_until: str = ""  # the end of the comment or fence that the file ends inside

    def read(self, text: str) -> "_Contents":
        for day, number in _NUMBER.findall(text):
            self.highest[day] = max(self.highest.get(day, 0), int(number))
        fields: dict[str, str] | None = None
        for line in text.removesuffix("\n").split("\n") if text else ():
            self.length += 1
            self.lines.add(hash(line))
            if self._hidden(line):
                fields = None
            elif "[BKM-" in line and (opening := _OPENING.match(line)):
                fields = {}
                self.records.append(Record(opening[1], fields, self.length))
            elif line.startswith(("# ", "## ")):
                fields, self.day = None, (day[1] if (day := _DAY.match(line)) else "")
            elif fields is not None:
                fields = _with_line(fields, line)
        return self

    def addition(self, record: str, now: datetime) -> str:
        today = f"{now:%Y-%m-%d}"
        closing = self.hidden_until + "\n" if self.hidden_until else ""
        return closing + ("" if self.day == today else f"\n## {today}\n") + "\n" + record.strip("\n") + "\n"

    def _hidden(self, line: str) -> bool:
        if self.hidden_until:
            closes = "-->" in line if self.hidden_until == "-->" else line.lstrip().startswith(self.hidden_until)
            self.hidden_until = "" if closes else self.hidden_until
            return True
        if line.startswith("<!--") and "-->" not in line:
            self.hidden_until = "-->"
        elif fence := re.match(r"`{3,}(?=[^`]*$)|~{3,}", line):
            self.hidden_until = fence[0]
        return bool(self.hidden_until)


def _with_line(fields: dict[str, str], line: str) -> dict[str, str] | None:
    """The record's fields with this line read; None once the record has ended."""
    if not line.strip():
        return None if fields else fields
    if found := _FIELD.match(line):
        fields.setdefault(found[1], found[2].strip())
    elif fields and not line.startswith(("#", "-", "*")):
        fields[next(reversed(fields))] += " " + line.strip()
    else:
        return None
    return fields


def _log_line(message: str, now: datetime) -> str:
    return f"- [{now:%H:%M}] {markup.inline(message)} {LOG_TAG}"


class Corrections:
    def __init__(self, scope: Scope, journal: Journal, before_write: Callable[[datetime | None], None]) -> None:
        self._scope = scope
        self._journal = journal
        self._overwritten: set[str] = set()
        self._before_write = before_write
        self._reading = threading.RLock()
        self._contents = self._last_filled = _Contents()
        self._spilling = False

    @property
    def path(self) -> Path:
        """Records go to a second file for as long as `corrections.md` cannot be decoded."""
        return self._scope.spilled_corrections if self._spilling else self._scope.corrections

    def records(self) -> list[Record]:
        """Every `[BKM-…]` record, whoever wrote it, in file order."""
        return list(self._read().records)

    def next_id(self, now: datetime) -> str:
        """An id that no record here and no analysis in reach has. Hold the memory lock until it is written."""
        day, contents = f"{now:%Y%m%d}", self._read()
        folders = [scope.analyses for scope in self._scope.reach]
        while True:
            number = contents.highest.get(day, 0) + 1
            if not any((folder / f"BKM-{day}-{number:03}.md").exists() for folder in folders):
                return f"BKM-{day}-{number:03}"
            contents.highest[day] = number

    def append(self, record: str, now: datetime) -> None:
        """Add a block of lines, which the caller has made safe, under today's heading."""
        with self._scope.lock, self._reading:
            self._before_write(now)
            contents = self._read()
            text = contents.addition(record, now)
            before = contents.stamp
            if opening := _OPENING.match(record.lstrip().partition("\n")[0]):
                self._journal.keep_record(self._scope.root, opening[1], record, now)
            append_text(self.path, text, header=HEADER)
            after = stamp(self.path)
            added = len(text.encode(errors="replace"))
            if before and after and before.size and after.size - before.size in (added, added + text.count("\n")):
                contents.read(text)
                contents.stamp = after
            else:
                self._read()

    def restore_overwritten(self, now: datetime) -> None:
        """Put back new records that a save from an old copy has dropped. A save that only deletes is respected."""
        self._read()
        if not self._overwritten:
            return
        with self._scope.lock, self._reading:
            if self.path.exists() and leases.has_writers(self.path):
                return
            missing = self._overwritten - {record.id for record in self._read().records}
            for record in self._journal.recent_records(missing, now):
                self.append(record, now)
            self._overwritten.clear()

    def logging(self, messages: Sequence[str], now: datetime) -> list[Edit]:
        """As `log`, for a change that is journalled."""
        if not messages:
            return []
        self._read()
        record = "\n".join(_log_line(message, now) for message in messages)
        return [Edit(self.path, lambda text: _with_record(text, record, now))]

    def log(self, message: str, now: datetime) -> None:
        self.append(_log_line(message, now), now)

    def count_failure(self, tag: str, message: str, now: datetime) -> None:
        """One record for a tag, with a count, the latest cause and the first and last time."""
        moment, cause = now.isoformat(timespec="seconds"), markup.inline(markup.shorten(message, 400))
        record = re.compile(
            rf"^- {re.escape(tag)}: .*\n  Count: (\d+)\n  First seen: (.*)\n  Last seen: .*$", re.MULTILINE
        )

        def written(count: int, first: str) -> str:
            return f"- {tag}: {cause} {LOG_TAG}\n  Count: {count}\n  First seen: {first}\n  Last seen: {moment}"

        with self._scope.lock:
            self._before_write(now)
            self._read()
            if not edit_text(self.path, lambda text: record.sub(lambda m: written(int(m[1]) + 1, m[2]), text, 1)):
                self.append(written(1, moment), now)

    def set_status(self, bkm_id: str, status: str) -> None:
        with self._scope.lock:
            if any(record.id == bkm_id for record in self._read().records):
                self._before_write(None)
                edit_text(self.path, lambda text: with_status(text, bkm_id, status))

    def _read(self) -> _Contents:
        with self._reading:
            first = self._scope.corrections
            current = stamp(first)
            if current is not None and current == self._contents.stamp:
                return self._contents
            try:
                text, self._spilling = read_text(first), False
            except UndecodableError as error:
                if not self._spilling:
                    logger.warning("{} is left alone: {}", first, without_name(error))
                self._spilling = True
                text, current = read_text(self.path), None
            known, self._contents = self._last_filled, _Contents(current).read(text)
            if text:  # an empty file may be in the middle of a save
                self._last_filled = self._contents
                if self._contents.lines - known.lines - {hash("")}:
                    self._overwritten |= {r.id for r in known.records} - {r.id for r in self._contents.records}
            return self._contents


def _with_record(text: str, record: str, now: datetime) -> str:
    """The text as `Corrections.append` would leave it."""
    text = text.removesuffix("\n") + "\n" if text else HEADER
    return text + _Contents().read(text).addition(record, now)


def with_status(text: str, bkm_id: str, status: str) -> str:
    """The text with one record's `Status:` replaced, or added."""
    record = next((record for record in _Contents().read(text).records if record.id == bkm_id), None)
    if record is None:
        return text
    lines, value = text.split("\n"), markup.inline(status)
    at, fields = record.line, dict[str, str]()
    while at < len(lines) and not _OPENING.match(lines[at]) and _with_line(fields, lines[at]) is not None:
        if (found := _FIELD.match(lines[at])) and found[1] == "Status":
            lines[at] = f"{lines[at][: found.start(2)].rstrip()} {value}"
            return "\n".join(lines)
        at += 1
    return "\n".join([*lines[:at], f"Status: {value}", *lines[at:]])
