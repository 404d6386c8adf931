"""Merges users' bundles into the author's queue."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.drafting.style import UNNAMED
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.intake import kept_text
from beckmann_agent.candidates.finding.matching import MAX_PHRASINGS, label
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, GraphStamp, Relation, Sighting
from beckmann_agent.candidates.sharing.bundle import Bundle, Item
from beckmann_agent.language.words import key

Outcome = Literal["new", "merged", "known", "covered", "rejected", "starter", "unfit"]


@dataclass(frozen=True)
class Imported:
    title: str
    outcome: Outcome
    id: str | None = None  # in this queue


def merge(store: Store, coverage: Coverage, bundle: Bundle, now: datetime) -> list[Imported]:
    return [_merge_item(store, coverage, bundle.sender, item, now) for item in bundle.candidates]


def _merge_item(store: Store, coverage: Coverage, sender: str, item: Item, now: datetime) -> Imported:
    sent = _draft(item)
    starter = coverage.graph.starter
    if item.graph.starter and not starter:
        return Imported(sent.title, "starter")
    draft = coverage.fitted(sent, item.kind)
    if not (draft.entity_id or draft.relations) or _says_nothing(draft):
        return Imported(sent.title, "unfit")
    questions = tuple(filter(None, map(kept_text, item.questions[:MAX_PHRASINGS])))
    arrival = Candidate(
        id="",
        kind=item.kind,
        cause=item.cause,
        category=kept_text(item.category, 40),
        draft=draft,
        graph=GraphStamp.of(coverage.graph),
    )
    covered = coverage.covering(arrival.but(graph=item.graph), questions)
    texts = [*(questions if item.cause == "uncovered" else ()), label(draft)] if draft.entity_id else []
    embedder = store.embedder(*texts, starter=starter)
    key = f"bundle:{sender}:{item.id}"
    with store.locked() as ledger:
        if sender == ledger.sender and item.id in ledger.candidates:
            return Imported(draft.title, "known", item.id)
        earlier = ledger.sightings.get(key)
        known = ledger.candidates.get(earlier.candidate) if earlier else None
        known = known or store.find(draft, texts, starter, embedder)
        candidate = known or arrival.but(id=store.new_id(now), closed_by=arrival.graph if covered else None)
        sighting = Sighting(
            key=key,
            candidate=candidate.id,
            at=min(item.last_seen, now),
            count=item.count,
            questions=questions or (earlier.questions if earlier else ()),
            sender=sender,
            topic=kept_text(label(draft), 200) if draft.entity_id else "",
        )
        if earlier and (earlier.count, len(earlier.questions)) >= (sighting.count, len(sighting.questions)):
            return Imported(candidate.draft.title, "known", candidate.id)  # the same bundle, or an older one
        ledger.write(*([] if known else [candidate]), sighting)
        if known and (better := gaps.improved(known, draft)):
            store.update([better])
        return Imported(candidate.draft.title, _outcome(candidate, is_new=known is None), candidate.id)


def _outcome(candidate: Candidate, *, is_new: bool) -> Outcome:
    if candidate.status == "closed":
        return "covered"
    return "rejected" if candidate.status == "rejected" else "new" if is_new else "merged"


def _says_nothing(draft: Draft) -> bool:
    return key(draft.entity_id).startswith(UNNAMED) and draft.described_by == "nobody"


def _draft(item: Item) -> Draft:
    relations = (
        Relation(**{key: kept_text(text, 300) for key, text in relation.model_dump().items()})
        for relation in item.relations
    )
    description = kept_text(item.description, 2000) or gaps.unwritten(item.kind, [])
    return Draft(
        entity_id=kept_text(item.entity_id, 300),
        entity_type=kept_text(item.entity_type, 200),
        description=description,
        relations=tuple(relations),
        described_by="nobody" if gaps.LEFT_TO_WRITE in description else "sender",
    )
