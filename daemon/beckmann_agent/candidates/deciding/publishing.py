"""The files in outbox/extension-candidates. They are a view of the ledger, and can be deleted at any time."""

import json
from pathlib import Path

from beckmann_agent.candidates.deciding.markdown import queue_page, ticked_decisions
from beckmann_agent.candidates.deciding.queue import Entry, Queue, schema, with_status
from beckmann_agent.candidates.model import Decision
from beckmann_agent.candidates.wording import kind_name
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.view.page import render_page
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import UndecodableError, read_text

_PICTURED = 60


class QueueFolder:
    def __init__(self, outbox_root: Path) -> None:
        self.path = outbox_root / "extension-candidates"

    def stamps(self) -> list[Stamp | None]:
        return [stamp(self.path / name) for name in ("queue.md", "queue.json", "index.html")]

    def ticks(self) -> dict[str, Decision]:
        try:
            return ticked_decisions(read_text(self.path / "queue.md"))
        except UndecodableError:
            return {}

    def write(self, entries: list[Entry], graph: Graph | None, seen: Stamp | None) -> bool:
        """`seen` is queue.md's stamp from before its ticks were read. False if it has been saved since."""
        write_if_changed(
            self.path / "queue.json", Queue(version=1, candidates=entries).model_dump_json(indent=2) + "\n"
        )
        write_if_changed(self.path / "queue.schema.json", json.dumps(schema(), indent=2) + "\n")
        if graph is not None:
            live = [each for each in with_status(entries, "open", "accepted") if each.graph.starter == graph.starter]
            page = render_page(graph, heading="Extension candidates", proposals=list(map(_proposal, live[:_PICTURED])))
            write_if_changed(self.path / "index.html", page)
        text = queue_page(entries)
        if stamp(self.path / "queue.md") != seen:
            return False
        write_if_changed(self.path / "queue.md", text)
        return True


def _proposal(entry: Entry) -> dict[str, object]:
    return entry.model_dump(include={"id", "title", "description", "status", "count", "senders"}) | {
        "node": entry.entity_id or "",
        "type": entry.entity_type or "",
        "kind": kind_name(entry.kind),
        "relations": [relation.triple for relation in entry.relations],
        "questions": entry.questions[:5],
    }
