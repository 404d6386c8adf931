"""An embedder that remembers: one text is compared with many, and a new process should not embed it all again."""

import hashlib
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from loguru import logger

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.storage.database import Database

_MIGRATIONS = ("CREATE TABLE vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)",)
_IN_MEMORY = 2048
_IN_FILE = 20_000  # beside those of the call that writes
_KEYS_PER_QUERY = 900


def vector_file(path: Path) -> Database:
    """Several models may share one. It holds no text, and its owner closes it."""
    return Database(path, _MIGRATIONS)


def forget_vectors(file: Database) -> None:
    """Empty the file, for every model, without needing any of them."""
    if file.path.exists():
        file.execute("DELETE FROM vectors")
        file.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class RememberingEmbedder:
    """Keeps recent vectors in memory, and all in `file`, by a hash of the model's name and the text."""

    def __init__(self, embedder: Embedder, file: Database | None = None) -> None:
        self.name, self.semantic = embedder.name, embedder.semantic
        self._embedder = embedder
        self._file = file if embedder.semantic else None  # matching words is quicker than a look-up
        self._recent: dict[bytes, bytes] = {}
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        if not texts:
            return self._embedder.embed(texts)
        keys = [self._key(text) for text in texts]
        with self._lock:
            known = {key: self._recent[key] for key in keys if key in self._recent}
        known.update(self._stored("key, vector", [key for key in keys if key not in known]))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            rows = self._embedder.embed(list(new.values())).astype(np.float32)
            known |= (fresh := {key: row.tobytes() for key, row in zip(new, rows, strict=True)})
            self._store(fresh, len(known))
        if len(known) <= _IN_MEMORY:  # a whole graph or folder would only push out the questions
            self._keep(known)
        return np.frombuffer(bytearray().join(known[key] for key in keys), np.float32).reshape(len(keys), -1)

    def missing(self, texts: Sequence[str]) -> int:
        """How many of these the model would have to embed."""
        keys = [key for key in set(map(self._key, texts)) if key not in self._recent]
        return len(keys) - len(self._stored("key", keys))

    def forget(self) -> None:
        with self._lock:
            self._recent.clear()
        if self._file:
            forget_vectors(self._file)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self.name}\0{text}".encode(errors="replace")).digest()

    def _stored(self, columns: str, keys: list[bytes]) -> list[Any]:
        if not self._file:
            return []
        rows = []
        try:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(some))
                rows += self._file.execute(f"SELECT {columns} FROM vectors WHERE key IN ({marks})", some)
        except (OSError, sqlite3.Error) as error:
            logger.warning("The vectors in {} cannot be read, and are made again: {}", self._file.path, error)
        return rows

    def _keep(self, vectors: dict[bytes, bytes]) -> None:
        with self._lock:
            for key, vector in vectors.items():
                self._recent.pop(key, None)  # so that it moves to the end
                self._recent[key] = vector
            while len(self._recent) > _IN_MEMORY:
                del self._recent[next(iter(self._recent))]

    def _store(self, vectors: dict[bytes, bytes], in_use: int) -> None:
        if not self._file:
            return
        try:
            with self._file.transaction() as connection:
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
                oldest = "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?"
                connection.execute(oldest, [_IN_FILE + in_use])
        except (OSError, sqlite3.Error) as error:
            logger.warning("The vectors could not be kept in {}: {}", self._file.path, error)
