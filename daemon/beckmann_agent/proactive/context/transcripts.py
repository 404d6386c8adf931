"""Other agents' transcripts, read from where we left off. A half-written last line waits; a rotated file is drained."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from loguru import logger

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.models.protocol import LanguageModel
from beckmann_agent.proactive.context.selection import key_points
from beckmann_agent.proactive.context.session import Session, parse_line
from beckmann_agent.proactive.workspace.daily import ASKED, Note, Section, append_sections
from beckmann_agent.scope import Scope
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.stamps import Stamp, stamp

_QUIET_AFTER = timedelta(hours=1)
_HISTORY_AFTER = timedelta(days=2)  # a transcript this old when first seen is history, not a conversation
_BYTES_PER_VISIT = 4 * 1024 * 1024
_ANCHOR = 512


class Transcripts:
    def __init__(self, scope: Scope, patterns: Sequence[Path], window: int) -> None:
        self._scope = scope
        self._patterns = patterns
        self._window = window
        self._file = scope.private / "transcripts.json"
        self._seen: dict[Path, Stamp | None] = {}

    def follow(self, now: datetime, *, finish: bool = False) -> list[Path]:
        """Flush by the thresholds; with `finish`, also all of a conversation that has gone quiet.

        While nothing changes, it costs one `stat` a file.
        """
        current = {path: stamp(path) for path in self._followed()}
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
                    try:
                        sections.append(Section(_title(path), now, self._visit(path, records, quiet, current)))
                    except OSError as error:
                        logger.warning("Could not read the transcript {}: {}", path, error.strerror)
            written = append_sections(self._scope, sections)
            save_record(self._file, records)
        self._seen = current
        return written

    def flush_once(self, path: Path, model: LanguageModel, now: datetime) -> list[Path]:
        """Everything that is not yet written, whatever the usage: the caller knows that compaction is near."""
        path = path.expanduser().absolute()
        _check(path)
        with self._scope.workspace_lock:
            records = load_record(self._file)
            notes = self._visit(path, records, True, {})
        points = key_points([note.text for note in notes if note.label == ASKED], model)
        with self._scope.workspace_lock:
            written = append_sections(self._scope, [Section(_title(path), now, [*points, *notes])])
            save_record(self._file, load_record(self._file) | {str(path): records[str(path)]})
        return written

    def _visit(self, path: Path, records: dict[str, Any], drain: bool, unread: dict[Path, Stamp | None]) -> list[Note]:
        """Reads on and updates `records`. A file with more to read leaves `unread`, so that the next visit goes on."""
        session = Session.load(records.get(str(path), {}))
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
        notes += self._read(path, session, None if drain else _BYTES_PER_VISIT)
        if not drain and session.offset - start >= _BYTES_PER_VISIT:
            unread[path] = None
        notes += session.drain() if drain else session.drain(session.level)
        records[str(path)] = asdict(session)
        return notes

    def _read(self, path: Path, session: Session, limit: int | None) -> list[Note]:
        notes = []
        start = session.offset
        with path.open("rb") as file:
            file.seek(start)
            for data in file:
                line = parse_line(data)
                if line is None and not data.endswith(b"\n"):
                    break
                session.offset += len(data)
                notes += session.take(line, self._window) if line else []
                if limit and session.offset - start >= limit:
                    break
            session.inode, session.last_bytes = os.fstat(file.fileno()).st_ino, _anchor(file, session.offset)
        return notes

    def _followed(self) -> Iterator[Path]:
        for pattern in self._patterns:
            matches = [pattern] if pattern.exists() else map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
            for match in matches:
                yield from sorted(match.rglob("*.jsonl")) if match.is_dir() else [match]


def _older(status: Stamp | None, moment: datetime) -> bool:
    return status is None or status.modified < moment.timestamp() * 1e9


def _follow_renames(records: dict[str, Any], current: dict[Path, Stamp | None]) -> None:
    """A file that was rotated to a name that we also follow is the same conversation."""
    moved = {status.inode: path for path, status in current.items() if status and str(path) not in records}
    for name, record in list(records.items()):
        if (path := moved.get(record["inode"])) and _continues(path, Session.load(record)):
            records[str(path)] = records.pop(name)


def _continues(path: Path, session: Session) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _anchor(file, session.offset) == session.last_bytes


def _anchor(file: BinaryIO, offset: int) -> str:
    file.seek(max(0, offset - _ANCHOR))
    return hashlib.sha256(file.read(min(offset, _ANCHOR))).hexdigest()[:16]


def _check(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"There is no transcript file at {path}.", "Give the path of a .jsonl transcript.")
    with path.open("rb") as file:
        lines = [line for line in file.readlines(1 << 20) if line.strip()]
    if lines and not any(map(parse_line, lines)) and not lines[0].startswith(b"{"):
        raise BeckmannError(f"{path} is not a JSONL transcript.", "It needs one JSON object per line.")


def _title(path: Path) -> str:
    return f"Transcript {path.name}"
