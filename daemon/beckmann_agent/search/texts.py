"""Keeps the stored passages in step with the files, touching only what changed."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from loguru import logger

from beckmann_agent import __version__
from beckmann_agent.clock import Clock
from beckmann_agent.errors import BeckmannError
from beckmann_agent.search.layout import Layout, digest, unpack
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.search.rows import FileRows, delete
from beckmann_agent.search.sightings import Sightings
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.stamps import Stamp, stamp

_PASSAGES_PER_TRANSACTION = 1000


@dataclass(frozen=True)
class _Reading:
    source: Source
    stamp: str
    content: int
    passages: list[Passage] | None  # None: as stored


class Texts:
    """For one thread at a time. Processes may overlap."""

    def __init__(
        self, database: Database, sightings: Sightings, split: Callable[[Source], list[Passage]], now: Clock
    ) -> None:
        self._sightings = sightings
        self._now = now
        self._database = database
        self._split = split
        self._sources: list[Source] = []
        self._paths: list[bytes] = []
        self._settled: tuple[int, list[Stamp | None]] | None = None

    def update(self, listed: Callable[[], Iterable[Source]], stopped: Callable[[], bool]) -> list[Source]:
        """Gives the sources as they were listed."""
        sources = list(listed())
        if sources != self._sources:
            self._sources, self._paths = sources, [stored_path(source) for source in sources]
            self._settled = None
        stamps = [stamp(path) for path in self._paths]
        now = (revision(self._database), stamps)
        if now == self._settled:
            return sources
        stored = {row[0]: (row[1], row[2]) for row in self._database.execute("SELECT path, stamp, content FROM files")}
        changed = {
            path: (source, found)
            for source, path, found in zip(sources, self._paths, stamps, strict=True)
            if path not in stored or stored[path][0] != _written(source, found)
        }
        readings = (
            self._read(source, found, stored[path][1] if path in stored else None)
            for path, (source, found) in changed.items()
            if not stopped()
        )
        left: set[int] = set()
        for batch in _batches(readings):
            with self._database.transaction() as connection:
                for reading in batch:
                    path = stored_path(reading.source)
                    # A reading that a save has overtaken must not replace what another process has stored since.
                    if stamp(path) == changed[path][1] or revision(self._database) == now[0]:
                        left |= self._store(connection, reading, changed[path][1])
                connection.execute("UPDATE state SET revision = random()")
        if gone := stored.keys() - self._paths:
            with self._database.transaction() as connection:
                # Another process may have stored a file that is newer than our list.
                for path in gone - {stored_path(source) for source in listed()}:
                    delete(connection, rows := _stored_rows(connection, path))
                    left |= _sighted(rows)
                    connection.execute("DELETE FROM files WHERE path = ?", (path,))
                connection.execute("UPDATE state SET revision = random()")
        self._settled = None if changed or gone else now
        if left and not stopped():
            self._sightings.leave(left - _sighted(all_rows(self._database)), self._now().toordinal())
        return sources

    def purge(self) -> None:
        self._sightings.keep_only(_sighted(all_rows(self._database)))
        self._database.execute("INSERT INTO passages (passages) VALUES ('rebuild')")  # FTS5 only marks a deleted term

    def _store(self, connection: sqlite3.Connection, reading: _Reading, found: Stamp | None) -> set[int]:
        """Returns the sightings that have left the file."""
        path, now = stored_path(reading.source), self._now()
        if reading.passages is None:
            statement = "UPDATE files SET stamp = ? WHERE path = ? AND content = ?"
            connection.execute(statement, (reading.stamp, path, reading.content))
            return set()
        saved = datetime.fromtimestamp(min(found.modified / 1e9, now.timestamp()), now.tzinfo) if found else now
        old = _stored_rows(connection, path)
        rows = FileRows(connection, reading.source, self._sightings, saved.toordinal(), now.toordinal())
        new = rows.replace(old, reading.passages)
        connection.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?)", (path, reading.stamp, reading.content, new.tobytes())
        )
        return _sighted(old) - _sighted(new)

    def _read(self, source: Source, found: Stamp | None, known_content: int | None) -> _Reading:
        written = "" if found and not found.settled() else _written(source, found)
        if not found or not source.path.is_file():  # reading a pipe would never end
            return _Reading(source, written, 0, [])
        try:
            content = digest(_written(source, None).encode() + source.path.read_bytes())
            return _Reading(source, written, content, None if content == known_content else self._split(source))
        except (OSError, BeckmannError) as error:
            logger.warning("{} is left out of searches: {}", source.path, error)
            # A failure to read may pass without any change to the file.
            lasting = isinstance(error, BeckmannError | PermissionError)
            return _Reading(source, written if lasting else "", 0, [])


def revision(database: Database) -> int:
    return int(database.execute("SELECT revision FROM state")[0][0])


def all_rows(database: Database) -> Layout:
    return unpack(b"".join(row[0] for row in database.execute("SELECT layout FROM files")))


def stored_path(source: Source) -> bytes:
    return os.fsencode(source.path)


def _written(source: Source, found: Stamp | None) -> str:
    # A new release may split or stem differently, so it reads everything again. Vectors are kept.
    return f"{__version__} {_digest_of(source.projects)} {tuple(found or ())}"


@lru_cache(maxsize=16)
def _digest_of(projects: tuple[str, ...]) -> int:
    return digest("/".join(projects))


def _batches(readings: Iterable[_Reading]) -> Iterator[list[_Reading]]:
    batch, size = [], 0
    for reading in readings:
        batch.append(reading)
        size += len(reading.passages or ()) + 1
        if size >= _PASSAGES_PER_TRANSACTION:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _stored_rows(connection: sqlite3.Connection, path: bytes) -> Layout:
    found = connection.execute("SELECT layout FROM files WHERE path = ?", (path,)).fetchone()
    return unpack(found[0] if found else b"")


def _sighted(rows: Layout) -> set[int]:
    return set(rows["sighting"].tolist()) - {0}
