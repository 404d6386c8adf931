"""The passages that one search may see, in reading order, as arrays."""

import json
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beckmann_agent.search.layout import Flags, Lookup, Numbers, Scores, project_digest, unpack
from beckmann_agent.search.records import Source
from beckmann_agent.search.texts import revision, stored_path
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.groups import grouped

_POSTINGS = """SELECT group_concat(doc) FILTER (WHERE col = 'body'), group_concat(doc) FILTER (WHERE col = 'heading'),
    group_concat(doc) FILTER (WHERE col = 'label') FROM postings WHERE term BETWEEN ? AND ?"""
_PIECES = """SELECT passages.rowid, text, context, project, successor
    FROM json_each(?) JOIN passages ON passages.rowid = value"""
_NEAR_MISS = 0.5
_SHORTEST_PREFIX = 4
_COMMON, _REMEMBERED_TERMS = 1000, 256
_MOST_TITLED = 5


class Counts(NamedTuple):
    """How often one term occurs in each passage of a corpus."""

    body: Scores
    heading: Scores
    label: Scores


class Piece(NamedTuple):
    """A short entry, or some sentences of a long one."""

    text: str
    context: str
    project: str
    successor: str


class Corpus:
    """Pieces are known by their position. Other personas' files are simply not in it."""

    def __init__(self, database: Database, sources: Sequence[Source]) -> None:
        self._database = database
        self._revision = revision(database)
        files = {row[0]: row for row in database.execute("SELECT path, layout, names FROM files WHERE length(layout)")}
        found = [(source, row) for source in sources if (row := files.pop(stored_path(source), None))]
        self._sources = [source for source, _ in found]
        self._names = [row[2] for _, row in found]
        self.rows = unpack(b"".join(row[1] for _, row in found))
        self._ends = np.cumsum([len(row[1]) // self.rows.itemsize for _, row in found])
        self._postings: dict[tuple[str, str], list[NDArray[np.int32]]] = {}
        self._by_id = Lookup(self.rows["id"])
        self.entries: Numbers = np.arange(len(self.rows)) - self.rows["piece"]  # where each one's entry starts

    def __len__(self) -> int:
        return len(self.rows)

    def source(self, position: int) -> Source:
        return self._sources[int(np.searchsorted(self._ends, position, side="right"))]

    def first_read(self, position: int) -> int:
        """The earliest day on which an undated passage of its file was seen."""
        file = int(np.searchsorted(self._ends, position, side="right"))
        rows = self.rows[self._ends[file - 1] if file else 0 : self._ends[file]]
        return int(rows["day"].min(where=~rows["dated"], initial=self.rows["day"][position]))

    def counts(self, term: str) -> Counts:
        """A word that no passage has is matched by its beginning, for less: `kube`, `Datenbanken`."""
        found = self._between(term, term)
        if any(field.any() for field in found) or len(term) < _SHORTEST_PREFIX or not term.isalpha():
            return Counts(*found)
        prefix = term[: max(6, len(term) - 2)]
        return Counts(*(np.minimum(field, _NEAR_MISS) for field in self._between(prefix, prefix + "\U0010ffff")))

    def titled(self, asked: Collection[str]) -> list[range]:
        """The notes that are named after the subject: all of a name's terms are asked, and are half of those asked."""
        named = ((name, file) for term in asked for name, file in self._by_first_term.get(term, ()))
        fitting = [(len(name), file) for name, file in named if 2 * len(name) >= len(asked) and {*name} <= {*asked}]
        best = sorted({file for length, file in fitting if length == max(fitting)[0]})
        return [range(self._ends[f - 1] if f else 0, self._ends[f]) for f in best] * (len(best) <= _MOST_TITLED)

    @cached_property
    def _by_first_term(self) -> dict[str, list[tuple[list[str], int]]]:
        names = ((name.split(), file) for file, all_ in enumerate(self._names) if all_ for name in all_.split("|"))
        return grouped(names, lambda each: each[0][0])

    def outdated(self) -> bool:
        return self._revision != revision(self._database)

    def allowed(self, project: str | None, *, history: bool) -> Flags:
        projects = self.rows["project"]
        allowed: Flags = ~self.rows["superseded"] | history
        return allowed & ((projects == 0) | (projects == project_digest(project))) if project else allowed

    def entry(self, position: int) -> range:
        """The positions of all its pieces."""
        start = int(self.entries[position])
        return range(start, int(np.searchsorted(self.entries, start, side="right")))

    def find(self, file: str, line: int) -> int | None:
        """The position of the entry at that line."""
        for source, start, end in zip(self._sources, [0, *self._ends], self._ends, strict=False):
            if source.path.name == Path(file).name and str(source.path.absolute()) == file:
                return next((int(start + at) for at in np.flatnonzero(self.rows["line"][start:end] == line)), None)
        return None

    @cached_property
    def retired(self) -> dict[int, Piece]:
        """The first piece of each superseded entry."""
        return self.pieces(np.flatnonzero(self.rows["superseded"] & (self.rows["piece"] == 0)).tolist())

    def pieces(self, positions: Iterable[int]) -> dict[int, Piece]:
        """By position. Those that another process has removed since this corpus was loaded are absent."""
        listed = list(positions)
        wanted = dict(zip(self.rows["id"][listed].tolist(), listed, strict=True))
        found = self._database.execute(_PIECES, (json.dumps(list(wanted)),))
        return {wanted[id_]: Piece(*fields) for id_, *fields in found}

    def _between(self, first: str, last: str) -> list[Scores]:
        """Common words come again and again, and take the longest to look up."""
        found = self._postings.get((first, last)) or self._positions(first, last)
        if sum(map(len, found)) > _COMMON and len(self._postings) < _REMEMBERED_TERMS:
            self._postings[first, last] = found
        counts = [np.zeros(len(self), dtype=np.float32) for _ in found]
        for count, positions in zip(counts, found, strict=True):
            np.add.at(count, positions, np.float32(1))
        return counts

    def _positions(self, first: str, last: str) -> list[NDArray[np.int32]]:
        listed = self._database.execute(_POSTINGS, (first, last))[0]
        found = (self._by_id.positions(np.fromstring(each or "", dtype=np.int64, sep=",")) for each in listed)
        return [positions[positions >= 0].astype(np.int32) for positions in found]
