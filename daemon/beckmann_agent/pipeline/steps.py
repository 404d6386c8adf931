"""The orchestrator's steps 1 to 9. Step 10, the weekly review, is in `heartbeat.py`."""

from collections.abc import Generator
from enum import Enum
from typing import TypeVar

from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError, GraphRateLimitedError
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import deep, lessons, offer
from beckmann_agent.pipeline.insights import filing, reuse
from beckmann_agent.pipeline.notes import standard
from beckmann_agent.pipeline.notes.standard import Fallback
from beckmann_agent.pipeline.run import Run

T = TypeVar("T")


class Lane(Enum):
    """What the next step may wait for. The daemon has workers for each, so that slow work never delays an offer."""

    QUICK = "quick"
    GRAPH = "graph"
    MODEL = "model"


Steps = Generator[Lane, None, T]


def answer(run: Run) -> Steps[Result]:
    if learned := lessons.learn(run):
        return learned
    if prior := reuse.prior_analysis(run):  # 1
        return prior
    consent, is_deep = run.question.consent, run.verdict.category != "none"  # 2
    if consent is None and is_deep:
        return offer.propose(run)  # 3
    outcome = (yield from _go_deep(run)) if consent == "yes" else standard.without_graph(run)  # 4
    if isinstance(outcome, Result):
        return outcome
    yield Lane.MODEL
    return standard.answer(run, outcome)  # 9


def _go_deep(run: Run) -> Steps[Result | Fallback]:
    yield Lane.GRAPH
    try:
        graph = run.rooms.graphs.load()  # 5
    except (GraphMissingError, GraphLoadError, GraphRateLimitedError) as error:
        return deep.graph_unavailable(run, error)
    retrieval = deep.retrieve(run, graph)  # 6
    if gap := deep.record_gaps(run, graph, retrieval):
        return gap
    yield Lane.MODEL
    if prior := reuse.prior_analysis(run):  # the same question may have been ahead of this one in the queue
        return prior
    analysis = deep.write(run, graph, retrieval)  # 7
    return filing.file_analysis(run, graph, analysis)  # 8


def finish(steps: Steps[T]) -> T:
    """Run all the steps in this thread."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        result: T = done.value
        return result
