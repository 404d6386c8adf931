"""The queue as people and programs see it: ranked, and in the shape that queue.json publishes."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import AwareDatetime, Field

from beckmann_agent.candidates.finding.gaps import UNVERIFIED
from beckmann_agent.candidates.model import Author, Case, Draft, Frozen, GraphStamp, Kind, Relation, Sighting, Status
from beckmann_agent.storage.markup import code, inline, quote

HALF_LIFE_DAYS = 30
QUESTIONS_SHOWN = 20
_QUESTIONS_QUOTED = 5
_STATUS_ORDER = {"open": 0, "accepted": 0, "closed": 1, "rejected": 2}
_AUTHORS = {
    "model": "Drafted by a language model; check the facts.",
    "agent": "Drafted by another agent; check the facts.",
    "sender": "Described by a sender.",
}


class Entry(Frozen):
    """One gap in the graph, and the addition that would fill it."""

    id: str = Field(pattern=r"^BKM-\d{8}-\w+-EXT$", description="What `candidates accept` and `reject` take.")
    kind: Kind
    status: Status = Field(description="`closed` means that a release of the graph covers it.")
    title: str = Field(description="The new node's id, the two ends of a new relation, or what a suggestion claims.")
    entity_id: str | None = Field(description="Null when only a relation is proposed. A `new_type`'s exists.")
    entity_type: str | None
    description: str
    described_by: Author = Field(description="`nobody`: the description says what is left to write.")
    relations: list[Relation]
    evidence: str = Field("", description="For a suggestion from notes, the sentence that supports it.")
    category: str = Field(description="The type of the first question.")
    count: int = Field(ge=1, description="How often the gap was met.")
    senders: int = Field(ge=1, description="How many installations met it.")
    score: float = Field(ge=0, description="The count, halving for each 30 days before the queue's newest sighting.")
    first_seen: AwareDatetime
    last_seen: AwareDatetime
    questions: list[str] = Field(description="Up to 20 distinct questions. A persona's are counted, never listed.")
    graph: GraphStamp = Field(description="The release in which the gap was met.")
    closed_by: GraphStamp | None
    reason: str = Field(description="Why it was rejected, if a reason was given.")

    def demand(self) -> str:
        times = "once" if self.count == 1 else f"{self.count} times"
        return f"Met {times}" + (f" by {self.senders} senders" if self.senders > 1 else "")

    def details(self) -> str:
        """In Markdown."""
        kind = self.kind.replace("_", " ").capitalize()
        typed = f"{' of type' * (self.kind != 'new_type')} {code(self.entity_type)}" if self.entity_type else ""
        if self.evidence:
            parts = [f"{kind}{typed}. A language model read it from this sentence:", quote(self.evidence)]
        else:
            parts = [f"{kind}{typed}. {self.demand()}, last on {self.last_seen:%Y-%m-%d}.", quote(self.description)]
            parts += [f"*{note}*"] if (note := _AUTHORS.get(self.described_by)) else []
        told = ("", self.evidence or self.description, UNVERIFIED)
        arrows = [
            f"- {code(each.subject)} → {inline(each.predicate)} → {code(each.object)}"
            + ("" if each.description in told else f": {inline(each.description)}")
            for each in self.relations
        ]
        if arrows:
            parts.append("Proposed relations:\n\n" + "\n".join(arrows))
        if asked := [f"- {inline(each)}" for each in self.questions[:_QUESTIONS_QUOTED]]:
            more = len(self.questions) - len(asked)
            at_least = "at least " if len(self.questions) == QUESTIONS_SHOWN else ""
            asked += [f"- and {at_least}{more} more"] if more else []
            parts.append("Asked as:\n\n" + "\n".join(asked))
        return "\n\n".join(parts)


class Queue(Frozen):
    """beckmann-agent's queue of graph extension candidates. Fields may be added within a version."""

    version: Literal[1]
    candidates: list[Entry] = Field(description="Open and accepted ones first, by senders and then score.")


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Queue.model_json_schema()}


def entries(cases: Sequence[Case], persona: str | None = None) -> list[Entry]:
    """Ages count from the newest sighting, not from now: the order is the same, and an idle queue never changes."""
    newest = max((each.at.timestamp() for case in cases for each in case.sightings), default=0.0)

    def weight(sighting: Sighting) -> float:
        return sighting.count * math.pow(0.5, (newest - sighting.at.timestamp()) / (HALF_LIFE_DAYS * 86400))

    scores = {case.candidate.id: math.fsum(map(weight, case.sightings)) for case in cases}
    found = (_entry(case, scores[case.candidate.id], persona) for case in cases)
    return sorted(found, key=lambda entry: (_STATUS_ORDER[entry.status], -entry.senders, -scores[entry.id], entry.id))


def with_status(found: Iterable[Entry], *statuses: Status) -> list[Entry]:
    return [entry for entry in found if entry.status in statuses]


def _entry(case: Case, score: float, persona: str | None) -> Entry:
    candidate, draft = case.candidate, case.candidate.draft
    return Entry(
        **candidate.model_dump(include={"id", "kind", "category", "graph", "closed_by", "reason"}),
        **draft.model_dump(include={"description", "described_by", "relations", "evidence"}),
        status=candidate.status,
        title=_claim(draft) if draft.evidence else draft.title,
        entity_id=draft.entity_id or None,
        entity_type=draft.entity_type or None,
        count=sum(each.count for each in case.sightings),
        senders=len({each.sender for each in case.sightings}),
        score=round(score, 3),
        first_seen=min(each.at for each in case.sightings),
        last_seen=max(each.at for each in case.sightings),
        questions=case.questions(persona)[:QUESTIONS_SHOWN],
    )


def _claim(draft: Draft) -> str:
    return f"{draft.entity_id}: type {draft.entity_type}" if draft.entity_id else " → ".join(draft.relations[0].triple)
