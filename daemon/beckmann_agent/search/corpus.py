"""The passages that one search may see, in reading order, as arrays."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beckmann_agent.search.layout import Lookup, Numbers, Scores, unpack
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.search.texts import revision, stored_path
from beckmann_agent.storage.database import Database

_POSTINGS = """SELECT group_concat(doc) FILTER (WHERE col = 'body'), group_concat(doc) FILTER (WHERE col = 'heading'),
    group_concat(doc) FILTER (WHERE col = 'label') FROM postings WHERE term BETWEEN ? AND ?"""
_NEAR_MISS = 0.5
_SHORTEST_PREFIX = 4


class Counts(NamedTuple):
    """How often one term occurs in each passage of a corpus."""

    body: Scores
    heading: Scores
    label: Scores


class Corpus:
    """Passages are known by their position. Other personas' files are simply not in it."""

    def __init__(self, database: Database, sources: Sequence[Source]) -> None:
        self._database = database
        self._revision = revision(database)
        layouts = {row[0]: row[1] for row in database.execute("SELECT path, layout FROM files")}
        found = [(source, blob) for source in sources if (blob := layouts.pop(stored_path(source), None))]
        self._sources = [source for source, _ in found]
        self.rows = unpack(b"".join(blob for _, blob in found))
        self._ends = np.cumsum([len(blob) // self.rows.itemsize for _, blob in found])
        self._by_id = Lookup(self.rows["id"])

    def __len__(self) -> int:
        return len(self.rows)

    def source(self, position: int) -> Source:
        return self._sources[int(np.searchsorted(self._ends, position, side="right"))]

    def counts(self, term: str) -> Counts:
        """A word that no passage has is matched by its beginning, for less: `kube`, `Datenbanken`."""
        found = self._between(term, term)
        if any(field.any() for field in found) or len(term) < _SHORTEST_PREFIX or not term.isalpha():
            return Counts(*found)
        prefix = term[: max(6, len(term) - 2)]
        return Counts(*(np.minimum(field, _NEAR_MISS) for field in self._between(prefix, prefix + "\U0010ffff")))

    def outdated(self) -> bool:
        return self._revision != revision(self._database)

    def passages(self, positions: Sequence[int]) -> dict[int, Passage]:
        """By position. Those that another process has removed since this corpus was loaded are absent."""
        rows = self.rows[list(positions)]
        wanted = dict(zip(rows["id"].tolist(), zip(positions, rows["line"].tolist(), strict=True), strict=True))
        statement = "SELECT passages.rowid, text, context FROM json_each(?) JOIN passages ON passages.rowid = value"
        found = self._database.execute(statement, (json.dumps(list(wanted)),))
        return {wanted[id_][0]: Passage(text, wanted[id_][1], context) for id_, text, context in found}

    def _between(self, first: str, last: str) -> list[Scores]:
        return [self._tally(listed) for listed in self._database.execute(_POSTINGS, (first, last))[0]]

    def _tally(self, listed: str | None) -> Scores:
        if not listed:
            return np.zeros(len(self), dtype=np.float32)
        ids: Numbers = np.fromstring(listed, dtype=np.int64, sep=",")
        positions = self._by_id.positions(ids)
        return np.bincount(positions[positions >= 0], minlength=len(self)).astype(np.float32)
