"""A JSON Lines file of records. It grows at its end, so that a write costs the same however long it is."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from loguru import logger

from beckmann_agent.storage.bounded import open_descriptor, open_file
from beckmann_agent.storage.files import make_dirs, sync_folder, write_atomic, writing
from beckmann_agent.storage.records import DAMAGE, Fields, from_json, to_json
from beckmann_agent.storage.shared.file import read_bytes
from beckmann_agent.storage.shared.rewriting import append_to
from beckmann_agent.storage.stamps import Stamp, stamp

MOST_BYTES = 512 * 1024**2  # it only grows
_TAIL_BYTES = 256
T = TypeVar("T")


class Lines(Generic[T]):
    """A damaged line is skipped with a warning, and a newer one is refused. Writers hold a lock."""

    def __init__(self, path: Path, build: Callable[[Fields], T], fields_of: Callable[[T], Fields]) -> None:
        self.path = path
        self._build = build
        self._fields_of = fields_of
        self._stamp: Stamp | None = None
        self._offset = self._lines_read = 0
        self._tail = b""

    def read(self) -> list[T]:
        return self._items(read_bytes(self.path, MOST_BYTES) or b"")

    def read_on(self) -> list[T] | None:
        """What was added since the last call. None if the file changed in any other way: then start a new `Lines`."""
        now = stamp(self.path)
        if now == self._stamp:
            return []
        if now is None or (self._stamp and (now.inode != self._stamp.inode or now.size <= self._offset)):
            return None
        with open_file(self.path, MOST_BYTES) as file:
            file.seek(self._offset - len(self._tail))
            data = file.read()
        if not data.startswith(self._tail):
            return None
        added = data[len(self._tail) :]
        items = self._items(added, self._lines_read)
        self._lines_read += added.count(b"\n")
        self._stamp, self._offset, self._tail = now, self._offset + len(added), data[-_TAIL_BYTES:]
        return items

    def append(self, items: Iterable[T]) -> None:
        make_dirs(self.path.parent)
        descriptor = open_descriptor(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT)
        try:
            size = os.fstat(descriptor).st_size
            torn = size and os.pread(descriptor, 1, size - 1) != b"\n"  # by a crash; don't glue onto it
            with writing(self.path):
                append_to(descriptor, (b"\n" if torn else b"") + b"".join(map(self._line, items)))
        finally:
            os.close(descriptor)
        if not size:
            sync_folder(self.path.parent)

    def replace(self, items: Iterable[T]) -> None:
        """Without items, the file goes."""
        if content := b"".join(map(self._line, items)):
            write_atomic(Path(os.path.realpath(self.path)), content)
        else:
            self.path.unlink(missing_ok=True)

    def rewrite(self, change: Callable[[T], T | None], keep_damaged: Callable[[str], bool]) -> None:
        """Change each item, or drop it by returning None."""
        content, kept = read_bytes(self.path, MOST_BYTES) or b"", []
        for number, raw in _numbered(content):
            if (item := self._item(raw, number)) is None:
                kept += [raw + b"\n"] if keep_damaged(raw.decode(errors="replace")) else []
            elif (changed := change(item)) is not None:
                kept.append(self._line(changed))
        if b"".join(kept) != content:
            write_atomic(self.path.resolve(), b"".join(kept))

    def _items(self, data: bytes, above: int = 0) -> list[T]:
        return [item for number, raw in _numbered(data) if (item := self._item(raw, above + number)) is not None]

    def _item(self, raw: bytes, number: int) -> T | None:
        try:
            return self._build(from_json(raw, self.path))
        except DAMAGE:
            logger.warning("Skipped line {} of {}, which cannot be read.", number, self.path)
            return None

    def _line(self, item: T) -> bytes:
        return to_json(self._fields_of(item)).encode()


def _numbered(data: bytes) -> Iterable[tuple[int, bytes]]:
    return ((number, raw) for number, raw in enumerate(data.split(b"\n"), 1) if raw.strip())
