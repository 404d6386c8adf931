"""Additions to a graph as an RFC 6902 patch, and applying one to any release."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.authoring.appending import Additions, Record, with_additions
from beckmann_agent.graph.finding.paths import similar_ids
from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES, SECTIONS, TRIPLE, GraphDocument, field_name, fields
from beckmann_agent.graph.loading.json_text import JsonError, child_lines, parse_json
from beckmann_agent.graph.model import Edge, Node, TypeKey, spelling_key
from beckmann_agent.graph.notes.vault import NotesDocument, Remark
from beckmann_agent.storage.text import UndecodableError, plain_text

_TARGET = re.compile(r"/(entities|relations)/(?:-|\d+)")
_FIELD = re.compile(r"/entities/(\d+)/([^/]+)")
_SHOWN_PROBLEMS = 10


class PatchError(BeckmannError):
    """The patch cannot be applied, and no part of it was."""


@dataclass(frozen=True)
class Applied:
    source: GraphDocument = field(repr=False)
    additions: Additions

    @cached_property
    def data(self) -> bytes:
        """The whole new graph as one file."""
        return with_additions(
            self._notes.without_dangling() if self._notes else self.source.as_one_file(), self.additions
        )

    @property
    def dangling(self) -> list[Remark]:
        """The typed links of notes that `data` leaves out."""
        return self._notes.dangling if self._notes else []

    @cached_property
    def _notes(self) -> NotesDocument | None:
        if not isinstance(self.source, NotesDocument):
            return None
        return self.source.expecting(self.entities, map(fields, self.additions.relations))

    @property
    def entities(self) -> list[str]:
        return [fields(entity)["id"] for entity in self.additions.entities]

    @property
    def relations(self) -> list[tuple[str, ...]]:
        return [tuple(fields(relation)[name] for name in TRIPLE) for relation in self.additions.relations]


@dataclass(frozen=True)
class _Addition:
    section: str
    record: Record
    position: str


def additions_patch(nodes: Sequence[Node], edges: Sequence[Edge], type_key: TypeKey = "type") -> list[dict[str, Any]]:
    def add(section: str, record: Record, status: str) -> dict[str, Any]:
        value = record | ({"scientific_status": status} if status else {})
        return {"op": "add", "path": f"/{section}/-", "value": value}

    entities = [add("entities", {"id": n.id, type_key: n.type, "description": n.description}, n.status) for n in nodes]
    return entities + [
        add("relations", dict(zip(TRIPLE, edge.triple, strict=True), description=edge.description), edge.status)
        for edge in edges
    ]


def type_patch(node_id: str, position: int, name: str, type_key: TypeKey) -> list[dict[str, Any]]:
    """`apply_patch` goes by the id. For other tools, the test fails if the entity is no longer at that position."""
    return [
        {"op": "test", "path": f"/entities/{position}/id", "value": node_id},
        {"op": "add", "path": f"/entities/{position}/{type_key}", "value": name},
    ]


def apply_patch_data(document: GraphDocument, data: bytes, name: str) -> Applied:
    """Apply the bytes of a patch file; errors give its lines."""
    if len(data) > MAX_GRAPH_BYTES:
        raise PatchError(f"The patch {name} is larger than a graph may be.", "Check that it is the right file.")
    try:
        text = plain_text(data)
        operations = parse_json(text)
    except UndecodableError as error:
        raise PatchError(f"The patch {name} cannot be read. {error.cause}", error.remedy) from None
    except JsonError as error:
        raise PatchError(f"The patch {name} is not valid JSON at {error}.", "Mend it, or export it again.") from None
    return apply_patch(document, operations, child_lines(text) if isinstance(operations, list) else ())


def apply_patch(document: GraphDocument, operations: object, lines: Sequence[int] = ()) -> Applied:
    """Checks the patch against the graph. Writes nothing."""
    if not isinstance(operations, list):
        remedy = "Make one with `beckmann candidates export`; a bundle goes to `beckmann candidates import`."
        raise PatchError("The patch is not a JSON list of operations (line 1).", remedy)
    additions = list(_changes(operations, lines))
    entities, relations = ([each.record for each in additions if each.section == section] for section in SECTIONS)
    problems = list(_problems(document, additions))
    if problems:
        more = f"\n  and {len(problems) - _SHOWN_PROBLEMS} more." if len(problems) > _SHOWN_PROBLEMS else ""
        listed = "".join(f"\n  {problem}" for problem in problems[:_SHOWN_PROBLEMS])
        raise PatchError(f"The patch does not fit the graph:{listed}{more}", "Nothing was changed.")
    types = {each.record["id"]: each.record["type"] for each in additions if each.section == "types"}
    relations = _in_known_predicates(document, relations)
    return Applied(document, Additions(entities, relations, types, document.type_key))


def _changes(operations: Sequence[object], lines: Sequence[int]) -> Iterator[_Addition]:
    """An entity gets its type from two operations: a test of its id, and the addition at the same index."""
    tested: dict[str, str] = {}
    for number, operation in enumerate(operations, 1):
        position = f"operation {number}" + (f" (line {lines[number - 1]})" if lines else "")
        parts = operation if isinstance(operation, dict) else {}
        target, value = _FIELD.fullmatch(str(parts.get("path"))), parts.get("value")
        step = (parts.get("op"), field_name(target[2])) if target and isinstance(value, str) and value.strip() else None
        if target and step == ("test", "id") and not tested:
            tested[target[1]] = str(value)
        elif target and step == ("add", "type") and target[1] in tested:
            yield _Addition("types", {"id": tested.pop(target[1]), "type": value}, position)
        else:
            yield _addition(operation, position)
    for node_id in tested.values():
        raise PatchError(f"The patch tests for {node_id!r}, but gives it no type.", "Remove that operation.")


def _addition(operation: object, position: str) -> _Addition:
    parts = operation if isinstance(operation, dict) else {}
    target = _TARGET.fullmatch(str(parts.get("path")))
    if parts.get("op") != "add" or not target:
        remedy = (
            'Write {"op": "add", "path": "/entities/-" or "/relations/-", "value": {…}}. '
            'For a type, write a "test" of /entities/N/id and then an "add" of /entities/N/type.'
        )
        raise PatchError(f"In the patch, {position} does not add an entity or a relation, or give a type.", remedy)
    record = parts.get("value")
    required = ("id",) if target[1] == "entities" else TRIPLE
    given = {field_name(key): value for key, value in record.items()} if isinstance(record, dict) else {}
    lacking = [name for name in required if not isinstance(given.get(name), str) or not given[name].strip()]
    if lacking or not isinstance(record, dict):
        raise PatchError(f'In the patch, the value of {position} has no text for "{lacking[0]}".', "Add it.")
    return _Addition(target[1], record, position)


def _problems(document: GraphDocument, additions: Sequence[_Addition]) -> Iterator[str]:
    located = [each for each in document.located("entities") if "id" in each.fields]
    present = [(each.fields["id"], each.place) for each in located]
    ids = dict(present)
    typed = {each.fields["id"]: f"has one at {each.place}" for each in located if "type" in each.fields}
    for addition in (each for each in additions if each.section == "types"):
        if (node_id := addition.record["id"]) in typed or node_id not in ids:
            yield f"{addition.position} adds a type, but {node_id!r} {typed.get(node_id, 'is not in the graph')}."
        typed.setdefault(node_id, f"gets one from {addition.position}")
    entities = {spelling_key(node_id): f"the graph already has {node_id!r} at {place}" for node_id, place in present}
    for node_id, aliases in document.aliases().items() if isinstance(document, NotesDocument) else ():
        for alias in aliases:  # a note of that name would take over the links to it
            entities.setdefault(spelling_key(alias), f"the graph already has {alias!r}, as an alias of {node_id!r}")
    for addition in (each for each in additions if each.section == "entities"):
        node_id = fields(addition.record)["id"]
        if earlier := entities.get(spelling_key(node_id)):
            yield f"{addition.position} adds a duplicate entity: {earlier}."
        entities.setdefault(spelling_key(node_id), f"{addition.position} already adds {node_id!r}")
        ids[node_id] = addition.position
    relations = {_identity(each.fields): f"the graph has it at {each.place}" for each in document.located("relations")}
    for addition in (each for each in additions if each.section == "relations"):
        relation = fields(addition.record)
        for end in dict.fromkeys((relation["subject"], relation["object"])):
            if end not in ids:
                hint = "".join(f" Did you mean {near!r}?" for near in similar_ids(end, ids, limit=1))
                yield f"{addition.position} adds a dangling relation: there is no entity {end!r}.{hint}"
        if earlier := relations.get(_identity(relation)):
            yield f"{addition.position} adds a duplicate relation: {earlier}."
        relations.setdefault(_identity(relation), f"{addition.position} already adds it")


def _identity(relation: dict[str, str]) -> tuple[str | None, ...]:
    return relation.get("subject"), spelling_key(relation.get("predicate", "")), relation.get("object")


def _in_known_predicates(document: GraphDocument, relations: Sequence[Record]) -> list[Record]:
    """`leads_to` becomes `leads to` in a graph that writes it so."""
    used = [fields(relation).get("predicate", "") for relation in document.records("relations")]
    spelled = {spelling_key(predicate): predicate for predicate in reversed(used)}

    def respelled(key: str, value: Any) -> Any:
        return spelled.get(spelling_key(value), value) if field_name(key) == "predicate" else value

    return [{key: respelled(key, value) for key, value in relation.items()} for relation in relations]
