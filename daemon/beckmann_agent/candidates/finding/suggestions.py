"""A model's proposals for a graph of notes, queued once each: what was decided is never proposed again."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import datetime

from beckmann_agent.candidates.drafting.suggesting import Suggester
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, GraphStamp, Sighting
from beckmann_agent.graph.loading.document import GraphDocument, fields


def queue(store: Store, suggester: Suggester, document: GraphDocument, now: datetime) -> Iterator[str]:
    """The id of each new candidate, as soon as it is stored."""
    graph = suggester.graph
    ids = [fields(record).get("id") for record in document.records("entities")]
    positions = {node_id: number for number, node_id in reversed(list(enumerate(ids)))}

    with store.book.locked() as book:
        known = {_key_of(each.draft) for each in book.candidates.values() if each.draft.evidence}

    def is_new(nodes: Sequence[str], sentences: Sequence[str]) -> bool:
        return known.isdisjoint(_key(nodes, sentence) for sentence in sentences)

    for draft in suggester.drafts(is_new):
        with store.book.locked() as book:
            if _key_of(draft) in book.sightings:  # another process has been quicker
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
            book.write(candidate, Sighting(key=_key_of(draft), candidate=candidate.id, at=now))
        yield candidate.id


def _key(nodes: Sequence[str], sentence: str) -> str:
    """Without the graph's name, which is that of a folder that may be copied or renamed."""
    return "notes:" + hashlib.sha256(ascii([*sorted(nodes), sentence]).encode()).hexdigest()[:24]


def _key_of(draft: Draft) -> str:
    return _key([draft.entity_id] if draft.entity_id else draft.relations[0].ends, draft.evidence)
