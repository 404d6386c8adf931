"""Closes the candidates that a new release of the graph covers, and tells those who asked."""

from collections import defaultdict

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding.matching import phrasings
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Case, GraphStamp, Sighting
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.storage.markup import code, inline
from beckmann_agent.storage.templates import fill

_QUESTIONS_LISTED = 50


def close_covered(store: Store, coverage: Coverage, outbox: Outbox) -> None:
    stamp = GraphStamp.of(coverage.graph)
    due = [case for case in store.cases() if _is_due(case, stamp)]
    verdicts = {case.candidate.id: coverage.covering(case.candidate, unanswered(case)) for case in due}
    with store.locked() as ledger:
        current = [ledger.case(each) for each in verdicts if each in ledger.candidates]
        current = [case for case in current if _is_due(case, stamp)]  # another process may have been quicker
        closed = [case for case in current if verdicts[case.candidate.id]]
        for case in closed:  # before closing: a crash may repeat a note, but never loses one
            _tell_askers(case, verdicts[case.candidate.id], stamp, outbox)
        store.update([case.candidate.but(closed_by=stamp) for case in closed])
        still_open = (case.candidate for case in current if not verdicts[case.candidate.id])
        ledger.write(*(each.but(checked=stamp.content_hash) for each in still_open))


def unanswered(case: Case) -> list[str]:
    return phrasings(each for each in case.sightings if not each.answered)


def _is_due(case: Case, stamp: GraphStamp) -> bool:
    """The starter graph is a stand-in, and never settles a gap in a real one."""
    candidate = case.candidate
    unchecked = stamp.content_hash not in (candidate.graph.content_hash, candidate.checked)
    return unchecked and candidate.status in ("open", "accepted") and stamp.starter <= candidate.graph.starter


def _tell_askers(case: Case, nodes: list[str], stamp: GraphStamp, outbox: Outbox) -> None:
    audiences: dict[str | None, list[Sighting]] = defaultdict(list)
    for sighting in case.sightings:
        if sighting.questions and not sighting.sender:
            audiences[sighting.persona].append(sighting)
    for persona, sightings in audiences.items():
        lines = [_asked_line(each) for each in sightings[-_QUESTIONS_LISTED:]]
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


def _asked_line(sighting: Sighting) -> str:
    answer = f", in {code(f'{sighting.asker}.answer.md')}" if sighting.asker else ""
    return f"- {inline(sighting.questions[0])} ({sighting.at:%Y-%m-%d}{answer})"
