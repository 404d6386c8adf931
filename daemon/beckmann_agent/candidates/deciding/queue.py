"""The queue as people and programs see it: ranked, and in the shape that queue.json publishes."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import AwareDatetime, Field

from beckmann_agent.candidates.model import Author, Case, Frozen, GraphStamp, Kind, Relation, Status

HALF_LIFE_DAYS = 30
QUESTIONS_SHOWN = 20
_STATUS_ORDER = {"open": 0, "accepted": 0, "closed": 1, "rejected": 2}


class Entry(Frozen):
    """One gap in the graph, and the addition that would fill it."""

    id: str = Field(pattern=r"^BKM-\d{8}-\w+-EXT$", description="What `candidates accept` and `reject` take.")
    kind: Kind
    status: Status = Field(description="`closed` means that a release of the graph covers it.")
    title: str = Field(description="The new node's id, or the two ends of a new relation.")
    entity_id: str | None = Field(description="Null when only a relation is proposed.")
    entity_type: str | None
    description: str
    described_by: Author = Field(description="`nobody`: the description says what is left to write.")
    relations: list[Relation]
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


class Queue(Frozen):
    """beckmann-agent's queue of graph extension candidates. Fields may be added within a version."""

    version: Literal[1]
    candidates: list[Entry] = Field(description="Open and accepted ones first, by senders and then score.")


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Queue.model_json_schema()}


def ranked(cases: Sequence[Case]) -> list[Case]:
    scores = _scores(cases)

    def place(case: Case) -> tuple[int, int, float, str]:
        candidate = case.candidate
        return _STATUS_ORDER[candidate.status], -case.senders, -scores[candidate.id], candidate.id

    return sorted(cases, key=place)


def entries(cases: Sequence[Case], persona: str | None = None) -> list[Entry]:
    scores = _scores(cases)
    return [_entry(case, scores[case.candidate.id], persona) for case in ranked(cases)]


def with_status(found: Iterable[Entry], *statuses: Status) -> list[Entry]:
    return [entry for entry in found if entry.status in statuses]


def _scores(cases: Sequence[Case]) -> dict[str, float]:
    """Ages count from the newest sighting, not from now: the order is the same, and an idle queue never changes."""
    newest = max((case.last_seen.timestamp() for case in cases), default=0.0)
    half_life = HALF_LIFE_DAYS * 86400
    return {
        case.candidate.id: math.fsum(
            each.count * 0.5 ** ((newest - each.at.timestamp()) / half_life) for each in case.sightings
        )
        for case in cases
    }


def _entry(case: Case, score: float, persona: str | None) -> Entry:
    candidate, draft = case.candidate, case.candidate.draft
    return Entry(
        id=candidate.id,
        kind=candidate.kind,
        status=candidate.status,
        title=draft.title,
        entity_id=draft.entity_id or None,
        entity_type=draft.entity_type or None,
        description=draft.description,
        described_by=draft.described_by,
        relations=list(draft.relations),
        category=candidate.category,
        count=case.count,
        senders=case.senders,
        score=round(score, 3),
        first_seen=min(each.at for each in case.sightings),
        last_seen=case.last_seen,
        questions=case.questions(persona)[:QUESTIONS_SHOWN],
        graph=candidate.graph,
        closed_by=candidate.closed_by,
        reason=candidate.reason,
    )
