"""Step 3: ask before going deep."""

from collections.abc import Callable
from dataclasses import dataclass

from beckmann_agent.faults import Faults
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.hub import Models
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.analysis.compose import expected_tokens
from beckmann_agent.pipeline.insights.reuse import Reuse
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.markup import code

NEAREST_SHOWN = 4


@dataclass(frozen=True)
class Offers:
    reuse: Reuse
    graphs: GraphSource
    quick_retriever: Callable[[Graph], Retriever]  # one that can answer at once
    models: Models
    flagged: Callable[[str], bool]
    faults: Faults

    def propose(self, run: Run) -> Result:
        parts = (self.message(run), self.reuse.related_note(run), self._expected_wait())
        return run.result("offer", run.say("\n\n".join(filter(None, parts))))

    def is_needed(self, run: Run) -> bool:
        """Whether the question would get an offer, for a client that can ask on the spot."""
        return run.lesson is None and run.verdict.category != "none" and not self.reuse.has_prior(run)

    def message(self, run: Run) -> str:
        fixed = messages.OFFER.format(category=messages.CATEGORY_NAMES[run.verdict.category])
        outlook = "The graph is not loaded yet, so the nearest nodes cannot be shown."
        with self.faults.tolerated("look ahead in the graph", run.notices):
            if graph := self.graphs.peek():
                outlook = self._outlook(run, graph)
        return f"{fixed}\n\n{outlook}"

    def _outlook(self, run: Run, graph: Graph) -> str:
        which = "the starter graph" if graph.starter else "the graph"
        retrieval = self.quick_retriever(graph).retrieve(graph, run.question.text, run.verdict.category)
        if not retrieval.covered:
            return (
                f"**Warning:** {which} seems not to cover this question. A yes would then bring a standard answer, "
                "and queue the gap for the graph's author."
            )
        nearest = [node.id for node in retrieval.nodes if not self.flagged(node.id)][:NEAREST_SHOWN]
        return f"Nearest nodes in {which}: {', '.join(map(code, nearest))}."

    def _expected_wait(self) -> str:
        models = self.models
        if models.language.name == "none":
            return "Expected wait: a few seconds. No model is set, so the answer will be in the graph's own words."
        seconds = models.expected_wait(*expected_tokens(models.language))
        wait = f"{max(5, round(seconds / 5) * 5)} seconds" if seconds < 100 else f"{round(seconds / 60)} minutes"
        return f"Expected wait: about {wait}{', once the model has downloaded' if models.preparing() else ''}."
