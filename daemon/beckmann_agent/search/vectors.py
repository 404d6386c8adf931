"""Embeddings of passages: stored once per text and model, and mirrored in memory."""

import os
import threading
from collections.abc import Callable

import numpy as np
from loguru import logger

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.search.corpus import Corpus
from beckmann_agent.search.layout import NO_VECTOR, Lookup, Numbers
from beckmann_agent.search.texts import all_rows
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.locks import lock_descriptor

_BATCH = 128
_SPARE = 1000  # unused vectors that are kept, for an undo or a file that is missing in mid-save


class VectorStore:
    def __init__(self, database: Database, *, background: bool) -> None:
        self._database = database
        self._log_level = "INFO" if background else "WARNING"  # a command shows only warnings, and its user is waiting
        self._mirroring = threading.Lock()
        self._mapped: tuple[Corpus, Numbers] | None = None
        self._start_mirror("", 0)

    def of(self, corpus: Corpus, model: str) -> tuple[Vectors, Numbers]:
        """A matrix, and each passage's row in it: -1 where it is not embedded yet."""
        with self._mirroring:
            self._catch_up(model)
            if self._mapped is None or self._mapped[0] is not corpus:
                self._mapped = corpus, Lookup(self._digests).positions(corpus.rows["digest"])
            return self._matrix[: len(self._digests)], self._mapped[1]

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
            for start in range(0, len(ordered), _BATCH):
                if not stopped():
                    self._embed(corpus, ordered[start : start + _BATCH], embedder)
        finally:
            os.close(descriptor)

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
        positions = np.flatnonzero((self.of(corpus, embedder.name)[1] < 0) & (corpus.rows["digest"] != NO_VECTOR))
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

    def _start_mirror(self, model: str, epoch: int) -> None:
        self._mirrored = (model, epoch)
        self._last_id = 0
        self._digests: Numbers = np.empty(0, dtype=np.int64)
        self._matrix: Vectors = np.empty((0, 0), dtype=np.float32)
        self._mapped = None

    def _catch_up(self, model: str) -> None:
        epoch = self._database.execute("SELECT epoch FROM state")[0][0]
        if self._mirrored != (model, epoch):
            self._start_mirror(model, epoch)
        statement = "SELECT id, digest, vector FROM vectors WHERE id > ? AND +model = ? ORDER BY id LIMIT 1000"
        while rows := self._database.execute(statement, (self._last_id, model)):
            added = np.frombuffer(b"".join(row[2] for row in rows), dtype="<f2").reshape(len(rows), -1)
            used, needed = len(self._digests), len(self._digests) + len(rows)
            if needed > len(self._matrix):
                larger = np.empty((2 * needed, added.shape[1]), dtype=np.float32)  # unused pages take no memory
                if used:
                    larger[:used] = self._matrix[:used]
                self._matrix = larger
            self._matrix[used:needed] = added
            self._digests = np.append(self._digests, [row[1] for row in rows])
            self._last_id, self._mapped = rows[-1][0], None
