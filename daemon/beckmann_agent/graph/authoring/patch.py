"""Additions to a graph as an RFC 6902 patch, and applying one to any release."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.authoring.appending import Record, with_records
from beckmann_agent.graph.finding.paths import similar_ids
from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES, SECTIONS, TRIPLE, GraphDocument, field_name, fields
from beckmann_agent.graph.loading.json_text import JsonError, child_lines, parse_json
from beckmann_agent.graph.loading.skill import PART_NAME
from beckmann_agent.graph.loading.source import STARTER_FILE
from beckmann_agent.graph.model import Edge, Node, TypeKey, spelling_key
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.text import UndecodableError, plain_text

_TARGET = re.compile(r"/(entities|relations)/(?:-|\d+)")
_SHOWN_PROBLEMS = 10


class PatchError(BeckmannError):
    """The patch cannot be applied, and no part of it was."""


@dataclass(frozen=True)
class Applied:
    data: bytes = field(repr=False)  # the whole new graph file
    entities: list[str]
    relations: list[tuple[str, ...]]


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
    """The whole graph as one file, with the patch's records at the ends of its lists. Writes nothing."""
    if not isinstance(operations, list):
        remedy = "Make one with `beckmann candidates export`; a bundle goes to `beckmann candidates import`."
        raise PatchError("The patch is not a JSON list of operations (line 1).", remedy)
    additions = [
        _addition(operation, f"operation {number}" + (f" (line {lines[number - 1]})" if lines else ""))
        for number, operation in enumerate(operations, 1)
    ]
    entities, relations = ([each.record for each in additions if each.section == section] for section in SECTIONS)
    problems = list(_problems(document, additions))
    if problems:
        more = f"\n  and {len(problems) - _SHOWN_PROBLEMS} more." if len(problems) > _SHOWN_PROBLEMS else ""
        listed = "".join(f"\n  {problem}" for problem in problems[:_SHOWN_PROBLEMS])
        raise PatchError(f"The patch does not fit the graph:{listed}{more}", "Nothing was changed.")
    relations = _in_known_predicates(document, relations)
    data = with_records(document.as_one_file(), {"entities": entities, "relations": relations})
    triples = [tuple(fields(relation)[name] for name in TRIPLE) for relation in relations]
    return Applied(data, [fields(entity)["id"] for entity in entities], triples)


def save_graph(applied: Applied, source: GraphDocument, output: Path, *, force: bool = False) -> None:
    """The source may be named as the output, since it only gains records. Any other file there needs `force`."""
    target = output.expanduser().resolve()
    if target == STARTER_FILE.resolve():
        raise PatchError("The starter graph is part of the program, and is not changed.", "Name another --output.")
    if source.split and any(PART_NAME.fullmatch(path.name) for path in (output, target)):
        cause = f"The graph is in {len(source.files)} parts and the new one is one file, so it cannot be {output}."
        raise PatchError(cause, "Name another --output, such as new/graph.json, and set BECKMANN_GRAPH to it.")
    unchanged = [file.decoded.encode(file.decoded.text) for file in source.files if not source.split]
    try:
        if target.exists() and not target.is_file():
            raise PatchError(f"{output} is not a file.", "Give --output the name of the new graph file.")
        if target.exists() and not force and target.read_bytes() not in (*unchanged, applied.data):
            raise PatchError(f"{output} already exists.", "Name another --output, or replace it with --force.")
        write_atomic(target, applied.data)
    except OSError as error:
        raise PatchError(f"{output} cannot be written: {error.strerror}.", "Name another --output.") from None


def _addition(operation: object, position: str) -> _Addition:
    parts = operation if isinstance(operation, dict) else {}
    target = _TARGET.fullmatch(str(parts.get("path")))
    if parts.get("op") != "add" or not target:
        remedy = 'Each must be {"op": "add", "path": "/entities/-" or "/relations/-", "value": {…}}.'
        raise PatchError(f"In the patch, {position} does not add an entity or a relation.", remedy)
    record = parts.get("value")
    required = ("id",) if target[1] == "entities" else TRIPLE
    given = {field_name(key): value for key, value in record.items()} if isinstance(record, dict) else {}
    lacking = [name for name in required if not isinstance(given.get(name), str) or not given[name].strip()]
    if lacking or not isinstance(record, dict):
        raise PatchError(f'In the patch, the value of {position} has no text for "{lacking[0]}".', "Add it.")
    return _Addition(target[1], record, position)


def _problems(document: GraphDocument, additions: Sequence[_Addition]) -> Iterator[str]:
    present = [(each.fields["id"], each.place) for each in document.located("entities") if "id" in each.fields]
    ids = dict(present)
    entities = {spelling_key(node_id): f"the graph already has {node_id!r} at {place}" for node_id, place in present}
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
