"""Keeps the stored passages in step with the files, touching only what changed."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from loguru import logger

from beckmann_agent import __version__
from beckmann_agent.clock import Clock
from beckmann_agent.errors import BeckmannError, without_name
from beckmann_agent.language.words import terms
from beckmann_agent.search.layout import ROW, Layout, digest, unpack
from beckmann_agent.search.records import DOCUMENT, PartlyReadError, Passage, Source, Stored
from beckmann_agent.search.rows import FileRows, delete
from beckmann_agent.search.sightings import Sightings
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.database import DamagedError, Database
from beckmann_agent.storage.records import DAMAGE
from beckmann_agent.storage.stamps import Stamp, stamp

_PASSAGES_PER_TRANSACTION = 1000
_SECONDS_PER_TRANSACTION = 1.0
_READ_IN_PASSING = 20  # changed documents
_MANY, _UNWATCHED = 1000, 3.0  # with so many documents, a search looks at them only every so many seconds
_REPORTED_EVERY = 5.0  # seconds
_Changed = dict[bytes, tuple[Source, Stamp | None]]


@dataclass(frozen=True)
class _Reading:
    source: Source
    stamp: str
    content: int
    passages: list[Passage] | None  # None: as stored
    problem: str = ""


class Texts:
    """For one thread at a time. Several may overlap, as processes do."""

    def __init__(
        self, database: Database, sightings: Sightings, split: Callable[[Source], list[Passage]], now: Clock
    ) -> None:
        self._sightings = sightings
        self._now = now
        self._database = database
        self._split = split
        self._sources: list[Source] = []
        self._paths: list[bytes] = []
        self._settled: tuple[int, list[Stamp | None], bool] | None = None
        self._looked: tuple[float, list[Stamp | None]] = (0.0, [])
        self._own: list[int] = []
        self.put_off = 0  # files, at the last update

    def update(
        self,
        listed: Callable[[], Iterable[Source]],
        stopped: Callable[[], bool],
        *,
        thorough: bool = True,
        patient: bool = True,
    ) -> list[Source]:
        """Gives the sources as they were listed. Unless `patient`, long work is left to whoever is."""
        sources = list(listed())
        if sources != self._sources:
            self._sources, self._paths = sources, [stored_path(source) for source in sources]
            self._own = [place for place, source in enumerate(sources) if source.tier != DOCUMENT]
            self._settled, self._looked = None, (0.0, [])
        stamps = self._stamps(thorough=thorough)
        now = (revision(self._database), stamps)
        if (*now, patient) == self._settled:
            return sources
        stored = {row[0]: (row[1], row[2]) for row in self._database.execute("SELECT path, stamp, content FROM files")}
        changed = {
            path: (source, found)
            for source, path, found in zip(sources, self._paths, stamps, strict=True)
            if path not in stored or stored[path][0] != _written(source, found)
        }
        due = changed if patient else _quick(changed)
        # A file that was read within moments of its save has no stamp yet, but is not missing from the index.
        self.put_off = sum(path not in stored or stored[path][0] != "" for path in changed.keys() - due.keys())
        readings = (
            self._read(source, found, stored[path][1] if path in stored else None)
            for path, (source, found) in _with_progress(due, "INFO" if thorough else "WARNING")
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
        self._settled = None if due or gone else (*now, patient)
        if left and not stopped():
            self._sightings.leave(left - _sighted(all_rows(self._database)), self._now().toordinal())
        return sources

    def purge(self) -> None:
        self._sightings.keep_only(_sighted(all_rows(self._database)))
        self._database.execute("INSERT INTO passages (passages) VALUES ('rebuild')")  # FTS5 only marks a deleted term

    def check(self) -> None:
        """SQLite does not see damage inside a layout."""
        with self._database.transaction() as connection:
            stored = {row[0] for row in connection.execute("SELECT rowid FROM passages")}
            with suppress(*DAMAGE):
                if set(all_rows(self._database)["id"].tolist()) <= stored:
                    return
            raise DamagedError("a layout is garbled")

    def _stamps(self, *, thorough: bool) -> list[Stamp | None]:
        looked, stamps = self._looked
        if (
            thorough
            or len(self._paths) - len(self._own) < _MANY
            or not stamps
            or time.monotonic() - looked > _UNWATCHED
        ):
            self._looked = time.monotonic(), [stamp(path) for path in self._paths]
            return self._looked[1]
        stamps = [*stamps]
        for place in self._own:
            stamps[place] = stamp(self._paths[place])
        return stamps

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
        names = {" ".join(sorted(set(terms(name)))) for each in reading.passages[:1] for name in each.names}
        row = (path, reading.stamp, reading.content, new.tobytes(), reading.problem, "|".join(sorted(names - {""})))
        connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
        return _sighted(old) - _sighted(new)

    def _read(self, source: Source, found: Stamp | None, known_content: int | None) -> _Reading:
        written = "" if found and not found.settled() else _written(source, found)
        if not found:
            return _Reading(source, written, 0, [])
        try:
            content = digest(_written(source, None).encode() + read_file(source.path))
            return _Reading(source, written, content, None if content == known_content else self._split(source))
        except PartlyReadError as error:
            return _Reading(source, written, content if error.passages else 0, error.passages, error.cause)
        except (OSError, BeckmannError) as error:
            problem = without_name(error)
            if source.tier != DOCUMENT:  # `memory stats` names those, of which there may be hundreds
                logger.warning("{} is left out of searches: {}", source.path, problem)
            # A failure to read may pass without any change to the file.
            lasting = isinstance(error, BeckmannError | PermissionError)
            return _Reading(source, written if lasting else "", 0, [], problem)
        except Exception as error:  # one odd file among thousands must not stop every search
            if source.tier != DOCUMENT:
                raise
            logger.exception("Could not read {}", source.path)
            return _Reading(source, written, 0, [], f"Reading it failed: {type(error).__name__}.")


def stored_files(database: Database) -> dict[Path, Stored]:
    rows = database.execute("SELECT path, length(layout), problem FROM files")
    return {Path(os.fsdecode(path)): Stored(size // ROW.itemsize, problem) for path, size, problem in rows}


def stored_entries(database: Database, path: Path) -> list[tuple[int, str]]:
    """Each after its line."""
    found = database.execute("SELECT layout FROM files WHERE path = ?", (os.fsencode(path),))
    rows, entries = unpack(found[0][0] if found else b""), list[tuple[int, str]]()
    statement = "SELECT passages.rowid, text FROM json_each(?) JOIN passages ON passages.rowid = value"
    texts = {row[0]: row[1] for row in database.execute(statement, (str(rows["id"].tolist()),))}
    for id_, line, piece in rows[["id", "line", "piece"]].tolist():
        entries.append((line, (entries.pop()[1] if piece else "") + texts.get(id_, "")))
    return entries


def _quick(changed: _Changed) -> _Changed:
    documents = [path for path, (source, _) in changed.items() if source.tier == DOCUMENT and not source.slow]
    few = documents if len(documents) <= _READ_IN_PASSING else []
    return {path: each for path, each in changed.items() if each[0].tier != DOCUMENT or path in few}


def _with_progress(due: _Changed, level: str) -> Iterator[tuple[bytes, tuple[Source, Stamp | None]]]:
    """What is quick to read comes first."""
    reported = time.monotonic()
    for number, item in enumerate(sorted(due.items(), key=lambda item: item[1][0].slow)):
        if time.monotonic() - reported > _REPORTED_EVERY:
            reported = time.monotonic()
            logger.log(level, "Indexing your notes: {:,} of {:,} files read", number, len(due))
        yield item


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
    batch, size, began = [], 0, time.monotonic()
    for reading in readings:
        batch.append(reading)
        size += len(reading.passages or ()) + 1
        if size >= _PASSAGES_PER_TRANSACTION or time.monotonic() - began > _SECONDS_PER_TRANSACTION:
            yield batch
            batch, size, began = [], 0, time.monotonic()
    if batch:
        yield batch


def _stored_rows(connection: sqlite3.Connection, path: bytes) -> Layout:
    found = connection.execute("SELECT layout FROM files WHERE path = ?", (path,)).fetchone()
    return unpack(found[0] if found else b"")


def _sighted(rows: Layout) -> set[int]:
    return set(rows["sighting"].tolist()) - {0}
