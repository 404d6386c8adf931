"""How well each node matches a question in meaning, as a whole and word by word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.texts import node_texts, node_words, question_words, subjects
from beckmann_agent.models.protocol import Embedder, Vectors

_UNRELATED = 0.5  # the cosine that words reach without being related
_SHARED_WITH_NODES = 0.5
_COMPARED = 20
_DISTINCT = 0.4
_REPEAT_COST = 0.3


@dataclass(frozen=True)
class Reading:
    """A question, compared with one graph."""

    vector: Vectors
    words: list[str]
    centrality: Vectors  # per word, its cosine with the whole question
    echoes: Vectors  # per word and node, the cosine of the node's most similar word
    similarity: Vectors  # per node

    def word_match(self) -> Vectors:
        """Per node, the share of the question's words that it has in any wording or language."""
        weights = self.centrality**2
        return _products(((self.echoes.T - _UNRELATED) / (1 - _UNRELATED)).clip(0), weights / weights.sum())

    def gaps(self, nodes: Sequence[int] | slice) -> Vectors:
        """Per word, high if it is central to the question and these nodes have nothing like it."""
        gaps: Vectors = self.centrality * (1 - self.echoes[:, nodes].max(axis=1))
        return gaps


class MeaningIndex:
    def __init__(self, graph: Graph, vectors: Mapping[str, Vectors]) -> None:
        texts = [node_texts(node) for node in graph.nodes.values()]
        self._texts = np.array([vectors[text] for own in texts for text in own], dtype=np.float32)
        self._text_starts = np.cumsum([0, *map(len, texts[:-1])])
        words = [node_words(node) for node in graph.nodes.values()]
        vocabulary: dict[str, int] = {}
        self._word_rows = np.array([vocabulary.setdefault(word, len(vocabulary)) for own in words for word in own])
        self._word_starts = np.cumsum([0, *map(len, words[:-1])])
        self._vocabulary = np.array([vectors[word] for word in vocabulary], dtype=np.float32)
        self._subjects = np.array([vectors[subject] for subject in subjects()], dtype=np.float32)

    def read(self, question: str, embedder: Embedder) -> Reading:
        words = question_words(question) or [question]
        vectors = embedder.embed([question, *words])
        cosines = _products(self._texts, vectors[0])
        best_text, summary = np.maximum.reduceat(cosines, self._text_starts), cosines[self._text_starts + 1]
        echoes = [
            np.maximum.reduceat(_products(self._vocabulary, word)[self._word_rows], self._word_starts)
            for word in vectors[1:]
        ]
        centrality = _products(vectors[1:], vectors[0]).clip(0.05)
        return Reading(vectors[0], words, centrality, np.array(echoes), (best_text + summary) / 2)

    def summaries(self, nodes: Sequence[int]) -> Vectors:
        summaries: Vectors = self._texts[self._text_starts[list(nodes)] + 1]
        return summaries

    def diversified(self, scores: Vectors) -> Vectors:
        """Marks a node down for repeating a better one, so that five variants of an idea do not crowd out another."""
        best = np.argsort(-scores, kind="stable")[:_COMPARED]
        summaries = self.summaries(best.tolist())
        likeness = np.tril(np.einsum("ik,jk->ij", summaries, summaries), -1).max(axis=1)
        lowered = scores.copy()
        lowered[best] -= _REPEAT_COST * scores.max() * (likeness - _DISTINCT).clip(0)
        lowered[best] = lowered[best].clip(scores[best[-1]])  # never below a node that was not compared
        return lowered

    def other_subject(self, reading: Reading, nodes: Sequence[int]) -> float:
        """How near the question is to a subject that these nodes are not about."""
        shared = np.max([_products(self._subjects, summary) for summary in self.summaries(nodes)], axis=0)
        return float((_products(self._subjects, reading.vector) - _SHARED_WITH_NODES * shared).max())


def _products(rows: Vectors, vector: Vectors) -> Vectors:
    """einsum stays on one thread; `@` would wake a pool that costs more than the product."""
    products: Vectors = np.einsum("ij,j->i", rows, vector)
    return products
