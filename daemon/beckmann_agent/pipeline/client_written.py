"""The graph route for a client that brings its own model: hand out the subgraph, then check and file its prose."""

from collections.abc import Mapping, Sequence

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Graph
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import deep, messages
from beckmann_agent.pipeline.analysis.client import Brief, brief, from_prose
from beckmann_agent.pipeline.insights.filing import file_analysis
from beckmann_agent.pipeline.question import derived_id
from beckmann_agent.pipeline.run import Run
from beckmann_agent.pipeline.steps import Lane, Steps


def subgraph(run: Run) -> tuple[Brief, str]:
    """What to write about, and a ticket that ties the prose to this very subgraph. Writes nothing."""
    graph, retrieval = _covered(run)
    handed = brief(run.question.text, run.verdict.category, graph, retrieval, run.rooms.screen.flagged)
    return handed, _ticket(run, graph, retrieval)


def file_prose(run: Run, ticket: str, prose: Mapping[str, str | Sequence[str]], model: str) -> Steps[Result]:
    yield Lane.GRAPH
    graph, retrieval = _covered(run)
    if ticket != _ticket(run, graph, retrieval):
        raise BeckmannError(
            "The ticket is for another question, or the graph has changed.", "Fetch the subgraph again."
        )
    analysis = from_prose(
        run.question.text,
        run.verdict.category,
        graph,
        retrieval,
        prose,
        model,
        embedder=run.rooms.models.embedder(),
        background=run.background,
        flagged=run.rooms.screen.flagged,
    )
    deep.record_gaps(run, graph, retrieval)
    return file_analysis(run, graph, analysis)


def _covered(run: Run) -> tuple[Graph, Retrieval]:
    graph = run.rooms.graphs.load()
    retrieval = deep.retrieve(run, graph)
    if not retrieval.covered:
        raise BeckmannError(
            f"The {messages.NO_COVERAGE}.", "Use `ask` with escalate=true, which queues the gap for the graph's author."
        )
    return graph, retrieval


def _ticket(run: Run, graph: Graph, retrieval: Retrieval) -> str:
    return derived_id(run.question.text, graph.content_hash, [node.id for node in retrieval.nodes])
