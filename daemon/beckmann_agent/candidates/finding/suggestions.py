"""A model's proposals for a graph of notes, queued once each: what was decided is never proposed again."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime

from beckmann_agent.candidates.drafting.suggesting import Suggester
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, GraphStamp, Sighting
from beckmann_agent.graph.loading.document import GraphDocument, fields


def queue(store: Store, suggester: Suggester, document: GraphDocument, now: datetime) -> Iterator[str]:
    """The id of each new candidate, as soon as it is stored."""
    graph = suggester.graph
    ids = [fields(record).get("id") for record in document.records("entities")]
    positions = {node_id: number for number, node_id in reversed(list(enumerate(ids)))}

    def key(nodes: Sequence[str]) -> str:
        return "notes:" + hashlib.sha256(ascii([graph.name, *sorted(nodes)]).encode()).hexdigest()[:24]

    def is_new(nodes: Sequence[str]) -> bool:
        with store.book.locked() as book:
            return key(nodes) not in book.sightings

    for draft in suggester.drafts(is_new):
        about = [draft.entity_id] if draft.entity_id else draft.relations[0].ends
        with store.book.locked() as book:
            if key(about) in book.sightings:  # another process has been quicker
                continue
            candidate = Candidate(
                id=store.new_id(now),
                kind="new_type" if draft.entity_id else "new_relation",
                cause="reported",
                category="none",
                draft=draft,
                graph=GraphStamp.of(graph),
                position=positions.get(draft.entity_id, 0),
            )
            book.write(candidate, Sighting(key=key(about), candidate=candidate.id, at=now))
        yield candidate.id
