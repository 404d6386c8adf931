"""From the nodes that match a question to the small subgraph that an answer is written from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from beckmann_agent.graph.model import Graph, spelling_key
from beckmann_agent.graph.tracing import MAX_HOPS, Chain, Network, chain_nodes

# Where the graph author's method starts (AI safety) or ends (epistemology).
ANCHORS = {
    "ai-safety": ("Expectation firewall", "Process orientation"),
    "epistemological": ("thing in itself", "Capacity limit"),
}
_SEED_SHARPNESS = 5.0  # a match a fifth weaker than the best seeds the walk 1/e as much
_SPREAD_SHARE = 0.2
_LEADING = 5
_WEAKEST_LEADER = 0.55
_MAX_CHAINS = 3
_ANCHOR_WORTH = 0.5
_EQUALLY_RELEVANT = 0.85


@dataclass(frozen=True)
class Selection:
    scores: dict[str, float]  # best first
    chains: list[Chain]
    anchors: list[str]
    unlinked: list[tuple[str, str]]


def select(graph: Graph, network: Network, ranking: Sequence[tuple[str, float]], category: str) -> Selection:
    best = ranking[0][1]
    direct = {node_id: score / best for node_id, score in ranking if score > 0}
    spread = network.spread({node_id: math.exp(_SEED_SHARPNESS * (share - 1)) for node_id, share in direct.items()})
    relevance = {
        node_id: (1 - _SPREAD_SHARE) * direct.get(node_id, 0.0) + _SPREAD_SHARE * spread.get(node_id, 0.0)
        for node_id in direct | spread
    }
    ranked = sorted(relevance, key=lambda node_id: -relevance[node_id])
    leaders = [node_id for node_id in ranked[:_LEADING] if direct.get(node_id, 0.0) >= _WEAKEST_LEADER]
    anchors = _anchors(graph, category)
    worth = {node_id: max(relevance[node_id] ** 2, spread.get(node_id, 0.0)) for node_id in ranked}
    chains = _chains(network, leaders, dict.fromkeys(anchors, _ANCHOR_WORTH) | worth)
    if anchors and not _on(chains) & set(anchors):
        chains = _with_anchor_chain(network, chains, leaders, anchors, category)
    chosen = sorted({*leaders, *anchors, *_on(chains)}, key=lambda node_id: (-relevance.get(node_id, 0.0), node_id))
    scores = {node_id: round(best * relevance.get(node_id, 0.0), 4) for node_id in chosen}
    return Selection(scores, chains, anchors, _unlinked(network, leaders, direct))


def _anchors(graph: Graph, category: str) -> list[str]:
    found = []
    for name in ANCHORS.get(category, ()):
        key = spelling_key(name)
        spellings = [name] if name in graph.nodes else [other for other in graph.nodes if spelling_key(other) == key]
        found += spellings[:1]
    return found


def _on(chains: Sequence[Chain]) -> set[str]:
    return {node_id for chain in chains for node_id in chain_nodes(chain)}


def _chains(network: Network, leaders: Sequence[str], worth: Mapping[str, float]) -> list[Chain]:
    """A chain through each leader that none has yet, then more through the first; no edge is used twice."""
    chains: list[Chain] = []
    for through in leaders:
        visited = _on(chains)
        if len(chains) < _MAX_CHAINS and through not in visited:
            # A node already cited keeps some worth, which draws the chains together.
            left = {node_id: value / 2 if node_id in visited else value for node_id, value in worth.items()}
            if chain := network.best_chain(through, left, (edge for chain in chains for edge in chain)):
                chains.append(chain)
    if len(chains) == 1 and (second := network.best_chain(leaders[0], worth, chains[0])):
        chains.append(second)
    return chains


def _with_anchor_chain(
    network: Network, chains: list[Chain], leaders: Sequence[str], anchors: Sequence[str], category: str
) -> list[Chain]:
    """Add the shortest chain between a leader and an anchor. Without one, AI safety still starts from an anchor."""
    used = [edge for chain in chains for edge in chain]
    pairs = [pair for leader in leaders[:3] for anchor in anchors for pair in ((leader, anchor), (anchor, leader))]
    paths = [path for pair in pairs if 0 < len(path := network.directed_path(*pair)) <= MAX_HOPS]
    link = min(paths, key=len, default=())
    if not link and category == "ai-safety":
        link = network.best_chain(anchors[0], dict.fromkeys(anchors, 1.0), used)
    return [*chains[: _MAX_CHAINS - 1], link] if link else chains


def _unlinked(network: Network, leaders: Sequence[str], direct: Mapping[str, float]) -> list[tuple[str, str]]:
    strong = [node_id for node_id in leaders[:3] if direct[node_id] >= _EQUALLY_RELEVANT]
    return [pair for pair in combinations(strong, 2) if not 0 < len(network.any_path(*pair)) <= MAX_HOPS][:1]
