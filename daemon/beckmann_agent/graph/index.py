"""One graph, made ready for questions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beckmann_agent.graph.matching import MeaningIndex, WordIndex, graph_texts
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.tracing import Network
from beckmann_agent.graph.vector_cache import VectorCache
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.search.words import terms


@dataclass(frozen=True)
class Match:
    ranking: list[tuple[str, float]]
    covered: bool
    missing_concepts: list[str]


class GraphIndex:
    def __init__(self, graph: Graph, embedder: Embedder, cache_dir: Path) -> None:
        self.network = Network(graph)
        self._ids = list(graph.nodes)
        self._words = WordIndex(graph)
        self._meaning = None
        if embedder.semantic:
            self._meaning = MeaningIndex(graph, VectorCache(cache_dir, embedder).vectors(graph_texts(graph)))

    def match(self, question: str, embedder: Embedder, category: str = "none", limit: int = 12) -> Match:
        scores = self._words.match(terms(question))
        if self._meaning:
            scores = 0.35 * scores + 0.65 * self._meaning.similarity(embedder.embed([question])[0])
        ranking = [(self._ids[n], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:limit]]
        return Match(ranking, ranking[0][1] > (0.4 if self._meaning else 0.22), [])
