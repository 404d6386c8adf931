"""A JSON Lines file that grows at its end, so that a write costs the same however long it is."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from loguru import logger
from pydantic import ValidationError

from beckmann_agent.candidates.model import Candidate, Frozen, Sighting
from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.files import make_dirs, sync_folder, write_atomic
from beckmann_agent.storage.shared.file import Stamp, stamp

VERSION = 1
_VERSION = re.compile(rb'{"version":(\d{1,9})')
_TAIL_BYTES = 256


class Line(Frozen):
    """One change. A candidate replaces any earlier one with its id."""

    version: int
    candidate: Candidate | None = None
    sighting: Sighting | None = None
    sender: str | None = None  # this installation's random name in bundles


class Journal:
    """Callers hold the memory lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: Stamp | None = None
        self._offset = 0
        self._tail = b""

    def news(self) -> list[Line] | None:
        """The lines added since the last call, or None if the file was changed in any other way."""
        now = stamp(self.path)
        if now == self._stamp:
            return []
        if now is None or (self._stamp and (now.inode != self._stamp.inode or now.size <= self._offset)):
            return None
        with self.path.open("rb") as file:
            file.seek(self._offset - len(self._tail))
            data = file.read()
        if not data.startswith(self._tail):
            return None
        added = data[len(self._tail) :]
        lines = [line for raw in added.split(b"\n") if (line := self._parse(raw))]
        self._stamp, self._offset, self._tail = now, self._offset + len(added), data[-_TAIL_BYTES:]
        return lines

    def append(self, lines: Sequence[Line]) -> None:
        make_dirs(self.path.parent)
        with os.fdopen(os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            size = os.fstat(file.fileno()).st_size
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"  # by a crash; don't glue onto it
            file.write((b"\n" if torn else b"") + b"".join(map(_encode, lines)))
            file.flush()
            os.fsync(file.fileno())
        if not size:
            sync_folder(self.path.parent)

    def rewrite(self, change: Callable[[Line], Line | None], keep_unreadable: Callable[[str], bool]) -> None:
        if not self.path.exists():
            return
        kept = []
        for raw in self.path.read_bytes().split(b"\n"):
            if (line := self._parse(raw)) is None:
                kept += [raw + b"\n"] if raw.strip() and keep_unreadable(raw.decode(errors="replace")) else []
            elif changed := change(line):
                kept.append(_encode(changed))
        write_atomic(self.path.resolve(), b"".join(kept))

    def _parse(self, raw: bytes) -> Line | None:
        if not raw.strip():
            return None
        if (version := _VERSION.match(raw)) and int(version[1]) > VERSION:
            raise BeckmannError(f"{self.path} was written by a newer beckmann-agent.", "Upgrade this installation.")
        try:
            return Line.model_validate_json(raw.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError:
            logger.warning("Skipped a line of {} that cannot be read.", self.path)
            return None


def _encode(line: Line) -> bytes:
    return line.model_dump_json(exclude_none=True).encode() + b"\n"
