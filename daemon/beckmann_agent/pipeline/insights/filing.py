"""Step 8: keep the analysis, reflect on it, and file its insight by scope."""

from pathlib import Path

from beckmann_agent.graph.model import Graph, release_name
from beckmann_agent.memory.analyses.shelf import StoredAnalysis
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.analysis.compose import Analysis
from beckmann_agent.pipeline.rooms import Rooms, side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten


def file_analysis(run: Run, graph: Graph, analysis: Analysis) -> Result:
    question, rooms = run.question, run.rooms
    author = "No model wrote this." if analysis.model == "none" else f"Prose by {inline(analysis.model)}."
    answer = analysis.markdown + run.say(f"\n*{author} Nodes and edges were chosen and checked by code.*")
    details = {"nodes": list(analysis.nodes), "path": [list(triple) for triple in analysis.path]}
    with side_effect("file the analysis"):
        replaced = _earlier_versions(run)
        with rooms.memory.lock:
            stored = StoredAnalysis(
                id=_free_id(rooms, question.persona),
                question=redact(question.text),
                question_id=question.id,
                category=run.verdict.category,
                project=question.project,
                created=rooms.now().isoformat(timespec="seconds"),
                model=analysis.model,
                graph=graph.name,
                graph_version=graph.version,
                graph_hash=graph.content_hash,
                key_insight=analysis.key_insight,
                new_level=analysis.new_level,
                reflection=analysis.reflection,
                lesson=analysis.lesson,
                conflicts=list(analysis.conflicts),
                nodes=list(analysis.nodes),
                path=[list(triple) for triple in analysis.path],
                answer=answer,
            )
            result = complete_filing(run, stored, rooms.shelf.add(stored, question.persona))
            for earlier in replaced:
                withdraw(rooms, earlier, question.persona, f"superseded by {stored.id}")
        return result
    return run.result("graph", answer, model=analysis.model, **details)


def complete_filing(run: Run, stored: StoredAnalysis, file: Path) -> Result:
    """Everything after the analysis file. Safe to repeat, which is how a crash half-way is mended."""
    rooms, question = run.rooms, run.question
    with side_effect("file the insight"), rooms.memory.lock:
        if not _is_recorded(run, stored.id, file):
            run.log("\n\n".join([_record(stored), _reflection(stored), *_conflicts(stored)]))
        if not question.persona:
            domain = None if question.project else _DOMAINS.get(stored.category, stored.category)
            rooms.memory.file_insight(
                stored.id,
                stored.key_insight,
                f"analyses/{file.name}",
                now=rooms.now(),
                domain=domain,
                project=question.project,
            )
    return run.result(
        "graph", stored.answer, nodes=stored.nodes, path=stored.path, model=stored.model, analysis=stored.id
    )


def withdraw(rooms: Rooms, analysis_id: str, persona: str | None, status: str) -> None:
    """Stop an analysis from being reused, and take its line out of memory. Its file stays."""
    with rooms.memory.lock:
        rooms.shelf.set_status(rooms.shelf.folder(persona) / f"{Path(analysis_id).name}.md", status)
        if not persona:
            rooms.memory.withdraw_insight(analysis_id, rooms.now())
            rooms.memory.corrections.set_status(analysis_id, status)


_DOMAINS: dict[str, str | None] = {"epistemological": None, "none": "general"}  # None: broad enough for hot memory


def _earlier_versions(run: Run) -> list[str]:
    question, embedder = run.question, run.rooms.models.embedder()
    matches = run.rooms.shelf.nearest(question.id, question.text, question.project, question.persona, embedder)
    return [match.stored.id for match in matches if run.same_question(match.stored.question, question.text)]


def _free_id(rooms: Rooms, persona: str | None) -> str:
    day, _, first = rooms.memory.corrections.next_id(rooms.now()).rpartition("-")
    number = int(first)
    while (rooms.shelf.folder(persona) / f"{day}-{number:03d}.md").exists():
        number += 1
    return f"{day}-{number:03d}"


def _is_recorded(run: Run, analysis_id: str, file: Path) -> bool:
    log = file.parent.parent / "corrections.md"
    if run.question.persona:
        return log.exists() and f"[{analysis_id}]".encode() in log.read_bytes()
    return any(record.id == analysis_id for record in run.rooms.memory.corrections.records())


def _record(stored: StoredAnalysis) -> str:
    return "\n".join(
        [
            f"[{stored.id}]",
            f"Question type: {stored.category}",
            f"Graph nodes used: {inline(', '.join(stored.nodes))}",
            f"Key insight: {inline(stored.key_insight)}",
            f"New actual level: {inline(stored.new_level)}",
            f"Source: {inline(release_name(stored.graph, stored.graph_version))}",
            f"Tags: #beckmann, #{stored.category}",
            "Status: tentative — promote after 3x validation",
        ]
    )


def _reflection(stored: StoredAnalysis) -> str:
    return reflection(f"Beckmann analysis — {stored.category}", stored.reflection, stored.lesson)


def reflection(context: str, finding: str, lesson: str) -> str:
    return f"CONTEXT: {inline(context)}\nREFLECTION: {inline(finding)}\nLESSON: {inline(lesson)}"


def _conflicts(stored: StoredAnalysis) -> list[str]:
    return [
        f"- #conflict Analysis {stored.id} disagrees with this hot line, which stays: {inline(shorten(line, 300))}"
        for line in stored.conflicts
    ]
