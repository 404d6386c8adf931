"""One file's passages, as rows of the word index and of its layout."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache

import numpy as np

from beckmann_agent import __version__
from beckmann_agent.language.dates import period
from beckmann_agent.language.words import all_terms, terms
from beckmann_agent.search.layout import NO_VECTOR, ROW, Layout, digest, project_digest
from beckmann_agent.search.pieces import pieces
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.search.sightings import Sightings

# "Anna: …", "**Database:** …": who speaks, or what the entry is about.
_LABEL = re.compile(r"(?:[-*+]\s+)?[*_]*([^\W\d_][\w .'’-]{0,30}?)[*_]*(?::[*_]*\s|：)")
_ASKS = re.compile(r"[?？؟][^.!?。]{0,80}$")
_DATED_OPENING = 40  # characters in which an entry may name the day that it is about
_PIECES_EMBEDDED = 50  # what goes on beyond these is a pasted log or data
_INSERT = """INSERT INTO passages (rowid, body, heading, label, text, context, project, successor)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""


class FileRows:
    """`saved` is the day of the file's last change, by which everything in it existed."""

    def __init__(self, connection: sqlite3.Connection, source: Source, sightings: Sightings, saved: int, today: int):
        self._connection = connection
        self._source = source
        self._sightings = sightings
        self._saved = saved
        self._today = today

    def replace(self, old: Layout, passages: Sequence[Passage]) -> Layout:
        """Only passages that are new are read and written."""
        starts = np.flatnonzero(old["piece"] == 0).tolist()
        unclaimed: dict[int, list[range]] = {}
        for key, start, end in zip(old["key"][starts].tolist(), starts, [*starts[1:], len(old)], strict=False):
            unclaimed.setdefault(key, []).append(range(start, end))
        keys = [_key(passage) for passage in passages]
        kept = [same.pop(0) if (same := unclaimed.get(key)) else None for key in keys]
        first_seen = self._first_seen(passage for passage, span in zip(passages, kept, strict=True) if span is None)
        last_id = self._connection.execute("SELECT last_passage FROM state").fetchone()[0]
        added: list[tuple[int, ...]] = []
        order: list[int] = []
        lines: list[int] = []
        for passage, key, known in zip(passages, keys, kept, strict=True):
            start = len(old) + len(added)
            if known is None:
                added += self._insert(passage, key, last_id + len(added) + 1, first_seen)
            span = known or range(start, len(old) + len(added))
            order += span
            lines += [passage.line] * len(span)
        delete(self._connection, old[[place for spans in unclaimed.values() for span in spans for place in span]])
        self._connection.execute("UPDATE state SET last_passage = ?", (last_id + len(added),))
        layout: Layout = np.concatenate([old, np.array(added, dtype=ROW)])[order]
        layout["line"] = lines
        return layout

    def _first_seen(self, passages: Iterable[Passage]) -> dict[int, int]:
        seen = {_sighting(each): min(self._saved, _ordinal(each.seen) or self._saved) for each in passages}
        return self._sightings.first({key: day for key, day in seen.items() if key}, self._today)

    def _insert(self, passage: Passage, key: int, id_: int, first_seen: dict[int, int]) -> Iterator[tuple[int, ...]]:
        text, context, project = _storable(passage.text), _storable(passage.context), _storable(passage.project or "")
        label = " ".join(terms(found[1])) if (found := _LABEL.match(text)) else ""
        heading, section = (
            _heading(context, _storable(" ".join((self._source.path.stem, *passage.names)))),
            digest(f"{self._source.path}\0{context}"),
        )
        sighting, named = _sighting(passage), _ordinal(passage.named)
        day, dated = (first_seen[sighting], False) if sighting else (_ordinal(passage.written), True)
        if 0 < named <= day + (not dated):  # a day's grace for time zones
            day, dated = named, True
        about = opening.first if (opening := period(text[:_DATED_OPENING])) else named
        shared = (key, section, sighting, project_digest(project), passage.line, day, about, dated)
        flags = (passage.secondhand, passage.superseded)
        parts = pieces(text)
        # An assistant's long replies would take most of the embedding time, and are evidence of nothing.
        embedded = 0 if passage.secondhand and len(parts) > 1 else _PIECES_EMBEDDED
        for number, part in enumerate(parts):
            body = all_terms(part)
            stored = (" ".join(body), heading, label, part, context, project, _storable(passage.successor))
            self._connection.execute(_INSERT, (id_ + number, *stored))
            vector = digest(part) if number < embedded else NO_VECTOR
            yield id_ + number, *shared, *flags, vector, number, len(body), bool(_ASKS.search(part[-90:]))


def delete(connection: sqlite3.Connection, rows: Layout) -> None:
    connection.executemany("DELETE FROM passages WHERE rowid = ?", ((id_,) for id_ in sorted(rows["id"].tolist())))


def _key(passage: Passage) -> int:
    marks = (passage.written, passage.named, passage.project, passage.secondhand, passage.superseded, passage.successor)
    return digest("\0".join((__version__, passage.context, passage.text, *passage.names, *map(str, marks))))


def _sighting(passage: Passage) -> int:
    return 0 if passage.written else digest(f"{passage.project or ''}\0{passage.key or passage.text}")


def _ordinal(day: date | None) -> int:
    return day.toordinal() if day else 0


def _storable(text: str) -> str:
    """Neither SQLite nor a tokenizer accepts a lone surrogate."""
    return text.encode(errors="replace").decode()


@lru_cache(maxsize=64)
def _heading(context: str, names: str) -> str:
    """The terms that all passages under these headings share."""
    return " ".join(dict.fromkeys(all_terms(f"{names} {context}")))
