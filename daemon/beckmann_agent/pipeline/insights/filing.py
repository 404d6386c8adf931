"""Step 8: keep the analysis, reflect on it, and file its insight by scope."""

from collections.abc import Sequence
from dataclasses import dataclass

from beckmann_agent.faults import Faults
from beckmann_agent.graph.model import Graph, release_name
from beckmann_agent.memory.analyses.insights import file_of
from beckmann_agent.memory.analyses.shelf import Match, Shelf
from beckmann_agent.memory.analyses.stored import StoredAnalysis
from beckmann_agent.memory.store import Memories
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.analysis.compose import Analysis
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten

_DOMAINS: dict[str, str | None] = {"epistemological": None, "none": "general"}  # None: broad enough for hot memory


@dataclass(frozen=True)
class Filing:
    memories: Memories
    shelf: Shelf
    faults: Faults

    def file(self, run: Run, graph: Graph, analysis: Analysis) -> Result:
        """If it cannot be filed, the answer still goes out, and says so."""
        question = run.question
        answer, sources = analysis.markdown + run.say(analysis.foot), [*dict.fromkeys(n.path for n in analysis.notes)]
        with self.faults.tolerated("file the analysis", run.notices):
            nearest = (match.stored for match in self.nearest(run) if not (analysis.case or match.stored.case))
            replaced = [each.id for each in nearest if run.same_question(each.question, question.text)]
            with run.scope.lock:
                stored = StoredAnalysis(
                    id=self.memories.of(run.scope.main).corrections.next_id(run.now()),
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
                stored.write(file_of(run.scope, stored.id))
                return self.complete(run, stored, replaced)
        return run.result("graph", answer, sources=sources, **details_of(analysis))

    def complete(self, run: Run, stored: StoredAnalysis, replaced: Sequence[str] = ()) -> Result:
        """Everything after the analysis file. Safe to repeat, which is how a crash half-way is mended."""
        memory, project = self.memories.of(run.scope), run.question.project
        with self.faults.tolerated("file the insight", run.notices), run.scope.lock:
            if all(record.id != stored.id for record in memory.corrections.records()):
                memory.corrections.append(_record(stored), run.now())
            domain = _DOMAINS.get(stored.category, stored.category)
            memory.file_insight(stored.id, stored.key_insight, run.now(), domain=domain, project=project)
            for earlier in replaced:
                memory.withdraw(earlier, f"superseded by {stored.id}", run.now())
        return run.result("graph", stored.answer, sources=stored.sources, analysis=stored.id, **details_of(stored))

    def nearest(self, run: Run) -> list[Match]:
        return self.shelf.nearest(run.scope, run.question.id, run.question.text, run.question.project)


def details_of(found: Analysis | StoredAnalysis) -> dict[str, object]:
    return {"model": found.model, "coverage": found.coverage, "nodes": found.nodes, "path": found.path}


def _record(stored: StoredAnalysis) -> str:
    kind = "general" if stored.category == "none" else stored.category
    record = (
        f"[{stored.id}]\nQuestion type: {kind}\n"
        f"Graph nodes used: {inline(', '.join(stored.nodes))}\n"
        f"Key insight: {inline(stored.key_insight)}\n"
        f"New actual level: {inline(stored.new_level)}\n"
        f"Source: {inline(release_name(stored.graph, stored.graph_version))}\n"
        f"Tags: #beckmann, #{kind}\n"
        "Status: tentative — promote after 3x validation"
    )
    thought = reflection(f"Beckmann analysis — {kind}", stored.reflection, stored.lesson)
    conflict = f"- #conflict Analysis {stored.id} disagrees with this hot line, which stays: "
    return "\n\n".join([record, thought, *(conflict + inline(shorten(line, 300)) for line in stored.conflicts)])


def reflection(context: str, finding: str, lesson: str) -> str:
    return f"CONTEXT: {inline(context)}\nREFLECTION: {inline(finding)}\nLESSON: {inline(lesson)}"
