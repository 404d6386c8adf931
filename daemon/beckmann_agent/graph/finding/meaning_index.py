"""How well each node matches a question in meaning: as a whole, and word by word in any wording or language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from beckmann_agent.graph.finding.texts import dead_ends, graph_sentences, node_words, question_words, subjects, summary
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.protocol import Embedder, Vectors

_SAME_IDEA = 0.5  # the cosine from which a node can stand for one of the method's ideas
_NODES_PER_IDEA = 2
_LENT = 0.95  # a lent phrasing counts a little less than a node's own text
_OWN_SUBJECT = 0.65  # the cosine from which a general subject is one of the graph's own
_COMPARED = 20
_DISTINCT = 0.4
_REPEAT_COST = 0.3
_UNRELATED = 0.5  # the cosine that words reach without being related


class MeaningIndex:
    def __init__(self, graph: Graph, embedder: Embedder) -> None:
        texts = graph_sentences(graph)
        vectors = dict(zip(texts, embedder.embed(texts), strict=True))

        def rows(texts: Iterable[str]) -> Vectors:
            return np.array([vectors[text] for text in texts])

        self._labels = rows(node.label for node in graph.nodes.values())
        self._summaries = rows(map(summary, graph.nodes.values()))
        general = rows(subjects())
        self._subjects = general[[_products(self._summaries, subject).max() < _OWN_SUBJECT for subject in general]]
        self._dead_ends = [(self._standing_for(vectors[idea]), rows(said)) for idea, said in dead_ends().items()]

    @property
    def lent_to(self) -> set[int]:
        """The nodes that state one of the method's ideas."""
        return {node for nodes, _ in self._dead_ends for node in nodes}

    def similarity(self, question: Vectors) -> Vectors:
        """Per node, the cosine of its summary, raised by a name that fits better."""
        described = _products(self._summaries, question)
        return (described + np.maximum(described, _products(self._labels, question))) / np.float32(2)

    def in_other_words(self, question: Vectors) -> Vectors:
        """Per node, the cosine of the best everyday phrasing of the idea that it states."""
        similarity = np.zeros(len(self._labels), dtype=np.float32)
        for nodes, phrasings in self._dead_ends:
            lent = _LENT * _products(phrasings, question).max()
            for node, share in nodes.items():
                similarity[node] = max(similarity[node], share * lent)
        return similarity

    def diversified(self, scores: Vectors) -> Vectors:
        """Marks a node down for repeating a better one, so that five variants of an idea do not crowd out another."""
        best = best_first(scores)[:_COMPARED]
        summaries = self._summaries[best]
        likeness = np.tril(np.einsum("ik,jk->ij", summaries, summaries), -1).max(axis=1)
        lowered = scores.copy()
        lowered[best] -= _REPEAT_COST * scores.max() * (likeness - _DISTINCT).clip(0)
        lowered[best] = lowered[best].clip(scores[best[-1]])  # never below a node that was not compared
        return lowered

    def other_subject(self, question: Vectors) -> float:
        """How near the question is to a general subject that the graph does not have."""
        return float(_products(self._subjects, question).max(initial=0))

    def _standing_for(self, idea: Vectors) -> dict[int, float]:
        """The nodes that state an idea, each with how well it does so beside the best."""
        fit = (2 * _products(self._summaries, idea) + _products(self._labels, idea)) / 3
        best = best_first(fit)[:_NODES_PER_IDEA]
        return {node: float(fit[node] / fit.max()) for node in best if fit[node] >= _SAME_IDEA}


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
        return _products(((self.echoes.T - _UNRELATED) / (1 - _UNRELATED)).clip(0), weights / weights.sum())

    def gaps(self, nodes: Sequence[int] | slice) -> Vectors:
        """Per word, high if it is central to the question and these nodes have nothing like it."""
        gaps: Vectors = self.centrality * (1 - self.echoes[:, nodes].max(axis=1))
        return gaps


class LikeWords:
    def __init__(self, graph: Graph, embedder: Embedder) -> None:
        words = [node_words(node) for node in graph.nodes.values()]
        vocabulary: dict[str, int] = {}
        self._rows = np.array([vocabulary.setdefault(word, len(vocabulary)) for own in words for word in own])
        self._starts = np.cumsum([0, *map(len, words[:-1])])
        self._vocabulary = embedder.embed(list(vocabulary))

    def read(self, question: str, embedder: Embedder) -> Reading:
        words = question_words(question) or [question]
        vectors = embedder.embed([question, *words])
        echoes = [
            np.maximum.reduceat(_products(self._vocabulary, word)[self._rows], self._starts) for word in vectors[1:]
        ]
        return Reading(vectors[0], words, _products(vectors[1:], vectors[0]).clip(0.05), np.array(echoes))


def best_first(scores: Vectors) -> list[int]:
    return list(np.argsort(-scores, kind="stable").tolist())


def _products(matrix: Vectors, vector: Vectors) -> Vectors:
    """einsum stays on one thread; `@` would wake a pool that costs more than the product."""
    result: Vectors = np.einsum("ij,j->i", matrix, vector)
    return result
