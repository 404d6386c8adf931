"""From a question to the nodes and chains that bear on it, or to the verdict that the graph does not cover it."""

import threading
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.models.protocol import Embedder, EmbedderSource

if TYPE_CHECKING:
    from beckmann_agent.graph.index import GraphIndex

_KEPT_INDEXES = 2
_QUICK_TO_EMBED = 100  # texts, most of them single words


@dataclass(frozen=True)
class Retrieval:
    covered: bool
    nodes: list[Node]  # most relevant first, with every node of a chain; the nearest ones when not covered
    scores: dict[str, float] = field(default_factory=dict)  # of `nodes`, from 0 to 1
    chains: list[list[Edge]] = field(default_factory=list)  # in each, an edge's object is the next one's subject
    missing_concepts: list[str] = field(default_factory=list)  # central to a covered question, and not in the graph
    unlinked: list[tuple[str, str]] = field(default_factory=list)  # relevant nodes with no path between them
    anchors: list[str] = field(default_factory=list)  # those of `nodes` that the method names for the category


class Retriever:
    def __init__(self, embedder: EmbedderSource, cache_dir: Path) -> None:
        self._embedder = embedder
        self._cache_dir = cache_dir
        self._building = threading.Lock()
        self._indexes: dict[tuple[str, str], GraphIndex] = {}

    def prepare(self, graph: Graph) -> None:
        """Embed the graph ahead of the first question. The vectors are cached on disk."""
        if graph.nodes:
            self._index(graph, self._embedder())

    def ready(self, graph: Graph) -> bool:
        """False while `retrieve` would have to wait for much of the graph to be embedded."""
        from beckmann_agent.graph.texts import graph_texts
        from beckmann_agent.graph.vector_cache import VectorCache

        embedder = self._embedder()
        if (graph.content_hash, embedder.name) in self._indexes or not embedder.semantic:
            return True
        return VectorCache(self._cache_dir, embedder).missing(graph_texts(graph)) <= _QUICK_TO_EMBED

    def retrieve(self, graph: Graph, question: str, category: str = "none") -> Retrieval:
        from beckmann_agent.graph.selection import select

        if not graph.nodes:
            return Retrieval(covered=False, nodes=[])
        embedder = self._embedder()
        index = self._index(graph, embedder)
        match = index.match(question, embedder, category)
        if not match.covered:
            nearest = dict(islice(match.scores.items(), 5))
            return Retrieval(covered=False, nodes=[graph.nodes[node_id] for node_id in nearest], scores=nearest)
        chosen = select(graph, index.network, match.scores, question, category)
        return Retrieval(
            covered=True,
            nodes=[graph.nodes[node_id] for node_id in chosen.scores],
            scores=chosen.scores,
            chains=[list(chain) for chain in chosen.chains],
            missing_concepts=match.missing_concepts,
            unlinked=chosen.unlinked,
            anchors=chosen.anchors,
        )

    def nearest(self, graph: Graph, text: str, limit: int = 5) -> list[tuple[Node, float]]:
        """The nodes most like a text, with scores from 0 to 1, whether or not they cover it."""
        if not graph.nodes:
            return []
        embedder = self._embedder()
        scores = self._index(graph, embedder).match(text, embedder).scores
        return [(graph.nodes[node_id], score) for node_id, score in islice(scores.items(), limit)]

    def _index(self, graph: Graph, embedder: Embedder) -> "GraphIndex":
        from beckmann_agent.graph.index import GraphIndex

        key = (graph.content_hash, embedder.name)
        if index := self._indexes.get(key):
            return index
        with self._building:
            if key not in self._indexes:
                built = [*self._indexes.items(), (key, GraphIndex(graph, embedder, self._cache_dir))]
                self._indexes = dict(built[-_KEPT_INDEXES:])
            return self._indexes[key]
