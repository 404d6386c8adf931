"""From the nodes that match a question to the small subgraph that an answer is written from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, product
from typing import TYPE_CHECKING

from beckmann_agent.graph.finding.tracing import MAX_HOPS, Chain, Network, chain_nodes
from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.language.words import terms

if TYPE_CHECKING:
    from beckmann_agent.graph.finding.index import Match


@dataclass(frozen=True)
class Method:
    """The nodes that the graph author's method turns to for a category. They count only where a graph has them."""

    anchors: tuple[str, ...] = ()
    starts_there: bool = False  # otherwise they are where a chain may end
    cited: bool = False  # an answer names them even if no chain meets them


METHODS = {
    "ai-safety": Method(("Expectation firewall", "Process orientation"), starts_there=True, cited=True),
    "strategic": Method(("dominant expectation", "Reversal effect"), starts_there=True),
    "epistemological": Method(("thing in itself", "Capacity limit"), cited=True),
    "forecast": Method(("Scenario planning",)),
    "paradox": Method(("Reframing",)),
}
# Scores here are shares of the best match's.
_SEEDS = 12
_SEED_SHARPNESS = 5.0  # a match a fifth weaker than the best seeds the walk 1/e as much
_SPREAD_SHARE = 0.2
_LEADING = 5
_WEAKEST_LEADER = 0.55
_OWN_CHAIN = 0.8
_MAX_CHAINS = 3
_ANCHOR_BONUS = 0.2


@dataclass(frozen=True)
class Retrieval:
    covered: bool
    nodes: list[Node]  # most relevant first, with every node of a chain; the nearest ones when not covered
    scores: dict[str, float] = field(default_factory=dict)  # of `nodes`, from 0 to 1
    chains: list[list[Edge]] = field(default_factory=list)  # in each, an edge's object is the next one's subject
    missing_concepts: list[str] = field(default_factory=list)  # central to a covered question, and not in the graph
    unlinked: list[tuple[str, str]] = field(default_factory=list)  # relevant nodes with no path between them
    anchors: list[str] = field(default_factory=list)  # those of `nodes` that the method names for the category


def select(graph: Graph, network: Network, match: "Match", question: str, category: str) -> Retrieval:
    method = METHODS.get(category, Method())
    anchors = list(filter(None, map(graph.spelled, method.anchors)))
    best = max(match.scores.values())
    direct = {node_id: score / best for node_id, score in match.scores.items()}
    seeds = [node_id for node_id in islice(direct, _SEEDS) if direct[node_id] > 0]
    if method.starts_there:
        seeds += anchors
        direct |= {anchor: max(direct[anchor], min(0.95, direct[anchor] + _ANCHOR_BONUS)) for anchor in anchors}
    spread = network.spread({seed: math.exp(_SEED_SHARPNESS * (direct[seed] - 1)) for seed in seeds})

    def relevance(node_id: str) -> float:
        return (1 - _SPREAD_SHARE) * direct[node_id] + _SPREAD_SHARE * spread.get(node_id, 0.0)

    ranked = sorted(dict.fromkeys([*seeds, *spread]), key=relevance, reverse=True)
    leaders = [node_id for node_id in ranked[:_LEADING] if direct[node_id] >= _WEAKEST_LEADER]
    # A step from a strong match is worth taking even if it shares nothing with the question: it is what follows.
    worth = {node_id: max(relevance(node_id) ** 3, math.sqrt(spread.get(node_id, 0.0)) * 0.7) for node_id in ranked}
    chains = _chains(network, [leader for leader in leaders if direct[leader] >= _OWN_CHAIN] or leaders, worth)
    if anchors and _on(chains).isdisjoint(anchors):
        if method.starts_there:
            extra = network.best_chain(max(anchors, key=relevance), worth | dict.fromkeys(anchors, 1.0))
        else:
            pairs = product(leaders[:2], anchors)
            ways = (network.directed_path(*ends) for pair in pairs for ends in (pair, pair[::-1]))
            extra = min((way for way in ways if 0 < len(way) <= MAX_HOPS), key=len, default=())
        if extra:  # it takes the place of any chain that it contains, or else of the last one if there is no room
            chains = [*[chain for chain in chains if not set(chain) <= set(extra)][: _MAX_CHAINS - 1], extra]
    cited = anchors if method.cited else []
    chosen = sorted({*leaders, *cited, *_on(chains)}, key=lambda node_id: (-relevance(node_id), node_id))
    scores = {node_id: round(best * relevance(node_id), 4) for node_id in chosen}
    unlinked = _unlinked(graph, network, leaders, question)
    nodes = [graph.nodes[node_id] for node_id in chosen]
    return Retrieval(True, nodes, scores, [list(chain) for chain in chains], match.missing_concepts, unlinked, cited)


def _on(chains: Sequence[Chain]) -> set[str]:
    return {node_id for chain in chains for node_id in chain_nodes(chain)}


def _chains(network: Network, leaders: Sequence[str], worth: Mapping[str, float]) -> list[Chain]:
    """A chain through each leader that is on none yet, and a second through the first if that gives only one."""
    chains: list[Chain] = []

    def add(through: str) -> None:
        # A node already cited keeps some worth, which draws the chains together.
        left = {**worth, **{node_id: worth.get(node_id, 0.0) * 0.6 for node_id in _on(chains)}}
        if chain := network.best_chain(through, left, (edge for chain in chains for edge in chain)):
            chains.append(chain)

    for leader in leaders:
        if len(chains) < _MAX_CHAINS and leader not in _on(chains):
            add(leader)
    if len(chains) == 1:
        add(leaders[0])
    return chains


def _unlinked(graph: Graph, network: Network, leaders: Sequence[str], question: str) -> list[tuple[str, str]]:
    """Two nodes that the question names with different words, and that no answer could lead from one to the other."""
    asked = set(terms(question))
    labels = {node_id: set(terms(graph.nodes[node_id].label)) for node_id in leaders}
    named = {node_id: label & asked for node_id, label in labels.items() if len(label & asked) * 2 > len(label)}
    pairs = (pair for pair in combinations(named, 2) if named[pair[0]].isdisjoint(named[pair[1]]))
    return [pair for pair in pairs if not network.links(*pair)][:1]
