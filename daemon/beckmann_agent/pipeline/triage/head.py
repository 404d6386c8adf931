"""A linear classifier over a sentence's vector and its words, and its file format."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
RECIPE = 1  # raise it when the features, the training or the file format change, so that cached heads are rebuilt


@dataclass(frozen=True)
class Head:
    """Every matrix has a column per category."""

    embedder: str  # empty for the head that reads words alone
    trained_on: str
    vocabulary: Mapping[str, int]
    word_weights: Floats
    vector_weights: Floats
    bias: Floats

    def probabilities(self, features: Iterable[str], vector: Floats | None) -> Floats:
        found = list(features)
        rows = sorted(self.vocabulary[feature] for feature in found if feature in self.vocabulary)
        scores = self.bias + self.word_weights[rows].sum(axis=0) * word_scale(len(found))
        return softmax(scores if vector is None else scores + vector @ self.vector_weights)

    def to_bytes(self) -> bytes:
        names = "\n".join([self.embedder, self.trained_on, *self.vocabulary]).encode()
        file = io.BytesIO()
        np.savez_compressed(
            file,
            names=np.frombuffer(names, dtype=np.uint8),
            words=self.word_weights.astype(np.float16),
            vector=self.vector_weights,
            bias=self.bias,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Head":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            embedder, trained_on, *words = stored["names"].tobytes().decode().split("\n")
            vocabulary = {word: row for row, word in enumerate(words)}
            weights = stored["words"].astype(np.float32)
            return cls(embedder, trained_on, vocabulary, weights, stored["vector"], stored["bias"])


def word_scale(count: int) -> float:
    """Keeps a long question from outweighing a short one."""
    return float(max(count, 1) ** -0.5)


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares
