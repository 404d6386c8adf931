"""The files in outbox/extension-candidates. They are a view of the book, and can be deleted at any time."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from beckmann_agent.candidates.deciding.pictures import queue_picture
from beckmann_agent.candidates.deciding.queue import Entry, Queue, entries, schema, with_status
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.errors import UsageError
from beckmann_agent.graph.model import Graph
from beckmann_agent.outbox.ticks import box, ticked, unread
from beckmann_agent.outbox.unread import HOW_TO_TICK, tell
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.markup import code, inline
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import UndecodableError, read_text

_IN_FULL = 100
_TICK = re.compile(r"(accept|reject) (BKM-\S+-EXT)")


def stamps(folder: Path) -> list[Stamp | None]:
    return [stamp(folder / name) for name in ("queue.md", "queue.json", "index.html")]


def publish(store: Store, folder: Path, graph: Graph | None) -> object:
    """Returns the book's revision that the files now show; None if queue.md was saved after its ticks were read."""
    with store.book.locked() as book:
        seen = stamp(folder / "queue.md")
        with suppress(UndecodableError):
            _take_ticks(store, marked := read_text(folder / "queue.md"))
            if doubt := _doubt(marked):
                tell(folder.parent, folder / "queue.md", marked, doubt)
        cases = book.cases()
        queue = entries(cases)
        write_if_changed(folder / "queue.json", Queue(version=1, candidates=queue).model_dump_json(indent=2) + "\n")
        write_if_changed(folder / "queue.schema.json", json.dumps(schema(), indent=2) + "\n")
        if graph is not None:
            write_if_changed(folder / "index.html", queue_picture(graph, queue, cases))
        page = _queue_page(queue)
        if stamp(folder / "queue.md") != seen:
            return None
        write_if_changed(folder / "queue.md", page)
        return book.revision()


def _take_ticks(store: Store, page: str) -> None:
    """Both boxes ticked decide nothing. Only undecided candidates take a tick, so a stale page undoes nothing."""
    ticks = {(found[1], found[2]) for label in ticked(page) if (found := _TICK.fullmatch(label))}
    clear = (tick for tick in sorted(ticks) if not {("accept", tick[1]), ("reject", tick[1])} <= ticks)
    decided = ((store.book.current(candidate_id), f"{verb}ed") for verb, candidate_id in clear)
    store.update([each.but(decision=decision) for each, decision in decided if each and each.status == "open"])


def _doubt(page: str) -> UsageError | None:
    """By id and not by line, since the page is written anew."""
    ticks = {label for label in ticked(page) if _TICK.fullmatch(label)}
    both = (each for each in ticks if each.replace("accept", "reject") in ticks - {each})
    lines = [*unread(page, _TICK).values(), *both]
    if not (ids := sorted({found[2] for line in lines if (found := _TICK.search(line))})):
        return None
    return UsageError(f"The marks for {', '.join(ids)} are not one clear tick, so they were cleared.", HOW_TO_TICK)


def _queue_page(queue: Sequence[Entry]) -> str:
    waiting, statuses = with_status(queue, "open"), Counter(entry.status for entry in queue)
    groups = {
        "To review": [entry for entry in waiting if not entry.graph.starter],
        "To review: gaps in the starter graph": [entry for entry in waiting if entry.graph.starter],
        "Accepted, waiting for the graph": with_status(queue, "accepted"),
        "Closed": with_status(queue, "closed"),
        "Rejected": with_status(queue, "rejected"),
    }
    summary = ", ".join(f"{count} {status}" for status, count in statuses.items()) or "none yet"
    sections = "\n\n".join(f"## {heading}\n\n{_section(group)}" for heading, group in groups.items() if group)
    return fill("candidates/templates/queue.md", summary=summary, sections=sections).rstrip() + "\n"


def _section(group: Sequence[Entry]) -> str:
    shown, hidden = group[:_IN_FULL], len(group) - _IN_FULL
    more = f"\n\n{hidden} more are in `queue.json` and `beckmann candidates list --all`." if hidden > 0 else ""
    if shown[0].status != "open":
        return "\n".join(map(_line, shown)) + more
    in_full = (
        f"### {number}. {inline(entry.title)}\n\n{entry.details()}\n\nYour decision:\n\n"
        f"{box(f'accept {entry.id}')}\n{box(f'reject {entry.id}')}"
        for number, entry in enumerate(shown, 1)
    )
    return "\n\n".join(in_full) + more


def _line(entry: Entry) -> str:
    remark = f"covered by {entry.closed_by.title}" if entry.closed_by else entry.reason
    remarks = [entry.demand().lower(), "starter graph" if entry.graph.starter else "", inline(remark)]
    return f"- {inline(entry.title)} ({code(entry.id)}): {'; '.join(filter(None, remarks))}"
