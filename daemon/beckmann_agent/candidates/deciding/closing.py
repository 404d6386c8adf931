"""Closes the candidates that a new release of the graph covers, and tells those who asked."""

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding.matching import phrasings
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Case, GraphStamp
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import code, inline
from beckmann_agent.storage.templates import fill

_QUESTIONS_LISTED = 50


def close_covered(store: Store, coverage: Coverage, outbox: Outbox) -> None:
    stamp = GraphStamp.of(coverage.graph)
    due = [case for case in store.book.cases() if _is_due(case, stamp)]
    verdicts = {case.candidate.id: coverage.covering(case.candidate, unanswered(case)) for case in due}
    with store.book.locked() as book:
        current = (book.case(each) for each in verdicts if each in book.candidates)
        due = [case for case in current if _is_due(case, stamp)]  # another process may have been quicker
        closed = [case for case in due if verdicts[case.candidate.id]]
        for case in closed:  # before closing: a crash may repeat a note, but never loses one
            _tell_askers(case, verdicts[case.candidate.id], stamp, outbox)
        store.update([case.candidate.but(closed_by=stamp) for case in closed])
        book.write(*(case.candidate.but(checked=stamp.content_hash) for case in due if not verdicts[case.candidate.id]))


def unanswered(case: Case) -> list[str]:
    return phrasings(each for each in case.sightings if not each.answered)


def _is_due(case: Case, stamp: GraphStamp) -> bool:
    """The starter graph is a stand-in, and never settles a gap in a real one."""
    candidate = case.candidate
    unchecked = stamp.content_hash not in (candidate.graph.content_hash, candidate.checked)
    return unchecked and candidate.status in ("open", "accepted") and stamp.starter <= candidate.graph.starter


def _tell_askers(case: Case, nodes: list[str], stamp: GraphStamp, outbox: Outbox) -> None:
    asked = (each for each in case.sightings if each.questions and not each.sender)
    for persona, sightings in grouped(asked, lambda each: each.persona or "").items():
        lines = []
        for each in sightings[-_QUESTIONS_LISTED:]:
            answer = f", in {code(f'{each.asker}.answer.md')}" if each.asker else ""
            lines.append(f"- {inline(each.questions[0])} ({each.at:%Y-%m-%d}{answer})")
        if len(sightings) > len(lines):
            lines.append(f"- and {len(sightings) - len(lines)} earlier ones")
        note = fill(
            "candidates/templates/covered.md",
            title=inline(case.candidate.draft.title),
            graph=inline(stamp.title),
            nodes=", ".join(map(code, nodes)),
            id=case.candidate.id,
            questions="\n".join(lines),
            command=code(f"beckmann ask --deep --fresh{f' --persona {persona}' if persona else ''} QUESTION"),
        )
        outbox.notice(f"{case.candidate.id}-covered", note)
