"""From the nodes that match a question to the small subgraph that an answer is written from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import combinations, islice
from typing import TYPE_CHECKING

from beckmann_agent.graph.finding.kinds import kinds_of
from beckmann_agent.graph.finding.roles import Role
from beckmann_agent.graph.finding.tracing import Chain, Network, chain_nodes
from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.language.words import terms
from beckmann_agent.outbox.result import Coverage

if TYPE_CHECKING:
    from beckmann_agent.graph.finding.index import GraphIndex, Match

MOST_NODES = 6
# The nodes that the graph author's method turns to for a category. They count only where a graph has them.
_ANCHORS = {
    "ai-safety": ("Expectation firewall", "Process orientation"),
    "epistemological": ("thing in itself", "Capacity limit"),
    "forecast": ("Scenario planning",),
    "paradox": ("Reframing",),
}
_DEAD_END: tuple[Role, ...] = ("assumption", "expectation", "shortcut", "reversal")
_AHEAD: tuple[Role, ...] = ("assumption", "expectation", "reversal")
_COMPARED = 30
_SUPPORT = 0.2  # what its two best neighbours add to a node's own match: a chance match stands alone
# How many nodes are listed, and the share of the best one's relevance that is needed: alone, beside a listed one,
# and for a neighbour without which there would be no path. A story's lower matches are mostly by chance.
_BRIEF, _STORY = (5, 0.7, 0.6, 0.0), (3, 0.88, 0.75, 0.55)
_BRIEF_WORDS = 12
_THIN = 70  # characters: a description of a few words is near to many stories
_CLOSE = 0.45  # the cosine from which a node is listed whatever its share
_FITS = 0.4  # the cosine from which a general node describes the asker's trouble
_ANALOGOUS = 0.5
_MAX_CHAINS = 3


@dataclass(frozen=True)
class Retrieval:
    covered: bool  # as a subject
    nodes: list[Node]  # most relevant first; the nearest ones where the coverage is none
    scores: dict[str, float] = field(default_factory=dict)  # of `nodes`, from 0 to 1
    chains: list[list[Edge]] = field(default_factory=list)  # in each, an edge's object is the next one's subject
    missing_concepts: list[str] = field(default_factory=list)  # central to a covered question, and not in the graph
    unlinked: list[tuple[str, str]] = field(default_factory=list)  # relevant nodes with no path between them
    anchors: list[str] = field(default_factory=list)  # those of `nodes` that the method names for the category
    of_a_case: bool = False  # its subject is one of the graph's case studies
    by_method: bool = False
    steps: dict[Role, str] = field(default_factory=dict)  # those of `nodes` that stand for the method's steps
    analogy: str | None = None  # the one of `nodes` that is from a case study on another subject

    @property
    def coverage(self) -> Coverage:
        return "subject" if self.covered else "method" if self.by_method else "none"


def select(graph: Graph, index: "GraphIndex", match: "Match", question: str, category: str) -> Retrieval | None:
    """None if the graph has neither the subject nor a method for it."""
    anchors = list(filter(None, map(graph.spelled, _ANCHORS.get(category, ()))))
    if match.covered:
        return _on_the_subject(graph, index, match, question, anchors, from_anchors=category == "ai-safety")
    if match.evidence.by_method:
        is_forecast = category == "forecast"
        return _by_the_method(graph, index, match, _AHEAD if is_forecast else _DEAD_END, anchors * is_forecast)
    return None


def kept(graph: Graph, ids: Sequence[str], coverage: Coverage) -> Retrieval | None:
    """An earlier answer's nodes, as far as the graph still has them."""
    if not (chosen := [name for name in ids if name in graph.nodes][:MOST_NODES]):
        return None
    by_method = coverage == "method"
    analogy = next(filter(kinds_of(graph).case_of.__contains__, chosen), None) if by_method else None
    chains = _chains_among(Network(graph), {name: 1.0 for name in chosen if name != analogy})
    nodes = [graph.nodes[name] for name in chosen]
    return Retrieval(not by_method, nodes, chains=chains, by_method=by_method, analogy=analogy)


def _on_the_subject(
    graph: Graph, index: "GraphIndex", match: "Match", question: str, anchors: list[str], *, from_anchors: bool
) -> Retrieval:
    network, relevance = index.network, _relevance(index, match)
    required = anchors if from_anchors else []
    most, alone, linked, for_a_path = _BRIEF if match.evidence.words <= _BRIEF_WORDS else _STORY
    chosen: list[str] = []
    for name, share in relevance.items():
        is_linked = not set(chosen).isdisjoint(network.neighbours(name))
        fits = share >= (linked if is_linked or name in anchors else alone) or match.likeness.get(name, 0) >= _CLOSE
        fits &= not chosen or most > _STORY[0] or len(graph.nodes[name].description) > _THIN
        if fits and len(chosen) < most and len({*chosen, *required}) < MOST_NODES:
            chosen.append(name)
    chosen = list(dict.fromkeys([*chosen, *required]))
    if not _chains_among(network, dict.fromkeys(chosen, 1.0)) and len(chosen) < MOST_NODES:
        beside = network.neighbours(chosen[0])
        chosen += [name for name, share in relevance.items() if name in beside and share >= for_a_path][:1]
    return Retrieval(
        covered=True,
        nodes=[graph.nodes[name] for name in chosen],
        scores={name: round(match.scores[name], 4) for name in chosen},
        chains=_chains_among(network, {name: relevance.get(name, linked) for name in chosen}),
        missing_concepts=match.missing_concepts,
        unlinked=_unlinked(graph, network, chosen, question),
        anchors=[name for name in anchors if name in chosen],
        of_a_case=chosen[0] in index.kinds.case_of,
    )


def _relevance(index: "GraphIndex", match: "Match") -> dict[str, float]:
    """As shares of the best, best first. A case study counts only for a question that is about it."""
    network, case_of = index.network, index.kinds.case_of

    def supported(name: str) -> float:
        beside = nlargest(2, (match.scores[each] for each in network.neighbours(name)))
        return match.scores[name] + _SUPPORT * sum(min(score, match.scores[name]) for score in beside) / 2

    compared = [*islice(match.scores, _COMPARED)]
    scores = {name: supported(name) for name in (*compared, *network.neighbours(compared[0]))}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    told = case_of.get(ranked[0])
    return {name: scores[name] / scores[ranked[0]] for name in ranked if case_of.get(name, told) == told}


def _by_the_method(
    graph: Graph, index: "GraphIndex", match: "Match", roles: Sequence[Role], anchors: list[str]
) -> Retrieval:
    steps = {role: index.steps[role] for role in roles if role in index.steps} or index.steps
    fitting = [name for name, likeness in match.likeness.items() if name in index.general and likeness >= _FITS]
    if not match.likeness or match.evidence.words <= _BRIEF_WORDS:
        fitting += [name for name, score in islice(match.scores.items(), 2) if name in index.general and score > 0]
    alike = [name for name, likeness in match.likeness.items() if likeness >= _ANALOGOUS]
    if match.nearly_covered and "shortcut" in roles:  # a dead end that comes close to one of the graph's own
        alike += islice(match.scores, 2)
    analogy = next(filter(index.kinds.case_of.__contains__, alike), None)
    if match.nearly_covered:
        fitting = [name for name in islice(match.scores, _COMPARED) if name not in index.kinds.case_of]
    general = list(dict.fromkeys([*steps.values(), *anchors, *fitting[:2]]))[: MOST_NODES - bool(analogy)]
    chosen = sorted([*general, *filter(None, [analogy])], key=match.scores.__getitem__, reverse=True)
    return Retrieval(
        covered=False,
        nodes=[graph.nodes[name] for name in chosen],
        scores={name: round(match.scores[name], 4) for name in chosen},
        chains=_chains_among(index.network, dict.fromkeys(general, 1.0)),
        anchors=[name for name in anchors if name in chosen],
        by_method=True,
        steps=steps,
        analogy=analogy,
    )


def _chains_among(network: Network, worth: Mapping[str, float]) -> list[list[Edge]]:
    """A chain through each of these nodes that is on none yet, and through no other node."""
    chains: list[Chain] = []
    for name in worth:
        met = {each for chain in chains for each in chain_nodes(chain)}
        if len(chains) < _MAX_CHAINS and name not in met:
            left = {each: 0.0 if each in met else value for each, value in worth.items()}
            chains += filter(None, [network.best_chain(name, left, (edge for chain in chains for edge in chain))])
    return [*map(list, chains)]


def _unlinked(graph: Graph, network: Network, leaders: Collection[str], question: str) -> list[tuple[str, str]]:
    """Two nodes that the question names with different words, and that no answer could lead from one to the other."""
    asked = set(terms(question))
    labels = {node_id: set(terms(graph.nodes[node_id].label)) for node_id in leaders}
    named = {node_id: label & asked for node_id, label in labels.items() if len(label & asked) * 2 > len(label)}
    pairs = (pair for pair in combinations(named, 2) if named[pair[0]].isdisjoint(named[pair[1]]))
    return [pair for pair in pairs if not network.links(*pair)][:1]
