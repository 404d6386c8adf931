"""The file that a user sends to a graph's author. It comes from a stranger, so reading one checks everything."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, ValidationError, model_validator

from beckmann_agent.candidates.deciding.queue import Entry
from beckmann_agent.candidates.model import Candidate, Cause, Frozen, GraphStamp, Kind, Relation
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.loading.json_text import JsonError, parse_json
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.markup import one_line, shorten
from beckmann_agent.storage.text import plain_text

FORMAT: Literal["beckmann-candidates-bundle"] = "beckmann-candidates-bundle"
MAX_BYTES = 8 * 1024 * 1024
_REMEDY = "Nothing was imported. Ask for the file that `beckmann candidates export --bundle` writes."

Token = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]


class Item(Frozen):
    id: Token  # the sender's own number
    kind: Kind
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
