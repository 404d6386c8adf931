"""Keeps the stored passages in step with the files, touching only what changed."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from loguru import logger

from beckmann_agent import __version__
from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.dates import period
from beckmann_agent.language.words import all_terms, terms
from beckmann_agent.search.layout import ROW, digest, unpack
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.stamps import Stamp, stamp

# "Anna: …", "**Database:** …": who speaks, or what the entry is about.
_LABEL = re.compile(r"(?:[-*+]\s+)?[*_]*([^\W\d_][\w .'’-]{0,30}?)[*_]*(?::[*_]*\s|：)")
_ASKS = re.compile(r"[?？؟][^.!?。]{0,80}$")
_DATED_OPENING = 40  # characters in which an entry may give its own date
_PASSAGES_PER_TRANSACTION = 1000


@dataclass(frozen=True)
class _Reading:
    source: Source
    stamp: str
    content: int
    passages: list[Passage] | None  # None: as stored


class Texts:
    """For one thread at a time. Processes may overlap."""

    def __init__(self, database: Database, split: Callable[[Source], list[Passage]]) -> None:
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
            if path not in stored or stored[path][0] != _written(found)
        }
        readings = (
            self._read(source, found, stored[path][1] if path in stored else None)
            for path, (source, found) in changed.items()
            if not stopped()
        )
        for batch in _batches(readings):
            with self._database.transaction() as connection:
                for reading in batch:
                    path = stored_path(reading.source)
                    # A reading that a save has overtaken must not replace what another process has stored since.
                    if stamp(path) == changed[path][1] or revision(self._database) == now[0]:
                        _store(connection, reading)
                connection.execute("UPDATE state SET revision = random()")
        if gone := stored.keys() - self._paths:
            with self._database.transaction() as connection:
                # Another process may have stored a file that is newer than our list.
                for path in gone - {stored_path(source) for source in listed()}:
                    _delete_passages(connection, _stored_rows(connection, path))
                    connection.execute("DELETE FROM files WHERE path = ?", (path,))
                connection.execute("UPDATE state SET revision = random()")
        self._settled = None if changed or gone else now
        return sources

    def _read(self, source: Source, found: Stamp | None, known_content: int | None) -> _Reading:
        written = "" if found and not found.settled() else _written(found)
        if not found or not source.path.is_file():  # reading a pipe would never end
            return _Reading(source, written, 0, [])
        try:
            content = digest(__version__.encode() + source.path.read_bytes())
            return _Reading(source, written, content, None if content == known_content else self._split(source))
        except (OSError, BeckmannError) as error:
            logger.warning("{} is left out of searches: {}", source.path, error)
            # A failure to read may pass without any change to the file.
            lasting = isinstance(error, BeckmannError | PermissionError)
            return _Reading(source, written if lasting else "", 0, [])


def revision(database: Database) -> int:
    return int(database.execute("SELECT revision FROM state")[0][0])


def stored_path(source: Source) -> bytes:
    return os.fsencode(source.path)


def _written(found: Stamp | None) -> str:
    # A new release may split or stem differently, so it reads everything again. Vectors are kept.
    return f"{__version__} {tuple(found or ())}"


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


def _stored_rows(connection: sqlite3.Connection, path: bytes) -> list[tuple[int, ...]]:
    found = connection.execute("SELECT layout FROM files WHERE path = ?", (path,)).fetchone()
    return list(unpack(found[0]).tolist()) if found else []


def _store(connection: sqlite3.Connection, reading: _Reading) -> None:
    path = stored_path(reading.source)
    if reading.passages is None:
        statement = "UPDATE files SET stamp = ? WHERE path = ? AND content = ?"
        connection.execute(statement, (reading.stamp, path, reading.content))
        return
    unclaimed = grouped(_stored_rows(connection, path), lambda row: row[1])
    last_id = connection.execute("SELECT last_passage FROM state").fetchone()[0]
    rows = []
    for passage in reading.passages:
        key = digest(f"{__version__}\0{passage.context}\0{passage.text}")
        if same := unclaimed.get(key):
            row = same.pop()
            rows.append((*row[:4], passage.line, *row[5:]))
        else:
            last_id += 1
            rows.append(_insert(connection, last_id, key, passage, reading.source))
    _delete_passages(connection, [row for left in unclaimed.values() for row in left])
    connection.execute("UPDATE state SET last_passage = ?", (last_id,))
    layout = np.array(rows, dtype=ROW).tobytes()
    connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (path, reading.stamp, reading.content, layout))


def _insert(connection: sqlite3.Connection, id_: int, key: int, passage: Passage, source: Source) -> tuple[int, ...]:
    # Neither SQLite nor a tokenizer accepts a lone surrogate.
    text, context = (part.encode(errors="replace").decode() for part in (passage.text, passage.context))
    body = all_terms(text)
    label = _LABEL.match(text)
    heading, section_day = _section(context, source.path.stem)
    own_date = period(text[:_DATED_OPENING])
    connection.execute(
        "INSERT INTO passages (rowid, body, heading, label, text, context) VALUES (?, ?, ?, ?, ?, ?)",
        (id_, " ".join(body), heading, " ".join(terms(label[1])) if label else "", text, context),
    )
    section = digest(f"{source.path}\0{context}")
    day = section_day or (own_date.first if own_date else 0)
    return id_, key, digest(text), section, passage.line, len(body), day, bool(_ASKS.search(text[-90:]))


@lru_cache(maxsize=64)
def _section(context: str, file_name: str) -> tuple[str, int]:
    """The terms that all passages under these headings share, and their day."""
    dated = period(context) or period(file_name)
    return " ".join(dict.fromkeys(all_terms(f"{file_name} {context}"))), dated.first if dated else 0


def _delete_passages(connection: sqlite3.Connection, rows: list[tuple[int, ...]]) -> None:
    connection.executemany("DELETE FROM passages WHERE rowid = ?", sorted(row[:1] for row in rows))
