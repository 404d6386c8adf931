"""Reciprocal rank fusion: one ranking from several whose scores cannot be compared."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def fuse(
    rankings: Sequence[Iterable[Key]], weights: Sequence[float] | None = None, *, damping: float = 60
) -> dict[Key, float]:
    """Scores by key, best first. Each ranking is best first; a small `damping` favours its very top."""
    scores: dict[Key, float] = {}
    for ranking, weight in zip(rankings, weights or [1.0] * len(rankings), strict=True):
        for rank, key in enumerate(ranking, 1):
            scores[key] = scores.get(key, 0.0) + weight / (damping + rank)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
