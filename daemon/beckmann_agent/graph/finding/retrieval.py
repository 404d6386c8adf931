"""From a question to the nodes and chains that bear on it, or to the verdict that the graph does not cover it."""

import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from beckmann_agent.graph.finding.selection import Retrieval, select
from beckmann_agent.graph.finding.texts import graph_sentences, mostly_english, node_words, surely_english
from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.models.protocol import Embedder, EmbedderSource, ModelUnavailableError
from beckmann_agent.models.vectors import RememberingEmbedder, vector_file

if TYPE_CHECKING:
    from beckmann_agent.graph.finding.index import GraphIndex, Match

__all__ = ["Retrieval", "Retriever"]

_KEPT_INDEXES = 3
_NEAREST = 5
_QUICK_TO_EMBED = 100  # texts, most of them single words
_QUICK_FOR_ENGLISH = 2  # one new node


class Retriever:
    """`english` gives a better encoder for English questions on an English graph, when one can be had."""

    def __init__(
        self, embedder: EmbedderSource, cache_dir: Path, english: Callable[[], Embedder | None] = lambda: None
    ) -> None:
        self._embedder = embedder
        self._english = english
        self._vectors = vector_file(cache_dir / "graph-vectors.db")
        self._building = threading.Lock()
        self._indexes: dict[tuple[str, ...], GraphIndex] = {}
        self._in_english: dict[str, bool] = {}
        self._found_ready: set[tuple[str, ...]] = set()  # looking in the cache costs as much as a retrieval

    def prepare(self, graph: Graph) -> None:
        """Embed the graph ahead of the first question. The vectors are cached on disk."""
        if graph.nodes:
            self._index(graph, embedder := self._embedder(), None)
            with suppress(ModelUnavailableError):
                self._index(graph, embedder, self._english_for(graph, embedder))

    def ready(self, graph: Graph) -> bool:
        """False while `retrieve` would have to wait for much of the graph to be embedded."""
        embedder = self._embedder()
        if not embedder.semantic or not graph.nodes:
            return True
        return all(self._embedded(graph, embedder, english) for english in {None, self._english_for(graph, embedder)})

    def retrieve(self, graph: Graph, question: str, category: str = "none") -> Retrieval:
        if not graph.nodes:
            return Retrieval(covered=False, nodes=[])
        index, match = self._match(graph, question, category)
        if found := select(graph, index, match, question, category):
            return found
        nearest = dict(islice(match.scores.items(), _NEAREST))
        return Retrieval(covered=False, nodes=[graph.nodes[node_id] for node_id in nearest], scores=nearest)

    def nearest(self, graph: Graph, text: str) -> list[tuple[Node, float]]:
        """The nodes most like a text, with scores from 0 to 1, whether or not they cover it."""
        scores = self._match(graph, text, "none")[1].scores if graph.nodes else {}
        return [(graph.nodes[node_id], score) for node_id, score in islice(scores.items(), _NEAREST)]

    def _match(self, graph: Graph, question: str, category: str) -> "tuple[GraphIndex, Match]":
        embedder = self._embedder()
        if surely_english(question) and (english := self._english_for(graph, embedder)):
            with suppress(ModelUnavailableError):
                index = self._index(graph, embedder, english)
                return index, index.match(question, category, embedder, english)
        index = self._index(graph, embedder, None)
        return index, index.match(question, category, embedder)

    def _english_for(self, graph: Graph, embedder: Embedder) -> Embedder | None:
        """Asked for last, because asking may start a download."""
        if not embedder.semantic:
            return None
        if graph.content_hash not in self._in_english:
            self._in_english[graph.content_hash] = mostly_english(graph)
        return self._english() if self._in_english[graph.content_hash] else None

    def _embedded(self, graph: Graph, embedder: Embedder, english: Embedder | None) -> bool:
        key = _key(graph, embedder, english)
        if key in self._found_ready or key in self._indexes:
            return True
        words = [] if english else [word for node in graph.nodes.values() for word in node_words(node)]
        missing = RememberingEmbedder(english or embedder, self._vectors).missing(graph_sentences(graph) + words)
        if missing <= (_QUICK_FOR_ENGLISH if english else _QUICK_TO_EMBED):
            self._found_ready.add(key)
        return key in self._found_ready

    def _index(self, graph: Graph, embedder: Embedder, english: Embedder | None) -> "GraphIndex":
        from beckmann_agent.graph.finding.index import GraphIndex  # loads numpy

        key = _key(graph, embedder, english)
        if index := self._indexes.get(key):
            return index
        with self._building:
            if key not in self._indexes:
                built = [*self._indexes.items(), (key, GraphIndex(graph, self._vectors, embedder, english))]
                self._indexes = dict(built[-_KEPT_INDEXES:])
                if embedder.semantic:  # the first release kept its vectors there
                    shutil.rmtree(self._vectors.path.with_name("graph-vectors"), ignore_errors=True)
            return self._indexes[key]


def _key(graph: Graph, embedder: Embedder, english: Embedder | None) -> tuple[str, ...]:
    return graph.content_hash, embedder.name, english.name if english else ""
