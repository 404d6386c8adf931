"""How well each node matches a question word for word."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from beckmann_agent.graph.model import Graph
from beckmann_agent.language.words import terms
from beckmann_agent.models.protocol import Vectors

_LABEL_REPEATS = 3
_SATURATION = 1.2  # BM25's k1 and b
_LENGTH_PENALTY = 0.6
_RAREST_SHARE = 0.002
_SMALL_GRAPH = 200  # in a smaller one, a word that few nodes have would still seem common


class WordIndex:
    """BM25 over a node's id, type, description and notes."""

    def __init__(self, graph: Graph) -> None:
        self._size = len(graph.nodes)
        self._labels = [frozenset(terms(node.label)) for node in graph.nodes.values()]
        documents = [
            Counter([*label] * _LABEL_REPEATS + terms(f"{node.type} {node.description}") + terms(node.notes))
            for node, label in zip(graph.nodes.values(), self._labels, strict=True)
        ]
        usual_length = sum(document.total() for document in documents) / self._size or 1
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for number, document in enumerate(documents):
            norm = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * document.total() / usual_length)
            for term, count in document.items():
                self._postings[term][number] = count / (count + norm)

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def _rarity(self, term: str) -> float:
        """From near 0 for a term that every node has to 1 for one that none has, at any size of graph."""
        share = len(self._postings.get(term, ())) / max(self._size, _SMALL_GRAPH)
        return math.log(min(0.9, max(share, _RAREST_SHARE))) / math.log(_RAREST_SHARE)

    def match(self, query: Sequence[str]) -> Vectors:
        """Per node, the share of the query that it has, from 0 to 1, with rare terms counting more."""
        scores = np.zeros(self._size, dtype=np.float32)
        weights = {term: self._rarity(term) for term in query}
        for term, weight in weights.items():
            if found := self._postings.get(term):
                scores[list(found)] += weight * np.fromiter(found.values(), dtype=np.float32)
        return scores / np.float32(sum(weights.values()) or 1)

    def naming(self, query: Sequence[str]) -> Vectors:
        """Per node, how nearly its id is what the query says: the share of each that is in the other, multiplied."""
        scores = np.zeros(self._size, dtype=np.float32)
        asked = frozenset(query)
        asked_weight = self._weight(asked)
        for number, label in enumerate(self._labels):
            if shared := label & asked:
                scores[number] = self._weight(shared) ** 2 / (self._weight(label) * asked_weight)
        return scores

    def _weight(self, words: frozenset[str]) -> float:
        return sum(map(self._rarity, words))
