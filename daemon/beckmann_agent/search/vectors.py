"""Embeddings of passages, stored once per text and model. Memory holds them whole while few, and else their signs."""

import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from loguru import logger
from numpy.typing import NDArray

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.search.corpus import Corpus
from beckmann_agent.search.layout import NO_VECTOR, Lookup, Numbers, Scores
from beckmann_agent.search.texts import all_rows
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.locks import lock_descriptor

_BATCH = 128
_SPARE = 1000  # unused vectors that are kept, for an undo or a file that is missing in mid-save
_ALL_COMPARED, _SHORT_LIST = 12_000, 1000
_REPORTED_EVERY = 10.0  # seconds


@dataclass(frozen=True)
class Mirror:
    """The vectors of one corpus."""

    whole: NDArray[np.float32] | None
    signs: NDArray[np.uint64]  # a row for each 64 dimensions
    stored: Callable[[Numbers], Vectors]  # reads these rows from the database
    rows: Numbers  # each passage's; -1 where it is not embedded yet

    def cosines(self, query: Vectors, positions: Sequence[int] | Numbers) -> Scores:
        """NaN where there is no vector."""
        rows = self.rows[positions]
        found = np.full(len(rows), np.nan, dtype=np.float32)
        if len(known := rows[rows >= 0]):
            found[rows >= 0] = _products(self.stored(known) if self.whole is None else self.whole[known], query)
        return found

    def similarity(self, query: Vectors) -> Scores:
        """Of every passage. In a large index it is 0 for all but those whose signs agree best with the query's."""
        if self.whole is not None:
            return np.where(self.rows >= 0, _products(self.whole, query)[self.rows], np.float32(np.nan))
        unlike = np.zeros(self.signs.shape[1], dtype=np.uint16)
        for bits, asked in zip(self.signs, _signs(query[None]), strict=True):
            unlike += np.bitwise_count(bits ^ asked)
        near = np.argsort(np.where(self.rows >= 0, unlike[self.rows], np.uint16(9999)), kind="stable")[:_SHORT_LIST]
        found = np.zeros(len(self.rows), dtype=np.float32)
        found[near] = self.cosines(query, near)
        return found


def _products(vectors: Vectors, query: Vectors) -> Scores:
    # Not `@`: BLAS threads would go on spinning, on the cores that the reranker needs next.
    return np.asarray(np.einsum("ij,j->i", vectors, query), dtype=np.float32)


def _decoded(blobs: Sequence[bytes]) -> Vectors:
    return np.frombuffer(b"".join(blobs), dtype="<f2").reshape(len(blobs), -1).astype(np.float32)


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T)


class VectorStore:
    def __init__(self, database: Database, *, background: bool) -> None:
        self._database = database
        self._log_level = "INFO" if background else "WARNING"  # a command shows only warnings, and its user is waiting
        self._mirroring = threading.Lock()
        self._mapped: tuple[Corpus, Numbers] | None = None
        self._start_mirror("", 0)

    def of(self, corpus: Corpus, model: str) -> Mirror:
        with self._mirroring:
            self._catch_up(model)
            if self._mapped is None or self._mapped[0] is not corpus:
                self._mapped = corpus, Lookup(self._digests).positions(corpus.rows["digest"])
            whole = None if self._whole is None else self._whole[: len(self._ids)]
            return Mirror(whole, self._signs, partial(self._stored, self._ids, self._width), self._mapped[1])

    def fill(self, corpus: Corpus, embedder: Embedder, stopped: Callable[[], bool], most: int | None = None) -> None:
        """Embed what lacks a vector. Gives way if more than `most` do, or if another thread or process is at it."""
        if not 0 < len(self._lacking(corpus, embedder)) <= (most or len(corpus)):
            return
        try:
            descriptor = lock_descriptor(self._database.path.with_name("embedding.lock"), wait=False)
        except BlockingIOError:
            return
        try:
            lacking = self._lacking(corpus, embedder)
            if len(lacking) > 2 * _BATCH:
                logger.log(self._log_level, "Embedding {} new entries, once. This can take minutes.", len(lacking))
            # Texts of like length share a batch, which wastes least on padding.
            ordered = lacking[np.argsort(corpus.rows["length"][lacking], kind="stable")].tolist()
            reported = time.monotonic()
            for start in range(0, len(ordered), _BATCH):
                if time.monotonic() - reported > _REPORTED_EVERY:
                    reported = time.monotonic()
                    logger.log(self._log_level, "Indexing your notes: {:,} of {:,} embedded", start, len(ordered))
                if stopped():
                    break
                self._embed(corpus, ordered[start : start + _BATCH], embedder)
        finally:
            os.close(descriptor)

    def lacking(self, corpus: Corpus, embedder: Embedder) -> int:
        return len(self._lacking(corpus, embedder))

    def crowded(self, passages: int) -> bool:
        return bool(self._database.execute("SELECT count(*) FROM vectors")[0][0] > passages + _SPARE)

    def prune(self) -> None:
        """Drop the vectors of texts that no file has any more."""
        with self._database.transaction() as connection:
            used = set(all_rows(self._database)["digest"].tolist())
            unused = [(row[0],) for row in connection.execute("SELECT id, digest FROM vectors") if row[1] not in used]
            if unused:
                connection.executemany("DELETE FROM vectors WHERE id = ?", unused)
                connection.execute("UPDATE state SET epoch = random()")

    def _lacking(self, corpus: Corpus, embedder: Embedder) -> Numbers:
        positions = np.flatnonzero((self.of(corpus, embedder.name).rows < 0) & (corpus.rows["digest"] != NO_VECTOR))
        return positions[np.unique(corpus.rows["digest"][positions], return_index=True)[1]]

    def _embed(self, corpus: Corpus, positions: list[int], embedder: Embedder) -> None:
        passages = corpus.pieces(positions)
        if not passages:
            return
        vectors = embedder.embed([passage.text for passage in passages.values()]).astype("<f2")
        with self._database.transaction() as connection:
            # A text that was forgotten while the model ran must not come back as a vector.
            remaining = corpus.pieces(positions)
            rows = [
                (embedder.name, int(corpus.rows["digest"][position]), vector.tobytes())
                for position, vector in zip(passages, vectors, strict=True)
                if position in remaining
            ]
            connection.executemany("INSERT OR IGNORE INTO vectors (model, digest, vector) VALUES (?, ?, ?)", rows)

    def _stored(self, ids: Numbers, width: int, rows: Numbers) -> Vectors:
        """Zeros for one that another process has pruned since."""
        statement = "SELECT coalesce(vector, zeroblob(?)) FROM json_each(?) LEFT JOIN vectors ON vectors.id = value"
        found = self._database.execute(statement, (2 * width, json.dumps(ids[rows].tolist())))
        return _decoded([row[0] for row in found])

    def _start_mirror(self, model: str, epoch: int) -> None:
        self._mirrored, self._width = (model, epoch), 0
        self._ids: Numbers = np.empty(0, dtype=np.int64)
        self._digests: Numbers = np.empty(0, dtype=np.int64)
        self._whole: Vectors | None = None
        self._signs = np.empty((0, 0), dtype=np.uint64)
        self._mapped = None

    def _catch_up(self, model: str) -> None:
        epoch = self._database.execute("SELECT epoch FROM state")[0][0]
        if self._mirrored != (model, epoch):
            self._start_mirror(model, epoch)
        statement = "SELECT id, digest, vector FROM vectors WHERE id > ? AND +model = ? ORDER BY id LIMIT 1000"
        while rows := self._database.execute(statement, (int(self._ids[-1]) if len(self._ids) else 0, model)):
            self._mirror(_decoded([row[2] for row in rows]))
            self._ids = np.append(self._ids, [row[0] for row in rows])
            self._digests, self._mapped = np.append(self._digests, [row[1] for row in rows]), None

    def _mirror(self, added: Vectors) -> None:
        used, self._width = len(self._ids), added.shape[1]
        self._signs = np.hstack([self._signs, _signs(added)]) if used else _signs(added)
        if not used:
            self._whole = np.empty((_ALL_COMPARED, self._width), dtype=np.float32)  # unused pages take no memory
        if self._whole is None or used + len(added) > _ALL_COMPARED:
            self._whole = None
        else:
            self._whole[used : used + len(added)] = added
