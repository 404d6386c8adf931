"""How two nodes connect, and which id a person meant."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rapidfuzz import fuzz, process, utils

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.finding.tracing import MAX_HOPS, Network
from beckmann_agent.graph.model import Edge, Graph, spelling_key

_LIKE_ENOUGH = 70


@dataclass(frozen=True)
class Connection:
    """`forward` follows the arrows from start to end, `backward` from end to start; `mixed` goes against some."""

    start: str
    end: str
    direction: Literal["forward", "backward", "mixed", "same", "none"]
    edges: list[Edge]


def connect(graph: Graph, start: str, end: str) -> Connection:
    """A way along the arrows is preferred to a shorter one against them, unless it is beyond an answer's reach."""
    start, end = find_id(graph, start), find_id(graph, end)
    if start == end:
        return Connection(start, end, "same", [])
    network = Network(graph)
    ways = [
        Connection(start, end, "forward", list(network.directed_path(start, end))),
        Connection(start, end, "backward", list(network.directed_path(end, start))),
        Connection(start, end, "mixed", list(network.any_path(start, end))),
    ]
    found = (way for way in ways if way.edges)
    return min(found, key=lambda way: max(len(way.edges), MAX_HOPS), default=Connection(start, end, "none", []))


def find_id(graph: Graph, typed: str) -> str:
    """The id as the graph spells it. Case and underscores are forgiven where only one node can be meant."""
    if typed in graph.nodes:
        return typed
    alike = [node_id for node_id in graph.nodes if spelling_key(node_id) == spelling_key(typed)]
    if len(alike) == 1:
        return alike[0]
    near = ", ".join(map(repr, alike or similar_ids(typed, graph.nodes)))
    remedy = f"Did you mean {near}?" if near else "Search the ids with `beckmann graph view`."
    raise BeckmannError(f"The graph has no node {typed[:200]!r}.", remedy)


def similar_ids(typed: str, ids: Iterable[str], limit: int = 5) -> list[str]:
    matches = process.extract(
        typed, list(ids), scorer=fuzz.WRatio, processor=utils.default_process, score_cutoff=_LIKE_ENOUGH, limit=50
    )
    # WRatio gives every id that shares one word the same high score; likeness as a whole tells them apart.
    ranked = sorted(matches, key=lambda match: -match[1] - fuzz.ratio(typed.casefold(), match[0].casefold()))
    return [match[0] for match in ranked[:limit]]
