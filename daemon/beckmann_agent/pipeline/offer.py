"""Step 3: ask before going deep."""

from collections.abc import Callable
from dataclasses import dataclass

from beckmann_agent.faults import Faults
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import SKILL_NAME, Graph
from beckmann_agent.memory.analyses.shelf import Match
from beckmann_agent.models.hub import Models
from beckmann_agent.outbox.deep_page import verdict_in
from beckmann_agent.outbox.result import Coverage, Result
from beckmann_agent.pipeline import messages
from beckmann_agent.pipeline.analysis.compose import expected_tokens
from beckmann_agent.pipeline.insights.reuse import Reuse
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.markup import code, inline, shorten

NEAREST_SHOWN = 4
_OUTLOOKS: dict[Coverage, str] = {
    "subject": "Expected coverage: **subject**. Nearest nodes in {graph}: {nodes}.",
    "method": "Expected coverage: **method**. It seems that {graph} lacks this subject, so a yes would apply its "
    "method to your case, and queue the subject for its author. Nearest nodes in {graph}: {nodes}.",
    "none": "Expected coverage: **none**. **Warning:** {graph} seems not to cover this question. A yes would then "
    "bring a standard answer, and queue the gap for the graph's author.",
}


@dataclass(frozen=True)
class Offers:
    reuse: Reuse
    graphs: GraphSource
    quick_retriever: Callable[[Graph], Retriever]  # one that can answer at once
    models: Models
    flagged: Callable[[str], bool]
    faults: Faults

    def propose(self, run: Run) -> Result:
        (message, coverage), near = self._message(run), self.reuse.near(run)
        text = "\n\n".join(filter(None, (message, _choice(run, near) if near else "", self._expected_wait())))
        return run.result("offer", run.say(text), coverage=coverage, analysis=near and near.stored.id)

    def is_needed(self, run: Run) -> bool:
        """Whether the question would get an offer, for a client that can ask on the spot."""
        is_open = run.lesson is None and run.consent is None
        return is_open and run.verdict.category != "none" and not self.reuse.has_prior(run)

    def message(self, run: Run) -> str:
        return self._message(run)[0]

    def _message(self, run: Run) -> tuple[str, Coverage | None]:
        fixed = messages.OFFER.format(category=messages.CATEGORY_NAMES[run.verdict.category])
        with self.faults.tolerated("look ahead in the graph", run.notices):
            if graph := self.graphs.peek():
                found = self.quick_retriever(graph).retrieve(graph, run.question.text, run.verdict.category)
                nearest = [node.id for node in found.nodes if not self.flagged(node.id)][:NEAREST_SHOWN]
                which = "the starter graph" if graph.starter else "the graph"
                outlook = _OUTLOOKS[found.coverage].format(graph=which, nodes=", ".join(map(code, nearest)))
                if not graph.starter and graph.name != SKILL_NAME:  # the fixed message names Beckmann's
                    outlook += f" The graph in use is {code(graph.name)}."
                return f"{fixed}\n\n{outlook}", found.coverage
        return f"{fixed}\n\nThe graph is not loaded yet, so the nearest nodes cannot be shown.", None

    def _expected_wait(self) -> str:
        models = self.models
        if models.language.name == "none":
            return "Expected wait: a few seconds. No model is set, so the answer will be in the graph's own words."
        seconds = models.expected_wait(*expected_tokens(models.language))
        wait = f"{max(5, round(seconds / 5) * 5)} seconds" if seconds < 100 else f"{round(seconds / 60)} minutes"
        return f"Expected wait: about {wait}{', once the model has downloaded' if models.preparing() else ''}."


def _choice(run: Run, near: Match) -> str:
    asked, finding = inline(shorten(near.stored.question, 400)), verdict_in(near.stored.answer)
    return (
        f"A related question has an analysis: “{asked}” ({run.cite(near.file)}).\n\n"
        f"> {finding or inline(near.stored.key_insight)}\n\nIf that is your question, choose *use that analysis*."
    )
