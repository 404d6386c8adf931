"""Walks over a graph: chains of reasoning, and the way from one node to another."""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import rustworkx

from beckmann_agent.graph.model import PLAIN_LINK, Edge, Graph, spelling_key
from beckmann_agent.storage.groups import grouped

MAX_HOPS = 4
Chain = tuple[Edge, ...]
_Digraph: TypeAlias = "rustworkx.PyDiGraph[str, float]"

_CAUSAL = {spelling_key(name) for name in ("leads to", "triggers", "is reversed by", "protects against")}
_OTHER_PREDICATE = 0.7
_STATUS_WEIGHT = {"": 1.0, "established": 1.0, "partially established": 0.9, "open question": 0.85, "hypothesis": 0.8}
_FIGURATIVE = 0.6  # metaphor, philosophy, and any status that we do not know
_HOP_COST = 0.2  # a node less relevant than this makes a chain worse
_BEAM = 12


def _strength(edge: Edge, graph: Graph) -> float:
    """1 for an established link with one of the four causal predicates; less for any other."""
    statuses = (edge.status, graph.nodes[edge.subject].status, graph.nodes[edge.object].status)
    standing = min(_STATUS_WEIGHT.get(status, _FIGURATIVE) for status in statuses)
    return standing * (1.0 if spelling_key(edge.predicate) in _CAUSAL else _OTHER_PREDICATE)


def chain_nodes(chain: Sequence[Edge]) -> list[str]:
    return [chain[0].subject, *(edge.object for edge in chain)]


class Network:
    def __init__(self, graph: Graph) -> None:
        self._ids = list(graph.nodes)
        self._number = {node_id: number for number, node_id in enumerate(self._ids)}
        self._strength = {edge: _strength(edge, graph) for edge in graph.edges if edge.subject != edge.object}
        self._best: dict[tuple[str, str], Edge] = {}
        ranks = {
            edge: (-value, edge.predicate == PLAIN_LINK, not edge.description) for edge, value in self._strength.items()
        }
        for edge in sorted(ranks, key=ranks.__getitem__):
            self._best.setdefault((edge.subject, edge.object), edge)
        self._out = grouped(self._best.values(), lambda edge: edge.subject)
        self._in = grouped(self._best.values(), lambda edge: edge.object)
        self._directed = self._digraph(self._best, lambda start, end: 2 - self._strength[self._best[start, end]])
        self._both_ways = self._digraph([*self._best, *(pair[::-1] for pair in self._best)], self._flow)

    def neighbours(self, node_id: str) -> list[str]:
        out, into = self._out.get(node_id, ()), self._in.get(node_id, ())
        return list(dict.fromkeys([*(edge.object for edge in out), *(edge.subject for edge in into)]))

    def best_chain(self, through: str, worth: Mapping[str, float], used: Iterable[Edge] = ()) -> Chain:
        """The directed chain through a node that gathers most worth, and meets no node without. It may be empty."""
        taken = set(used)

        def is_free(chain: Chain) -> bool:
            return taken.isdisjoint(chain) and all(node_id in worth for node_id in chain_nodes(chain))

        def value(chain: Chain) -> float:
            gathered = sum(worth[node_id] for node_id in chain_nodes(chain))
            strengths = [self._strength[edge] for edge in chain]
            return gathered * (1 + sum(strengths) / len(strengths)) / 2 - _HOP_COST * len(chain)

        candidates: list[Chain] = [(edge,) for edge in (*self._out.get(through, ()), *self._in.get(through, ()))]
        found: list[Chain] = []
        for _ in range(MAX_HOPS):
            beam = heapq.nlargest(_BEAM, filter(is_free, candidates), key=value)
            found += beam
            candidates = list(dict.fromkeys(longer for chain in beam for longer in self._extensions(chain)))
        return max(found, key=value, default=())

    def directed_path(self, start: str, end: str) -> Chain:
        """The shortest way that follows the arrows, over the strongest edges; empty if there is none."""
        return self._path(self._directed, start, end, float)

    def any_path(self, start: str, end: str) -> Chain:
        """The fewest edges, whichever way they point; empty if there is no way."""
        return self._path(self._both_ways, start, end, lambda flow: 1 - flow / 100)

    def links(self, start: str, end: str) -> bool:
        """Whether an answer could lead from one to the other."""
        return 0 < len(self.any_path(start, end)) <= MAX_HOPS

    def _extensions(self, chain: Chain) -> list[Chain]:
        visited = chain_nodes(chain)
        onward = [(*chain, edge) for edge in self._out.get(visited[-1], ()) if edge.object not in visited]
        return onward + [(edge, *chain) for edge in self._in.get(visited[0], ()) if edge.subject not in visited]

    def _between(self, start: str, end: str) -> Edge:
        return self._best.get((start, end)) or self._best[end, start]

    def _flow(self, start: str, end: str) -> float:
        degree = len(self._out.get(end, ())) + len(self._in.get(end, ()))
        return self._strength[self._between(start, end)] / math.sqrt(degree)

    def _digraph(self, pairs: Iterable[tuple[str, str]], weight: Callable[[str, str], float]) -> _Digraph:
        digraph: _Digraph = rustworkx.PyDiGraph(multigraph=False)
        digraph.add_nodes_from(self._ids)
        digraph.add_edges_from([(self._number[start], self._number[end], weight(start, end)) for start, end in pairs])
        return digraph

    def _path(self, digraph: _Digraph, start: str, end: str, cost: Callable[[float], float]) -> Chain:
        target = self._number[end]
        paths = rustworkx.digraph_dijkstra_shortest_paths(digraph, self._number[start], target, weight_fn=cost)
        ids = [self._ids[number] for number in paths[target]] if target in paths else []
        return tuple(map(self._between, ids, ids[1:]))
