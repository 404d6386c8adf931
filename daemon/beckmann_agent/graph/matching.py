"""How well each node matches a text, by meaning and by words."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.models.protocol import Vectors
from beckmann_agent.search.words import terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_PASSAGE_CHARACTERS = 260
_MAX_PASSAGES = 6
_LABEL_REPEATS = 3
_SATURATION = 1.2  # BM25's k1 and b
_LENGTH_PENALTY = 0.6


def node_texts(node: Node) -> list[str]:
    """What is embedded: the name alone, then the description in short passages under that name."""
    passages = [""]
    for sentence in filter(None, _SENTENCE_END.split(node.description)):
        if passages[-1] and len(passages[-1]) + len(sentence) > _PASSAGE_CHARACTERS:
            passages.append("")
        passages[-1] += " " + sentence
    return [node.label, *(f"{node.label}:{passage or ' ' + node.type}" for passage in passages[:_MAX_PASSAGES])]


def graph_texts(graph: Graph) -> list[str]:
    return [text for node in graph.nodes.values() for text in node_texts(node)]


class MeaningIndex:
    """`vectors` are those of `graph_texts`."""

    def __init__(self, graph: Graph, vectors: Vectors) -> None:
        counts = [len(node_texts(node)) for node in graph.nodes.values()]
        self._starts = np.cumsum([0, *counts[:-1]])
        self._vectors = vectors
        whole = np.add.reduceat(vectors, self._starts)
        self._whole = whole / np.linalg.norm(whole, axis=1, keepdims=True).clip(1e-9)

    def similarity(self, query: Vectors) -> Vectors:
        """Per node, the mean of its best text's cosine and that of all its texts together."""
        # einsum stays on one thread; BLAS would wake a pool that costs more than the product.
        best = np.maximum.reduceat(np.einsum("ij,j->i", self._vectors, query), self._starts)
        similarity: Vectors = (best + np.einsum("ij,j->i", self._whole, query)) / 2
        return similarity


class WordIndex:
    """BM25 over a node's id, type, description and notes."""

    def __init__(self, graph: Graph) -> None:
        self._size = len(graph.nodes)
        self.label_terms = [frozenset(terms(node.label)) for node in graph.nodes.values()]
        documents = [
            Counter([*label] * _LABEL_REPEATS + terms(f"{node.type} {node.description}") + terms(node.notes))
            for node, label in zip(graph.nodes.values(), self.label_terms, strict=True)
        ]
        usual_length = sum(document.total() for document in documents) / self._size or 1
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for number, document in enumerate(documents):
            norm = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * document.total() / usual_length)
            for term, count in document.items():
                self._postings[term][number] = count / (count + norm)

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        """From near 0 for a term that every node has to 1 for one that none has, at any size of graph."""
        share = len(self._postings.get(term, ())) / self._size
        return math.log(max(share, 0.002) * 0.9) / math.log(0.002 * 0.9)

    def match(self, query: Sequence[str]) -> Vectors:
        """Per node, the share of the query that it has, from 0 to 1, with rare terms counting more."""
        scores = np.zeros(self._size, dtype=np.float32)
        weights = {term: self.rarity(term) for term in query}
        for term, weight in weights.items():
            if found := self._postings.get(term):
                scores[list(found)] += weight * np.fromiter(found.values(), dtype=np.float32)
        return scores / np.float32(sum(weights.values()) or 1)
