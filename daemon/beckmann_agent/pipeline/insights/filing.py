"""Step 8: keep the analysis, reflect on it, and file its insight by scope."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from beckmann_agent.faults import EXPECTED, Faults
from beckmann_agent.graph.model import Graph, release_name
from beckmann_agent.memory.analyses.filing import Finished
from beckmann_agent.memory.analyses.shelf import Match, Shelf
from beckmann_agent.memory.analyses.stored import StoredAnalysis
from beckmann_agent.memory.store import Memories
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.analysis.compose import Analysis
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact

_LATER = "The analysis waits, and is filed as soon as that can be done."


@dataclass(frozen=True)
class Filing:
    memories: Memories
    shelf: Shelf
    faults: Faults

    def file(self, run: Run, graph: Graph, analysis: Analysis) -> Result:
        """If it cannot be filed now, the answer still goes out, and says so."""
        question, memory = run.question, self.memories.of(run.scope)
        answer, sources = analysis.markdown + run.say(analysis.foot), [*dict.fromkeys(n.path for n in analysis.notes)]
        stored = StoredAnalysis(
            id="",
            question=redact(question.text),
            question_id=question.id,
            category=run.verdict.category,
            coverage=analysis.coverage,
            case=analysis.case,
            project=question.project,
            created=run.now().isoformat(timespec="seconds"),
            model=analysis.model,
            graph=graph.name,
            graph_version=graph.version,
            graph_hash=graph.content_hash,
            key_insight=analysis.key_insight,
            new_level=analysis.new_level,
            reflection=analysis.reflection,
            lesson=analysis.lesson,
            conflicts=analysis.conflicts,
            nodes=analysis.nodes,
            path=analysis.path,
            reasons=analysis.reasons,
            sources=sources,
            answer=answer,
        )
        replaced: list[str] = []
        with self._or_later(run, "file the analysis", _finished(stored, replaced)):
            memory.file_waiting(run.now())  # this one may replace one of them
            nearest = (match.stored for match in self.nearest(run) if not (analysis.case or match.stored.case))
            replaced += [each.id for each in nearest if run.same_question(each.question, question.text)]
            with run.scope.lock:
                return self.complete(run, memory.write_analysis(stored, run.now()), replaced)
        return run.result("graph", answer, sources=sources, **details_of(analysis))

    def complete(self, run: Run, stored: StoredAnalysis, replaced: Sequence[str] = ()) -> Result:
        with self._or_later(run, "file the insight", finished := _finished(stored, replaced)):
            self.memories.of(run.scope).complete_analysis(finished, run.now())
        return run.result("graph", stored.answer, sources=stored.sources, analysis=stored.id, **details_of(stored))

    def nearest(self, run: Run) -> list[Match]:
        return self.shelf.nearest(run.scope, run.question.id, run.question.text, run.question.project)

    @contextmanager
    def _or_later(self, run: Run, what: str, finished: Finished) -> Iterator[None]:
        try:
            yield
        except EXPECTED as error:
            run.notices.append(f"{self.faults.report(what, error)} {_LATER}")
            self.memories.unfiled.hold(run.scope, finished)
            run.bookkeeping["save the analysis that waits"] = self.memories.unfiled.save


def details_of(found: Analysis | StoredAnalysis) -> dict[str, object]:
    return {"model": found.model, "coverage": found.coverage, "nodes": found.nodes, "path": found.path}


def _finished(stored: StoredAnalysis, replaced: Sequence[str]) -> Finished:
    return Finished(stored, release_name(stored.graph, stored.graph_version), replaced)
