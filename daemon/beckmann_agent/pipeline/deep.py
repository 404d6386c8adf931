"""Steps 5 to 7: the graph route, and its ways back to a standard answer."""

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.errors import GraphMissingError, GraphRateLimitedError
from beckmann_agent.graph.finding.retrieval import Retrieval
from beckmann_agent.graph.model import Graph
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.analysis.compose import Analysis, analyse
from beckmann_agent.pipeline.notes.standard import Fallback
from beckmann_agent.pipeline.retries import PostponedError
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten


def graph_unavailable(run: Run, error: BeckmannError) -> Fallback:
    logger.error("The graph is unavailable: {}", error)
    if isinstance(error, GraphRateLimitedError):
        return _queue(run, error)
    missing = isinstance(error, GraphMissingError)
    with side_effect("log the graph's failure"):
        tag = "#beckmann-missing-graph" if missing else "#beckmann-load-failure"
        run.rooms.memory.corrections.count_failure(tag, error.cause, run.rooms.now())
    note = f"The graph could not be used, so this is standard reasoning. {inline(str(error))}"
    return Fallback("graph-missing" if missing else "graph-load-failure", note)


def retrieve(run: Run, graph: Graph) -> Retrieval:
    return run.rooms.retriever.retrieve(graph, run.question.text, run.verdict.category)


def record_gaps(run: Run, graph: Graph, retrieval: Retrieval) -> Fallback | None:
    """Queue whatever the graph lacks. Returns a fallback if it lacks the whole subject."""
    question = run.question
    queued: list[str] = []
    with side_effect("queue the graph's gaps"):
        queued = run.rooms.candidates.record_gaps(
            question.id,
            question.text,
            run.verdict.category,
            graph,
            retrieval,
            now=run.rooms.now(),
            asker=question.name,
            persona=question.persona,
        )
    if retrieval.covered:
        return None
    note = f"{'The starter' if graph.starter else 'The'} {messages.NO_COVERAGE}, so this is standard reasoning."
    return Fallback("no-coverage", note + (f" The gap is queued for its author as {queued[0]}." if queued else ""))


def write(run: Run, graph: Graph, retrieval: Retrieval) -> Analysis:
    rooms = run.rooms
    return analyse(
        run.question.text,
        run.verdict.category,
        graph,
        retrieval,
        rooms.models.language,
        embedder=rooms.models.embedder(),
        background=run.background,
        flagged=rooms.screen.flagged,
        on_text=run.on_text,
    )


def _queue(run: Run, error: GraphRateLimitedError) -> Fallback:
    question, now = run.question, run.rooms.now()
    queued = run.rooms.retries.postpone(question, now, error.retry_after)
    if question.patient and queued:
        raise PostponedError
    if not queued:
        return Fallback("rate-limited", "The graph's server kept its rate limit up. Tick *go deep* to try again.")
    with side_effect("log the queued question"):
        asked = inline(shorten(redact(question.text), 200))
        run.log(f"- [{now:%H:%M}] Queued by the graph's rate limit: {asked} #beckmann-rate-limited")
    return Fallback(
        "rate-limited",
        "The graph's server is rate-limited, so this is standard reasoning. The question is queued, and the daemon "
        "will write a second answer from the graph.",
    )
