"""An embedder that remembers, so that a new process need not embed every earlier question again."""

import hashlib
from collections.abc import Sequence

import numpy as np

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.storage.database import Database

MIGRATIONS = ["CREATE TABLE vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"]


class RememberingEmbedder:
    def __init__(self, embedder: Embedder, database: Database) -> None:
        self._embedder = embedder
        self._database = database
        self.name = embedder.name
        self.semantic = embedder.semantic

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts or not self.semantic:  # matching words is quicker than a look-up
            return self._embedder.embed(texts)
        rows = {text: self._stored(text) for text in texts}
        if missing := [text for text, row in rows.items() if not row]:
            fresh = zip(missing, self._embedder.embed(missing).astype(np.float32), strict=True)
            rows |= {text: vector.tobytes() for text, vector in fresh}
            with self._database.transaction() as connection:
                values = [(self._key(text), rows[text]) for text in missing]
                connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", values)
        return np.stack([np.frombuffer(rows[text], np.float32) for text in texts])

    def _stored(self, text: str) -> bytes:
        rows = self._database.execute("SELECT vector FROM vectors WHERE key = ?", [self._key(text)])
        return bytes(rows[0][0]) if rows else b""

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self.name}\0{text}".encode(errors="replace")).digest()
