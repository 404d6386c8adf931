"""The file that a user sends to a graph's author, and its way into the queue. It is a stranger's: check everything."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, ValidationError, model_validator

from beckmann_agent.candidates.deciding.queue import Entry
from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.drafting.style import UNNAMED
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.finding.intake import kept_text
from beckmann_agent.candidates.finding.matching import MAX_PHRASINGS, label
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Cause, Draft, Frozen, GapKind, GraphStamp, Relation, Sighting
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.loading.json_text import JsonError, parse_json
from beckmann_agent.language.words import key
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.text import plain_text

FORMAT: Literal["beckmann-candidates-bundle"] = "beckmann-candidates-bundle"
MAX_BYTES = 8 * 1024 * 1024
_REMEDY = "Nothing was imported. Ask for the file that `beckmann candidates export --bundle` writes."

Token = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Outcome = Literal["new", "merged", "known", "covered", "rejected", "starter", "unfit"]
_SETTLED: dict[str, Outcome] = {"closed": "covered", "rejected": "rejected"}


class Item(Frozen):
    id: Token  # the sender's own number
    kind: GapKind
    cause: Cause
    category: str
    entity_id: str = ""
    entity_type: str = ""
    description: str
    relations: tuple[Relation, ...] = Field((), max_length=100)
    graph: GraphStamp
    count: int = Field(ge=1, le=10**9)
    last_seen: AwareDatetime
    questions: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _adds_something(self) -> Self:
        if not one_line(self.entity_id) and not self.relations:
            raise ValueError("it has neither an entity_id nor a relation")
        if not all(one_line(part) for relation in self.relations for part in relation.triple):
            raise ValueError("a relation lacks its subject, predicate or object")
        return self


class Bundle(Frozen):
    format: Literal["beckmann-candidates-bundle"]
    version: Literal[1]
    sender: Token
    candidates: tuple[Item, ...] = Field(max_length=5000)


def bundle_text(sender: str, accepted: Sequence[tuple[Entry, Candidate]]) -> str:
    items = tuple(
        Item(
            **entry.model_dump(include={"id", "kind", "category", "description", "graph", "count", "questions"}),
            **candidate.draft.model_dump(include={"entity_id", "entity_type", "relations"}),
            cause=candidate.cause,
            last_seen=entry.last_seen.replace(hour=0, minute=0, second=0, microsecond=0),  # the day is enough
        )
        for entry, candidate in accepted
    )
    bundle = Bundle(format=FORMAT, version=1, sender=sender, candidates=items)
    return bundle.model_dump_json(indent=2, exclude_defaults=True) + "\n"


def read_bundle(path: Path) -> Bundle:
    try:
        data = parse_json(plain_text(read_regular_file(path.resolve(), MAX_BYTES)))
    except OSError as error:
        raise BeckmannError(f"{path} cannot be read: {error.strerror}.", "Nothing was imported.") from None
    except JsonError as error:
        raise BeckmannError(f"{path} is not valid JSON: {error}.", _REMEDY) from None
    except BeckmannError as error:
        raise BeckmannError(f"{path}: {error.cause}", _REMEDY) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BeckmannError(f"{path} is not a bundle of candidates.", _REMEDY)
    if isinstance(data.get("version"), int) and data["version"] > 1:
        raise BeckmannError(f"{path} was written by a newer beckmann-agent.", "Upgrade this installation.")
    try:
        return Bundle.model_validate(data)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = shorten("/".join(map(str, first["loc"])), 80)
        raise BeckmannError(f"{path} is damaged at /{place}: {first['msg']}.", _REMEDY) from None


@dataclass(frozen=True)
class Imported:
    title: str
    outcome: Outcome
    id: str | None = None  # in this queue


def merge(store: Store, coverage: Coverage, sender: str, item: Item, now: datetime) -> Imported:
    sent = _draft(item)
    starter = coverage.graph.starter
    if item.graph.starter and not starter:
        return Imported(sent.title, "starter")
    draft = coverage.fitted(sent, item.kind)
    says_nothing = key(draft.entity_id).startswith(UNNAMED) and draft.described_by == "nobody"
    if says_nothing or not (draft.entity_id or draft.relations):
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
    sighting_key = f"bundle:{sender}:{item.id}"
    with store.book.locked() as book:
        if sender == book.sender and item.id in book.candidates:
            return Imported(draft.title, "known", item.id)
        earlier = book.sightings.get(sighting_key)
        known = book.candidates.get(earlier.candidate) if earlier else None
        known = known or store.find(draft, texts, starter, embedder)
        candidate = known or arrival.but(id=store.new_id(now), closed_by=arrival.graph if covered else None)
        sighting = Sighting(
            key=sighting_key,
            candidate=candidate.id,
            at=min(item.last_seen, now),
            count=item.count,
            questions=questions or (earlier.questions if earlier else ()),
            sender=sender,
            topic=kept_text(label(draft), 200) if draft.entity_id else "",
        )
        if earlier and (earlier.count, len(earlier.questions)) >= (sighting.count, len(sighting.questions)):
            return Imported(candidate.draft.title, "known", candidate.id)  # the same bundle, or an older one
        store.add_sent(candidate, sighting, draft)
        outcome = _SETTLED.get(candidate.status, "merged" if known else "new")
        return Imported(candidate.draft.title, outcome, candidate.id)


def _draft(item: Item) -> Draft:
    relations = (Relation(**{name: kept_text(text, 300) for name, text in each}) for each in item.relations)
    description = kept_text(item.description, 2000) or gaps.unwritten(item.kind, [])
    return Draft(
        entity_id=kept_text(item.entity_id, 300),
        entity_type=kept_text(item.entity_type, 200),
        description=description,
        relations=tuple(relations),
        described_by="nobody" if gaps.LEFT_TO_WRITE in description else "sender",
    )
