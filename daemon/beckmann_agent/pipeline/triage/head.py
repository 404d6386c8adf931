"""The trained classifier, and its file format.

A category's score is a sum of weights for the question's words, and of votes from the examples whose vectors lie near
the question's. The votes can tell "What is time?" from "What is tofu?" where one plane through the vectors cannot.
"""

import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RECIPE = 2  # raise it when the features, the training or the file format change, so that cached heads are rebuilt
SHARPNESS = 1.5  # how fast an example's vote fades with distance
LEVELS = 127  # the examples' places are stored as bytes


@dataclass(frozen=True)
class Space:
    """The main axes of the examples' vectors."""

    centre: Floats
    axes: Floats

    def place(self, vectors: Floats) -> Floats:
        rows = (vectors - self.centre) @ self.axes
        unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
        return unit


@dataclass(frozen=True)
class Head:
    """The weights, votes and bias have a column per category."""

    embedder: str  # empty for the head that reads words alone
    trained_on: str
    vocabulary: Mapping[str, int]
    word_weights: Floats
    bias: Floats
    space: Space
    places: Floats
    votes: Floats

    def scores(self, features: Collection[str], vector: Floats | None) -> Floats:
        rows = sorted(self.vocabulary[feature] for feature in features if feature in self.vocabulary)
        scores: Floats = self.bias + self.word_weights[rows].sum(axis=0) * word_scale(len(features))
        return scores if vector is None else scores + nearness(self.space.place(vector), self.places) @ self.votes

    def to_bytes(self) -> bytes:
        names = "\n".join([self.embedder, self.trained_on, *self.vocabulary]).encode(errors="replace")
        file = io.BytesIO()
        np.savez_compressed(
            file,
            names=np.frombuffer(names, dtype=np.uint8),
            words=self.word_weights.astype(np.float16),
            bias=self.bias,
            centre=self.space.centre,
            axes=self.space.axes.astype(np.float16),
            places=np.rint(self.places * LEVELS).astype(np.int8),
            votes=self.votes,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Head":
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            embedder, trained_on, *words = stored["names"].tobytes().decode().split("\n")
            part = {name: stored[name].astype(np.float32) for name in stored.files if name != "names"}
        vocabulary = {word: row for row, word in enumerate(words)}
        space, places = Space(part["centre"], part["axes"]), part["places"] / LEVELS
        return cls(embedder, trained_on, vocabulary, part["words"], part["bias"], space, places, part["votes"])


def word_scale(count: int) -> float:
    """Keeps a long question from outweighing a short one."""
    return float(max(count, 1) ** -0.5)


def nearness(places: Floats, others: Floats) -> Floats:
    near: Floats = np.exp(SHARPNESS * (places @ others.T - 1))
    return near


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return shares
