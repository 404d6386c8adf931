"""Which of a question's words each node has, in any wording or language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from beckmann_agent.graph.finding.meaning_index import products, rows
from beckmann_agent.graph.finding.texts import node_words, question_words
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.protocol import Embedder, Vectors

_UNRELATED = 0.5  # the cosine that words reach without being related


@dataclass(frozen=True)
class Reading:
    """A question's words, compared with one graph's."""

    vector: Vectors  # of the whole question
    words: list[str]
    centrality: Vectors  # per word, its cosine with the whole question
    echoes: Vectors  # per word and node, the cosine of the node's most similar word

    def word_match(self) -> Vectors:
        """Per node, the share of the question's words that it has."""
        weights = self.centrality**2
        return products(((self.echoes.T - _UNRELATED) / (1 - _UNRELATED)).clip(0), weights / weights.sum())

    def gaps(self, nodes: Sequence[int] | slice) -> Vectors:
        """Per word, high if it is central to the question and these nodes have nothing like it."""
        gaps: Vectors = self.centrality * (1 - self.echoes[:, nodes].max(axis=1))
        return gaps


class LikeWords:
    def __init__(self, graph: Graph, vectors: Mapping[str, Vectors]) -> None:
        words = [node_words(node) for node in graph.nodes.values()]
        vocabulary: dict[str, int] = {}
        self._rows = np.array([vocabulary.setdefault(word, len(vocabulary)) for own in words for word in own])
        self._starts = np.cumsum([0, *map(len, words[:-1])])
        self._vocabulary = rows(vectors, list(vocabulary))

    def read(self, question: str, embedder: Embedder) -> Reading:
        words = question_words(question) or [question]
        vectors = embedder.embed([question, *words])
        echoes = [
            np.maximum.reduceat(products(self._vocabulary, word)[self._rows], self._starts) for word in vectors[1:]
        ]
        return Reading(vectors[0], words, products(vectors[1:], vectors[0]).clip(0.05), np.array(echoes))
