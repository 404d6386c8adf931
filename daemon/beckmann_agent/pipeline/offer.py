"""Step 3: ask before going deep."""

from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.insights.reuse import has_prior, related_note
from beckmann_agent.pipeline.lessons import lesson_in
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.markup import code

NEAREST_SHOWN = 4


def propose(run: Run) -> Result:
    parts = (message(run), related_note(run), _expected_wait(run))
    return run.result("offer", run.say("\n\n".join(filter(None, parts))))


def pending(run: Run) -> str | None:
    """The offer that this question would get, for a client that can ask on the spot. Writes nothing."""
    needed = lesson_in(run.question) is None and run.verdict.category != "none" and not has_prior(run)
    return message(run) if needed else None


def message(run: Run) -> str:
    fixed = messages.OFFER.format(category=messages.CATEGORY_NAMES[run.verdict.category])
    outlook = "The graph is not loaded yet, so the nearest nodes cannot be shown."
    with side_effect("look ahead in the graph"):
        outlook = _outlook(run) or outlook
    return f"{fixed}\n\n{outlook}"


def _outlook(run: Run) -> str:
    rooms, question = run.rooms, run.question.text
    graph = rooms.graphs.peek()
    if graph is None:
        return ""
    which = "the starter graph" if graph.starter else "the graph"
    retrieval = rooms.quick_retriever(graph).retrieve(graph, question, run.verdict.category)
    if not retrieval.covered:
        return (
            f"**Warning:** {which} seems not to cover this question. A yes would then bring a standard answer, "
            "and queue the gap for the graph's author."
        )
    nearest = [node.id for node in retrieval.nodes if not rooms.screen.flagged(node.id)][:NEAREST_SHOWN]
    return f"Nearest nodes in {which}: {', '.join(map(code, nearest))}."


def _expected_wait(run: Run) -> str:
    from beckmann_agent.pipeline.analysis.compose import expected_tokens

    models = run.rooms.models
    if run.rooms.settings.model.backend == "none":
        return "Expected wait: a few seconds. No model is set, so the answer will be in the graph's own words."
    seconds = models.expected_wait(*expected_tokens(models.language))
    wait = f"{max(5, round(seconds / 5) * 5)} seconds" if seconds < 100 else f"{round(seconds / 60)} minutes"
    return f"Expected wait: about {wait}{', once the model has downloaded' if models.preparing() else ''}."
