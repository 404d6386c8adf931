"""The sentence embedder and the cross-encoders, as their callers see them. The work is done in another process."""

import base64
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from beckmann_agent.models.protocol import Inference, Vectors
from beckmann_agent.models.running.cores import encoder_threads
from beckmann_agent.models.running.wire import Message

Call = Callable[[Message], Any]

_TEXT_LIMIT = 4000  # characters; more than any of these models reads
_THREAD_COST = 600  # characters: about a tenth of a second, the longest that a short call waits behind a long one
_COST_PER_TEXT = 20


class SentenceEmbedder:
    semantic = True

    def __init__(self, name: str, dimensions: int, call: Call) -> None:
        self.name = name
        self._dimensions = dimensions
        self._call = call

    def embed(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        clipped = [_clipped(text) for text in texts]
        vectors = np.empty((len(clipped), self._dimensions), dtype=np.float32)
        for rows, request in _requests(clipped):
            vectors[rows] = np.frombuffer(base64.b64decode(self._call(request)), np.float32).reshape(len(rows), -1)
        return vectors


class CrossEncoder:
    def __init__(self, call: Call) -> None:
        self._call = call

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        query, clipped = _clipped(query), [_clipped(passage) for passage in passages]
        scores: dict[int, float] = {}
        for rows, request in _requests(clipped):
            scores.update(zip(rows, self._call(request | {"query": query}), strict=True))
        return [scores[row] for row in range(len(passages))]


class InferenceModel:
    def __init__(self, call: Call) -> None:
        self._call = call

    def both_ways(self, a: str, b: str) -> tuple[Inference, Inference]:
        forth, back = self.infer([(a, b), (b, a)])
        return forth, back

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        premises, texts = ([_clipped(pair[side]) for pair in pairs] for side in (0, 1))
        return [Inference(*scores) for scores in self._call({"premises": premises, "texts": texts})]


def _clipped(text: str) -> str:
    return text.strip()[:_TEXT_LIMIT].encode(errors="replace").decode()


def _requests(texts: Sequence[str]) -> Iterator[tuple[list[int], Message]]:
    """Each names the texts of the next, so that the worker need not rest while its reply is on the way."""
    for rows, following in pairwise([*_slices(texts), []]):
        yield rows, {"texts": [texts[row] for row in rows], "next": [texts[row] for row in following]}


def _slices(texts: Sequence[str]) -> Iterator[list[int]]:
    """Row numbers, in groups of like length, because a batch is padded to its longest text."""
    rows: list[int] = []
    cost, threads = 0, encoder_threads()
    for row in sorted(range(len(texts)), key=lambda row: len(texts[row])):
        rows.append(row)
        cost += len(texts[row]) + _COST_PER_TEXT
        if cost >= _THREAD_COST * threads and len(rows) % threads == 0:
            yield rows
            rows, cost = [], 0
    if rows:
        yield rows
