"""The offline pages that show candidates: the queue's, and an answer's."""

from collections import Counter
from collections.abc import Sequence

from beckmann_agent.candidates.deciding.queue import Entry, entries, with_status
from beckmann_agent.candidates.model import Case
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.view.page import render_page
from beckmann_agent.outbox.result import Result
from beckmann_agent.storage.markup import counted


def queue_picture(graph: Graph, queue: Sequence[Entry], cases: Sequence[Case]) -> str:
    """Every candidate that waits for this graph, with all of its questions, and a count of the others."""
    waiting = with_status(queue, "open", "accepted")
    shown = [entry for entry in waiting if entry.graph.starter == graph.starter]
    left_out = Counter(entry.status for entry in with_status(queue, "closed", "rejected"))
    others = [counted(number, f"{status} candidate") for status, number in left_out.items()]
    if apart := len(waiting) - len(shown):
        others.append(f"{counted(apart, 'candidate')} for {'another' if graph.starter else 'the starter'} graph")
    questions = {case.candidate.id: case.questions() for case in cases}
    return render_page(
        graph,
        heading="Extension candidates",
        proposals=[_proposal(entry, questions[entry.id]) for entry in shown],
        remarks=[f"Not on this page, but in queue.md beside it: {', '.join(others)}."] if others else [],
    )


def answer_picture(graph: Graph, result: Result, cases: Sequence[Case]) -> str:
    """An answer's question and path, and the gaps that it met. It may be passed on, so it holds no other question."""

    def was_met(case: Case) -> bool:
        asked = any(each.key.startswith(f"question:{result.id}:") for each in case.sightings)
        return asked or case.candidate.id in result.answer

    ids = [each for each in (result.analysis, result.id) if each]
    return render_page(
        graph,
        trail={"question": result.question, "nodes": result.nodes, "path": result.path, "ids": ids},
        proposals=[_proposal(entry, []) for entry in entries(list(filter(was_met, cases)))],
    )


def _proposal(entry: Entry, questions: Sequence[str]) -> dict[str, object]:
    node = "about" if entry.kind == "new_type" else "node"  # a type is for a node that the graph has
    return entry.model_dump(include={"id", "title", "description", "evidence", "status", "count", "senders"}) | {
        node: entry.entity_id or "",
        "type": entry.entity_type or "",
        "kind": entry.kind.replace("_", " "),
        "last": f"{entry.last_seen:%Y-%m-%d}",
        "unwritten": entry.described_by == "nobody",
        "remark": f"Covered by {entry.closed_by.title}." if entry.closed_by else "",
        "relations": [[*each.triple, each.description] for each in entry.relations],
        "questions": questions,
    }
