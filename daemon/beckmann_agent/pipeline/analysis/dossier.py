"""The part of the graph that one answer may cite: checked against the graph, and screened."""

from collections.abc import Callable
from itertools import islice

from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.finding.roles import names_the_steps
from beckmann_agent.graph.model import Edge, Graph, Node
from beckmann_agent.pipeline.analysis.case import Case, form_of
from beckmann_agent.pipeline.analysis.forgery import forges_structure
from beckmann_agent.pipeline.analysis.wording import phrase, plain
from beckmann_agent.storage.markup import one_line

Flagged = Callable[[str], bool]


class Dossier:
    def __init__(
        self, question: str, category: str, graph: Graph, retrieval: Retrieval, flagged: Flagged, case: Case
    ) -> None:
        self.question, self.category, self.graph, self.flagged = one_line(question), category, graph, flagged
        self.case, self.tongue = case, case.tongue
        self.form = form_of(self.question, category, retrieval, case)
        self.whole_question = f"{case.asked_before} {self.question}".strip()
        self.withheld: set[str] = set()  # the graph's text that screening kept out
        on_chains = [end for chain in retrieval.chains for end in ends_of(chain)]
        wanted = [*(node.id for node in retrieval.nodes), *on_chains]  # most relevant first
        passed = [graph.nodes[name] for name in dict.fromkeys(wanted) if name in graph.nodes and self._passes(name)]
        self.nodes = {n.id: Node(n.id, *map(self._screened, (n.type, n.description, n.status))) for n in passed}
        self.lead = next((node for node in self.nodes.values() if node.id != retrieval.analogy), None)
        self.chains = [run for chain in retrieval.chains for run in self._citable_runs(chain)]
        self.edges = list({edge.triple: edge for chain in self.chains for edge in chain}.values())
        self.linked = ends_of(self.edges)
        self.anchors = [name for name in retrieval.anchors if name in self.nodes]
        self.steps = {role: name for role, name in retrieval.steps.items() if name in self.nodes}
        # Elsewhere, a temperature inversion or a quick fix is just that.
        self.has_method = bool(retrieval.steps) or names_the_steps(graph)
        self.analogy = retrieval.analogy
        self.coverage, self.missing_concepts = retrieval.coverage, retrieval.missing_concepts
        self.unlinked = [pair for pair in retrieval.unlinked if set(pair) <= self.nodes.keys()]

    def phrase(self, key: str, /, **values: object) -> str:
        return phrase(key, self.tongue, **values)

    def beyond(self, node_id: str) -> list[str]:
        """Where the graph's arrows lead from a node, off this page."""
        ends = (edge.object for edge in self.graph.edges if edge.subject == node_id and edge.object not in self.nodes)
        return [name for name in dict.fromkeys(ends) if not (forges_structure(name) or self.flagged(name))]

    def first(self, count: int) -> list[Node]:
        return list(islice(self.nodes.values(), count))

    def words(self) -> str:
        """Everything that a writer may draw on."""
        nodes = (f"{n.id}. {n.label}. {n.type}. {n.status}. {n.description}" for n in self.nodes.values())
        edges = (f"{edge.predicate}. {edge.description}" for edge in self.edges)
        return "\n".join([self.whole_question, *(n.text for n in self.case.notes), self.graph.name, *nodes, *edges])

    def _passes(self, text: str) -> bool:
        if text and (forges_structure(text) or self.flagged(text)):
            self.withheld.add(text)
        return text not in self.withheld

    def _screened(self, text: str) -> str:
        return plain(text) if text and self._passes(text) else ""

    def _citable_runs(self, chain: list[Edge]) -> list[list[Edge]]:
        """The unbroken stretches of a chain, so that a link left out is never papered over."""
        triples = {edge.triple for edge in self.graph.edges}
        runs: list[list[Edge]] = []
        for edge in chain:
            known = edge.triple in triples and {edge.subject, edge.object} <= self.nodes.keys()
            if known and self._passes(edge.predicate):
                if not runs or runs[-1][-1].object != edge.subject:
                    runs.append([])
                runs[-1].append(Edge(*edge.triple, self._screened(edge.description), self._screened(edge.status)))
        return runs


def ends_of(edges: list[Edge]) -> list[str]:
    return list(dict.fromkeys(end for edge in edges for end in (edge.subject, edge.object)))
