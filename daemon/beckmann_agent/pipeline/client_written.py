"""The graph route for a client that brings its own model: hand out the subgraph, then check and file its prose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Graph
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.analysis.client import Brief, brief, from_prose
from beckmann_agent.pipeline.deep import Deep
from beckmann_agent.pipeline.insights.filing import Filing
from beckmann_agent.pipeline.lanes import Lane, Steps
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.question import derived_id
from beckmann_agent.pipeline.run import Run


@dataclass(frozen=True)
class ClientWritten:
    deep: Deep
    filing: Filing

    def subgraph(self, run: Run) -> tuple[Brief, str]:
        """What to write about, and a ticket that ties the prose to this very subgraph. Writes nothing."""
        graph, retrieval, ticket = self._covered(run)
        return brief(run.question.text, self.deep.dossier(run, graph, retrieval, Background())), ticket

    def file_prose(self, run: Run, ticket: str, prose: Mapping[str, str | Sequence[str]], model: str) -> Steps[Result]:
        yield Lane.GRAPH
        graph, retrieval, expected = self._covered(run)
        if ticket != expected:
            remedy = "Fetch the subgraph again."
            raise BeckmannError("The ticket is for another question, or the graph has changed.", remedy)
        background = self.deep.background(run)
        dossier = self.deep.dossier(run, graph, retrieval, background)
        analysis = from_prose(dossier, prose, model, background, self.deep.models.verifier)
        self.deep.record_gaps(run, graph, retrieval)
        return self.filing.file(run, graph, analysis)

    def _covered(self, run: Run) -> tuple[Graph, Retrieval, str]:
        graph = self.deep.graphs.load()
        retrieval = self.deep.retrieve(run, graph)
        if retrieval.coverage == "none":
            remedy = "Use `ask` with escalate=true, which queues the gap for the graph's author."
            raise BeckmannError(f"The {messages.NO_COVERAGE}.", remedy)
        ticket = derived_id(run.question.text, graph.content_hash, [node.id for node in retrieval.nodes])
        return graph, retrieval, ticket
