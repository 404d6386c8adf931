"""The part of the graph that one answer may cite: checked against the graph, and screened."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.pipeline.analysis.forgery import forges_structure
from beckmann_agent.pipeline.analysis.text import plain
from beckmann_agent.storage.markup import one_line

Flagged = Callable[[str], bool]

_ANCHORED = ("ai-safety", "epistemological")  # where the method names nodes to start from or to stop at


@dataclass(frozen=True)
class Dossier:
    question: str
    category: str
    graph: Graph
    covered: bool
    nodes: dict[str, Node]  # most relevant first
    chains: list[list[Edge]]
    anchors: list[str]
    missing_concepts: list[str]
    unlinked: list[tuple[str, str]]
    withheld: int  # pieces of graph text that screening kept out

    @property
    def edges(self) -> list[Edge]:
        return list({edge.triple: edge for chain in self.chains for edge in chain}.values())

    @property
    def lead(self) -> Node | None:
        return next(iter(self.nodes.values()), None)

    @property
    def linked(self) -> set[str]:
        return {end for edge in self.edges for end in (edge.subject, edge.object)}

    @property
    def core(self) -> list[Node]:
        """The few nodes that the answer turns on: the nearest two, the method's start, the nearest's neighbours."""
        nearest = self.first(2)
        ends = [{edge.subject, edge.object} for edge in self.edges]
        beside = [node for node in self.first(6) if {node.id, nearest[0].id} in ends]
        anchors = [self.nodes[name] for name in self.anchors if self.category == "ai-safety"]
        return list(dict.fromkeys([*nearest, *anchors, *beside, *self.first(3)]))[:4]

    @property
    def onward(self) -> list[list[Edge]]:
        """The chains from the nearest node on, then those that do not leave it, whole."""
        nearest = next(iter(self.nodes), None)
        tails = [list(dropwhile(lambda edge: edge.subject != nearest, chain)) for chain in self.chains]
        return [*filter(None, tails), *(chain for chain, tail in zip(self.chains, tails, strict=True) if not tail)]

    def first(self, count: int) -> list[Node]:
        return list(islice(self.nodes.values(), count))

    def words(self) -> str:
        """Everything that a writer may draw on."""
        nodes = (f"{n.id}. {n.label}. {n.type}. {n.status}. {n.description}" for n in self.nodes.values())
        edges = (f"{edge.predicate}. {edge.description}" for edge in self.edges)
        return "\n".join([self.question, self.graph.name, *nodes, *edges])


class _Screen:
    def __init__(self, flagged: Flagged) -> None:
        self._flagged = flagged
        self.withheld: set[str] = set()

    def passes(self, text: str) -> bool:
        if text and (forges_structure(text) or self._flagged(text)):
            self.withheld.add(text)
        return text not in self.withheld

    def text(self, text: str | None) -> str:
        return plain(text) if text and self.passes(text) else ""

    def node(self, node: Node) -> Node:
        return Node(node.id, self.text(node.type), self.text(node.description), self.text(node.status))

    def edge(self, edge: Edge) -> Edge:
        return replace(edge, description=self.text(edge.description), status=self.text(edge.status))


def gather(question: str, category: str, graph: Graph, retrieval: Retrieval, flagged: Flagged) -> Dossier:
    screen = _Screen(flagged)
    on_chains = [end for chain in retrieval.chains for edge in chain for end in (edge.subject, edge.object)]
    wanted = dict.fromkeys([*(node.id for node in retrieval.nodes), *on_chains])
    nodes = {name: screen.node(graph.nodes[name]) for name in wanted if name in graph.nodes and screen.passes(name)}
    triples = {edge.triple for edge in graph.edges}

    def citable(edge: Edge) -> bool:
        return edge.triple in triples and {edge.subject, edge.object} <= nodes.keys() and screen.passes(edge.predicate)

    chains = [list(map(screen.edge, run)) for chain in retrieval.chains for run in _runs(chain, citable)]
    return Dossier(
        question=one_line(question),
        category=category,
        graph=graph,
        covered=retrieval.covered,
        nodes=nodes,
        chains=chains,
        anchors=[name for name in retrieval.anchors if name in nodes and category in _ANCHORED],
        missing_concepts=list(retrieval.missing_concepts),
        unlinked=[pair for pair in retrieval.unlinked if set(pair) <= nodes.keys()],
        withheld=len(screen.withheld),
    )


def _runs(chain: Iterable[Edge], citable: Callable[[Edge], bool]) -> Iterator[list[Edge]]:
    """The unbroken stretches of a chain, so that a link left out is never papered over."""
    run: list[Edge] = []
    for edge in filter(citable, chain):
        if run and run[-1].object != edge.subject:
            yield run
            run = []
        run.append(edge)
    if run:
        yield run
