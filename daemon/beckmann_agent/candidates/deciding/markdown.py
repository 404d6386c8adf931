"""queue.md and the report for a graph's author."""

import re
from collections.abc import Sequence

from beckmann_agent.candidates.deciding.queue import Entry, with_status
from beckmann_agent.candidates.model import Decision
from beckmann_agent.candidates.wording import arrow, counted, kind_name
from beckmann_agent.outbox.ticks import box, ticked
from beckmann_agent.storage.markup import code, fenced, inline, quote
from beckmann_agent.storage.templates import fill

_IN_FULL = 100
_QUESTIONS = 5
_TICK = re.compile(r"(accept|reject) (BKM-\S+-EXT)")
_AUTHORS = {
    "model": "Drafted by a language model; check the facts.",
    "agent": "Drafted by another agent; check the facts.",
    "sender": "Described by a sender.",
}


def queue_page(entries: Sequence[Entry]) -> str:
    waiting = with_status(entries, "open")
    statuses = [entry.status for entry in entries]
    summary = ", ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    sections = [
        _section("To review", [entry for entry in waiting if not entry.graph.starter]),
        _section("To review: gaps in the starter graph", [entry for entry in waiting if entry.graph.starter]),
        _brief("Accepted, waiting for the graph", with_status(entries, "accepted")),
        _brief("Closed", with_status(entries, "closed")),
        _brief("Rejected", with_status(entries, "rejected")),
    ]
    page = fill(
        "candidates/templates/queue.md", summary=summary or "none yet", sections="\n\n".join(filter(None, sections))
    )
    return page.rstrip() + "\n"


def ticked_decisions(page: str) -> dict[str, Decision]:
    """Both boxes ticked decide nothing."""
    ticks = {(found[1], found[2]) for label in ticked(page) if (found := _TICK.fullmatch(label))}
    return {
        candidate_id: "accepted" if verb == "accept" else "rejected"
        for verb, candidate_id in sorted(ticks)
        if not {("accept", candidate_id), ("reject", candidate_id)} <= ticks
    }


def report(entries: Sequence[Entry], graph: str, patch: str) -> str:
    details = [f"## {number}. {inline(entry.title)}\n\n{details_of(entry)}" for number, entry in enumerate(entries, 1)]
    return fill(
        "candidates/templates/report.md",
        graph=inline(graph),
        additions=counted(len(entries), "addition"),
        details="\n\n".join(details) or "Nothing has been accepted yet.",
        patch=fenced(patch, "json"),
    )


def details_of(entry: Entry) -> str:
    kind = kind_name(entry.kind).capitalize()
    typed = f" of type {code(entry.entity_type)}" if entry.entity_type else ""
    parts = [f"{kind}{typed}. {_demand(entry)}, last on {entry.last_seen:%Y-%m-%d}.", quote(entry.description)]
    if note := _AUTHORS.get(entry.described_by):
        parts.append(f"*{note}*")
    if entry.relations:
        parts.append("Proposed relations:\n\n" + "\n".join(f"- {arrow(each)}" for each in entry.relations))
    if entry.questions:
        parts.append("Asked as:\n\n" + "\n".join(f"- {inline(each)}" for each in entry.questions[:_QUESTIONS]))
    return "\n\n".join(parts)


def _demand(entry: Entry) -> str:
    times = "once" if entry.count == 1 else f"{entry.count} times"
    return f"Met {times}" + (f" by {entry.senders} senders" if entry.senders > 1 else "")


def _section(heading: str, entries: Sequence[Entry]) -> str:
    parts = [
        f"### {number}. {inline(entry.title)}\n\n{details_of(entry)}\n\nYour decision:\n\n"
        f"{box(f'accept {entry.id}')}\n{box(f'reject {entry.id}')}"
        for number, entry in enumerate(entries[:_IN_FULL], 1)
    ]
    return "\n\n".join([f"## {heading}", *parts, *_more(entries)]) if entries else ""


def _brief(heading: str, entries: Sequence[Entry]) -> str:
    lines = "\n".join(map(_line, entries[:_IN_FULL]))
    return "\n\n".join([f"## {heading}", lines, *_more(entries)]) if entries else ""


def _line(entry: Entry) -> str:
    remark = f"covered by {entry.closed_by.title}" if entry.closed_by else entry.reason
    remarks = [_demand(entry).lower(), "starter graph" if entry.graph.starter else "", inline(remark)]
    return f"- {inline(entry.title)} ({code(entry.id)}): {'; '.join(filter(None, remarks))}"


def _more(entries: Sequence[Entry]) -> list[str]:
    hidden = len(entries) - _IN_FULL
    return [f"{hidden} more are in `queue.json` and `beckmann candidates list --all`."] if hidden > 0 else []
