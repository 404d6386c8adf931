"""How well each node matches a question in meaning."""

from collections.abc import Mapping, Sequence

import numpy as np

from beckmann_agent.graph.finding.texts import dead_ends, subjects, summary
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.protocol import Vectors

_SAME_IDEA = 0.5  # the cosine from which a node can stand for one of the method's ideas
_NODES_PER_IDEA = 2
_LENT = 0.95  # a lent phrasing counts a little less than a node's own text
_OWN_SUBJECT = 0.65  # the cosine from which a general subject is one of the graph's own
_COMPARED = 20
_DISTINCT = 0.4
_REPEAT_COST = 0.3


class MeaningIndex:
    def __init__(self, graph: Graph, vectors: Mapping[str, Vectors]) -> None:
        self._labels = rows(vectors, [node.label for node in graph.nodes.values()])
        self._summaries = rows(vectors, [summary(node) for node in graph.nodes.values()])
        general = rows(vectors, subjects())
        self._subjects = general[[products(self._summaries, subject).max() < _OWN_SUBJECT for subject in general]]
        self._dead_ends = [
            (self._standing_for(idea), rows(vectors, phrasings))
            for idea, phrasings in zip(rows(vectors, list(dead_ends())), dead_ends().values(), strict=True)
        ]

    def similarity(self, question: Vectors) -> Vectors:
        """Per node, the cosine of its summary, raised by a name or an everyday phrasing that fits better."""
        described = products(self._summaries, question)
        similarity: Vectors = (described + np.maximum(described, products(self._labels, question))) / np.float32(2)
        for nodes, phrasings in self._dead_ends:
            lent = _LENT * products(phrasings, question).max()
            for node, share in nodes.items():
                similarity[node] = max(similarity[node], share * lent)
        return similarity

    def diversified(self, scores: Vectors) -> Vectors:
        """Marks a node down for repeating a better one, so that five variants of an idea do not crowd out another."""
        best = np.argsort(-scores, kind="stable")[:_COMPARED]
        summaries = self._summaries[best]
        likeness = np.tril(np.einsum("ik,jk->ij", summaries, summaries), -1).max(axis=1)
        lowered = scores.copy()
        lowered[best] -= _REPEAT_COST * scores.max() * (likeness - _DISTINCT).clip(0)
        lowered[best] = lowered[best].clip(scores[best[-1]])  # never below a node that was not compared
        return lowered

    def other_subject(self, question: Vectors) -> float:
        """How near the question is to a general subject that the graph does not have."""
        return float(products(self._subjects, question).max(initial=0))

    def _standing_for(self, idea: Vectors) -> dict[int, float]:
        """The nodes that state an idea, each with how well it does so beside the best."""
        fit = (2 * products(self._summaries, idea) + products(self._labels, idea)) / 3
        best = np.argsort(-fit, kind="stable")[:_NODES_PER_IDEA].tolist()
        return {node: float(fit[node] / fit.max()) for node in best if fit[node] >= _SAME_IDEA}


def rows(vectors: Mapping[str, Vectors], texts: Sequence[str]) -> Vectors:
    return np.array([vectors[text] for text in texts], dtype=np.float32)


def products(matrix: Vectors, vector: Vectors) -> Vectors:
    """einsum stays on one thread; `@` would wake a pool that costs more than the product."""
    result: Vectors = np.einsum("ij,j->i", matrix, vector)
    return result
