"""Other agents' transcripts, read from where we left off. A half-written last line waits; a rotated file is drained."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.faults import Faults
from beckmann_agent.models.protocol import LanguageModel
from beckmann_agent.proactive.context import openclaw
from beckmann_agent.proactive.context.formats import HOSTS_READ, parse_line
from beckmann_agent.proactive.context.projects import Place, Projects
from beckmann_agent.proactive.context.selection import key_points
from beckmann_agent.proactive.context.session import Session
from beckmann_agent.proactive.workspace.daily import ASKED, Note, Section, append_sections
from beckmann_agent.scope import Scope
from beckmann_agent.storage.bounded import MOST_BYTES, open_file
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import readable_text

_QUIET_AFTER = timedelta(hours=1)
_HISTORY_AFTER = timedelta(days=2)  # a transcript this old when first seen is history, not a conversation
_BYTES_PER_VISIT = 4 * 1024 * 1024
_ANCHOR = 512
_LARGEST = 2 * 1024**3
TITLE = "Transcript "


class Transcripts:
    def __init__(self, scope: Scope, patterns: Sequence[Path], window: int, faults: Faults) -> None:
        self._scope = scope
        self._faults = faults
        self._patterns = patterns
        self._window = window
        self._file = scope.private / "transcripts.json"
        self._seen: dict[Path, Stamp | None] = {}

    def follow(self, now: datetime, *, finish: bool = False) -> list[Path]:
        """Flush by the thresholds; with `finish`, also all of a conversation that has gone quiet.

        While nothing changes, it costs one `stat` a file.
        """
        current = {path: latest_stamp(path) for path in self._followed()}
        if finish:
            self._miss_nothing()
        if not self._patterns or (current == self._seen and not finish):
            return []
        with self._scope.workspace_lock:
            records = load_record(self._file)
            _follow_renames(records, current)
            live = [path for path, status in current.items() if not _older(status, now - _HISTORY_AFTER)]
            sections = []
            for path in dict.fromkeys([*map(Path, records), *live]):
                quiet = finish and path in current and _older(current[path], now - _QUIET_AFTER)
                if quiet or current.get(path) != self._seen.get(path) or not path.exists():
                    with self._faults.tolerated(f"read the transcript {path}"):
                        notes = self._visit(path, records, quiet, current, now - _HISTORY_AFTER)
                        sections.append(Section(TITLE + path.name, now, notes))
            written = append_sections(self._scope, sections)
            save_record(self._file, records)
        self._seen = current
        return written

    def flush_once(self, path: Path, model: LanguageModel, now: datetime, window: int = 0) -> list[Path]:
        """Everything that is not yet written, whatever the usage: the caller knows that compaction is near."""
        path = path.expanduser().absolute()
        if not path.exists() or path.is_dir():
            raise UsageError(f"There is no transcript file at {path}.", "Give the path of a .jsonl transcript.")
        open_file(path, None).close()  # refuses a pipe or a device
        with self._scope.workspace_lock:
            records = load_record(self._file)
            if window and not openclaw.is_database(path):
                records[str(path)] = records.get(str(path), {}) | {"window": window}
            notes = self._visit(path, records, True, {}, None)
        points = key_points([note.text for note in notes if note.label == ASKED], model)
        points = [replace(each, project=next((n.project for n in notes if each.text in n.text), "")) for each in points]
        with self._scope.workspace_lock:
            written = append_sections(self._scope, [Section(TITLE + path.name, now, [*points, *notes])])
            save_record(self._file, load_record(self._file) | {str(path): records[str(path)]})
        return written

    def _visit(
        self, path: Path, records: dict[str, Any], drain: bool, unread: dict[Path, Stamp | None], since: datetime | None
    ) -> list[Note]:
        """Reads on and updates `records`. A file with more to read leaves `unread`, so that the next visit goes on."""
        if openclaw.is_database(path) and path.is_file():
            return self._visit_rows(path, records.setdefault(str(path), {}).setdefault("sessions", {}), drain, since)
        session = Session.load({} if openclaw.is_database(path) else records.get(str(path), {}))
        notes = []
        if session.offset and not _continues(path, session):
            for sibling in path.parent.glob("*"):
                if (status := stamp(sibling)) and status.inode == session.inode and _continues(sibling, session):
                    notes += self._read(sibling, session, None)
            notes += session.drain()
            session = Session()
        if not path.is_file():
            records.pop(str(path), None)
            return notes
        start = session.offset
        new = self._read(path, session, None if drain else _BYTES_PER_VISIT)
        if not drain and session.offset - start >= _BYTES_PER_VISIT:
            unread[path] = None
        if start == 0 < session.offset and not session.known:
            raise BeckmannError(f"{path} has no record of a known kind.", HOSTS_READ)
        new += session.drain() if drain else session.drain(session.level)
        records[str(path)] = asdict(session)
        return notes + new

    def _visit_rows(self, path: Path, sessions: dict[str, Any], drain: bool, since: datetime | None) -> list[Note]:
        """One file holds every conversation, so each is history or not by the time of its own rows."""
        notes, read = [], {}
        with openclaw.opened(path) as rows:
            for name, last in rows.sessions().items():
                session = Session.load(sessions.get(name, {}))
                for line in rows.lines(name, session.offset, last):
                    notes += session.take(line, self._window) if line.is_from(since) else []
                session.offset = last + 1
                notes += session.drain() if drain else session.drain(session.level)
                read[name] = asdict(session)
        sessions.clear()
        sessions.update(read)
        return notes

    def _move(self, session: Session, folder: str) -> None:
        session.move_to(folder, Projects(self._scope).place(folder, Place(session.project, session.off)))

    def _miss_nothing(self) -> None:
        for pattern in self._patterns:
            with self._faults.tolerated("follow the transcripts"):
                if not _matches(pattern):
                    raise BeckmannError(f"Nothing matches {pattern}.", "Correct the setting `transcripts`.")

    def _read(self, path: Path, session: Session, limit: int | None) -> list[Note]:
        notes = []
        start = session.offset
        # Gemini CLI names the working folder only beside its chats.
        self._move(session, session.folder or readable_text(path.parent.parent / ".project_root").strip())
        with open_file(path, _LARGEST) as file:
            file.seek(start)
            while data := file.readline(MOST_BYTES):  # a longer line holds a pasted file, and is passed over in parts
                line = parse_line(data)
                if line is None and not data.endswith(b"\n") and data.startswith(b"{") and len(data) < MOST_BYTES:
                    break
                session.offset += len(data)
                if line and line.folder and line.folder != session.folder:
                    self._move(session, line.folder)
                notes += session.take(line, self._window) if line else []
                if limit and session.offset - start >= limit:
                    break
            session.inode, session.last_bytes = os.fstat(file.fileno()).st_ino, _anchor(file, session.offset)
        return notes

    def _followed(self) -> Iterator[Path]:
        for match in (match for pattern in self._patterns for match in _matches(pattern)):
            if match.is_dir():
                yield from sorted([*match.rglob("*.jsonl"), *match.rglob(openclaw.DATABASE)])
            else:
                yield match


def latest_stamp(path: Path) -> Stamp | None:
    """A database's newest rows are in its log."""
    log = stamp(path.with_name(f"{path.name}-wal")) if openclaw.is_database(path) else None
    return log if log and log.size else stamp(path)


def _matches(pattern: Path) -> list[Path]:
    """A pattern for OpenClaw's former files also stands for the databases that have taken their place."""
    patterns = [pattern]
    if pattern.match("agents/*/sessions/*"):
        patterns.append(pattern.parent.parent / "agent" / openclaw.DATABASE)
    found = ([str(each)] if each.exists() else glob.glob(str(each), recursive=True) for each in patterns)  # noqa: PTH207
    return [Path(match) for matches in found for match in matches]


def _older(status: Stamp | None, moment: datetime) -> bool:
    return status is None or status.modified < moment.timestamp() * 1e9


def _follow_renames(records: dict[str, Any], current: dict[Path, Stamp | None]) -> None:
    """A file that was rotated to a name that we also follow is the same conversation."""
    moved = {status.inode: path for path, status in current.items() if status and str(path) not in records}
    for name, record in list(records.items()):
        if (path := moved.get(record.get("inode"))) and _continues(path, Session.load(record)):
            records[str(path)] = records.pop(name)


def _continues(path: Path, session: Session) -> bool:
    if not path.is_file():
        return False
    with open_file(path, None) as file:
        return _anchor(file, session.offset) == session.last_bytes


def _anchor(file: BinaryIO, offset: int) -> str:
    file.seek(max(0, offset - _ANCHOR))
    return hashlib.sha256(file.read(min(offset, _ANCHOR))).hexdigest()[:16]
