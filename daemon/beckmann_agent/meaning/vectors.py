"""Similarity of two short texts."""

from beckmann_agent.models.protocol import Embedder


def similarity(a: str, b: str, embedder: Embedder) -> float:
    first, second = embedder.embed([a, b])
    return float(first @ second)
