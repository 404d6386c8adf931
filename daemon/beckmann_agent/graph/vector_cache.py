"""Embeddings of a graph's texts on disk, keyed by text, so that a changed graph embeds only what is new."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from loguru import logger

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.storage.files import write_atomic

_KEPT_FROM_OTHER_GRAPHS = 12_000


class VectorCache:
    def __init__(self, cache_dir: Path, embedder: Embedder) -> None:
        self._embedder = embedder
        self._file = cache_dir / "graph-vectors" / f"v1-{_key(embedder.name):016x}.npz"

    def missing(self, texts: Sequence[str]) -> int:
        return len(set(map(_key, texts)) - self._read().keys())

    def vectors(self, texts: Sequence[str]) -> dict[str, Vectors]:
        stored = self._read()
        new = [text for text in dict.fromkeys(texts) if _key(text) not in stored]
        if new:
            stored.update(zip(map(_key, new), self._embedder.embed(new).astype(np.float16), strict=True))
            wanted = {key: stored[key] for key in map(_key, texts)}
            others = [(key, vector) for key, vector in stored.items() if key not in wanted]
            self._write(wanted | dict(others[:_KEPT_FROM_OTHER_GRAPHS]))
        return {text: stored[_key(text)] for text in texts}

    def _read(self) -> dict[int, Vectors]:
        try:
            with self._file.open("rb") as file, np.load(file) as archive:
                return dict(zip(archive["keys"].tolist(), archive["vectors"], strict=True))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return {}

    def _write(self, vectors: dict[int, Vectors]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, keys=np.array(list(vectors), dtype=np.uint64), vectors=np.array(list(vectors.values())))
        try:
            write_atomic(self._file, buffer.getvalue())
        except OSError as error:
            logger.warning("The graph's embeddings could not be cached: {}", error)


def _key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())
