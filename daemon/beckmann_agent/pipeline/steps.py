"""The orchestrator's steps 1 to 9. Step 10, the weekly review, is in `heartbeat.py`."""

from dataclasses import dataclass

from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.deep import Deep, no_coverage
from beckmann_agent.pipeline.insights.filing import Filing
from beckmann_agent.pipeline.insights.reuse import Reuse
from beckmann_agent.pipeline.lanes import Lane, Steps
from beckmann_agent.pipeline.lessons import Lessons
from beckmann_agent.pipeline.notes.standard import Fallback, Standard, without_graph
from beckmann_agent.pipeline.offer import Offers
from beckmann_agent.pipeline.run import Run


@dataclass(frozen=True)
class Pipeline:
    lessons: Lessons
    reuse: Reuse
    offers: Offers
    deep: Deep
    filing: Filing
    standard: Standard

    def answer(self, run: Run) -> Steps[Result]:
        if self.lessons.may_need_the_model(run):
            yield Lane.MODEL
        if learned := self.lessons.learn(run):
            return learned
        if prior := self.reuse.prior_analysis(run):  # 1
            return prior
        consent, is_deep = run.consent, run.verdict.category != "none"  # 2
        if consent is None and is_deep:
            return self.offers.propose(run)  # 3
        outcome = (yield from self._go_deep(run)) if consent == "yes" else without_graph(run)  # 4
        if isinstance(outcome, Result):
            return outcome
        yield Lane.MODEL
        return self.standard.answer(run, outcome)  # 9

    def _go_deep(self, run: Run) -> Steps[Result | Fallback]:
        yield Lane.GRAPH
        graph = self.deep.load(run)  # 5
        if isinstance(graph, Fallback):
            return graph
        retrieval = self.deep.retrieve(run, graph)  # 6
        queued = self.deep.record_gaps(run, graph, retrieval)
        if retrieval.coverage == "none":
            return no_coverage(graph, queued)
        yield Lane.MODEL
        if prior := self.reuse.prior_analysis(run):  # the same question may have been ahead of this one in the queue
            return prior
        analysis = self.deep.write(run, graph, retrieval, queued)  # 7
        return self.filing.file(run, graph, analysis)  # 8
