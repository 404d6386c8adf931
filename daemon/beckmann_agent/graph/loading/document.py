"""A graph's files as they were written, and the graph that they describe."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from beckmann_agent.graph.errors import GraphLoadError
from beckmann_agent.graph.loading.json_text import JsonError, Span, child_lines, children, parse_json
from beckmann_agent.graph.loading.skill import INCOMPLETE, Release
from beckmann_agent.graph.model import STARTER_NAME, UNKNOWN_VERSION, Edge, Graph, Node, TypeKey
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.text import Decoded, UndecodableError, decode

MAX_GRAPH_BYTES = 32 * 1024 * 1024
SECTIONS = ("entities", "relations")
TRIPLE = ("subject", "predicate", "object")
_FIELDS = {"typ": "type", "scientific_status": "status"}
_NODE_FIELDS = {"id", "type", "description", "status"}
_SHAPE = 'A graph is a JSON object with the lists "entities" and "relations".'
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class GraphFile:
    location: str
    decoded: Decoded = field(repr=False)
    content: dict[str, Any] = field(repr=False)

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def data(self) -> bytes:
        return self.decoded.encode(self.decoded.text)

    @cached_property
    def spans(self) -> dict[str, Span]:
        return {span.key: span for span in children(self.decoded.text)}


@dataclass(frozen=True)
class Located:
    """A record's `fields`, and where it begins. `part` names the file, if the graph has several."""

    fields: dict[str, str]
    part: str
    line: int
    pointer: str

    @property
    def place(self) -> str:
        return f"line {self.line} of {self.part}" if self.part else f"line {self.line}"


@dataclass(frozen=True)
class GraphDocument:
    """One file, or the parts of a release in their order."""

    location: str
    files: list[GraphFile]

    @property
    def split(self) -> bool:
        return len(self.files) > 1

    @property
    def type_key(self) -> TypeKey:
        keys = Counter(key for record in self.records("entities") if isinstance(record, dict) for key in record)
        return "typ" if keys["typ"] > keys["type"] else "type"

    def records(self, section: str) -> list[Any]:
        return [record for _, _, record in self._kept(section)]

    def located(self, section: str) -> list[Located]:
        lines = {file.name: child_lines(file.decoded.text, file.spans[section].start) for file in self.files}
        return [
            Located(fields(record), file.name if self.split else "", lines[file.name][number], f"/{section}/{number}")
            for file, number, record in self._kept(section)
        ]

    def as_one_file(self) -> GraphFile:
        if not self.split:
            return self.files[0]
        content = {key: value for file in self.files[::-1] for key, value in file.content.items() if key != "_meta"}
        content |= {section: self.records(section) for section in SECTIONS}
        return file_of(content, self.location)

    def _kept(self, section: str) -> Iterator[tuple[GraphFile, int, Any]]:
        """A relation that crosses parts stands in both, so it counts as often as the one part that has it most."""
        earlier: Counter[object] = Counter()
        for file in self.files:
            here: Counter[object] = Counter()
            for number, record in enumerate(file.content[section]):
                if self.split and section == "relations" and (statement := _statement(record)):
                    here[statement] += 1
                    if here[statement] <= earlier[statement]:
                        continue
                yield file, number, record
            earlier |= here


def read_document(contents: Iterable[tuple[bytes, str]]) -> GraphDocument:
    """From the bytes and location of each file."""
    files: list[GraphFile] = []
    for data, location in contents:
        file = parse_file(data, location)
        if same := next((other for other in files if file.content["entities"] and other.content == file.content), None):
            raise GraphLoadError(f"The graph's part {location} is only a copy of {same.name}.", INCOMPLETE)
        files.append(file)
    first = files[0].location
    return GraphDocument(first.rpartition("/")[0] if len(files) > 1 else first, files)


def parse_file(data: bytes, location: str) -> GraphFile:
    if len(data) > MAX_GRAPH_BYTES:
        raise too_large(location)
    try:
        decoded = decode(data)
        content = parse_json(decoded.text)
    except UndecodableError as error:
        raise GraphLoadError(f"The graph {location} cannot be read. {error.cause}", error.remedy) from None
    except JsonError as error:
        remedy = "Mend it there, or get the file again."
        raise GraphLoadError(f"The graph {location} is not valid JSON at {error}.", remedy) from None
    for section in SECTIONS:
        if not isinstance(content, dict) or not isinstance(content.get(section), list):
            raise GraphLoadError(f'The graph {location} has no list "{section}" at its top level.', _SHAPE)
    _refuse_repeated_sections(decoded.text, location)
    return GraphFile(location, decoded, content)


def file_of(content: dict[str, Any], location: str) -> GraphFile:
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return GraphFile(location, Decoded(text.encode(errors="backslashreplace").decode()), content)


def too_large(location: str) -> GraphLoadError:
    cause = f"The graph {location} is larger than {MAX_GRAPH_BYTES // 2**20} MiB."
    return GraphLoadError(cause, "Check that the setting `graph` names a graph.json.")


def build_graph(document: GraphDocument, release: Release) -> Graph:
    """Leaves out what cannot be cited (records without an id, dangling relations); `graph check` lists those."""
    all_entities, all_relations = records = [document.records(section) for section in SECTIONS]
    entities = [entity for entity in map(fields, all_entities) if "id" in entity]
    nodes = {node_id: _node(node_id, same) for node_id, same in grouped(entities, itemgetter("id")).items()}
    relations = [
        relation
        for relation in map(fields, all_relations)
        if relation.get("subject") in nodes and relation.get("object") in nodes and "predicate" in relation
    ]
    if all_entities and not nodes:
        place = document.located("entities")[0].place
        cause = f'No entity in the graph {document.location} has an "id"; the first is at {place}.'
        raise GraphLoadError(cause, 'Write each entity as {"id": …, "type": …, "description": …}.')
    head, release = document.files[0].content, release.holding(nodes)
    name = shorten(_text(head.get("name")) or release.name, 80)
    version = shorten(_text(head.get("version")) or release.version, 40).removeprefix("v") or UNKNOWN_VERSION
    # Of the content, not the bytes: new line ends or indentation must not make every stored analysis stale.
    canonical = json.dumps(records, sort_keys=True)
    triples: dict[tuple[str, str, str], list[dict[str, str]]] = grouped(relations, itemgetter(*TRIPLE))
    return Graph(
        name=name,
        version=version,
        content_hash=hashlib.sha256(canonical.encode()).hexdigest()[:16],
        starter=name == STARTER_NAME,
        location=document.location,
        nodes=nodes,
        edges=[Edge(*triple, _description(same), _status(same)) for triple, same in triples.items()],
        type_key=document.type_key,
        left_out=sum(map(len, records)) - len(entities) - len(relations),
    )


@lru_cache(maxsize=256)
def field_name(key: str) -> str:
    """One name for a field's spellings in all releases."""
    name = key.strip().lower().replace(" ", "_")
    return _FIELDS.get(name, name)


def fields(record: object) -> dict[str, str]:
    """A record's non-blank fields as text, under their `field_name`."""
    if not isinstance(record, dict):
        return {}
    return {field_name(key): text for key, value in record.items() if (text := _text(value)).strip()}


def _text(value: object) -> str:
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATES.sub("\ufffd", value)
    if isinstance(value, list):
        return " ".join(_text(item) for item in value if isinstance(item, str))
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else ""


def _statement(record: object) -> tuple[str, ...]:
    """All that is read of a relation; nothing for one that cannot be used."""
    relation = fields(record)
    statement = tuple(relation.get(name, "") for name in (*TRIPLE, "description", "status"))
    return statement if all(statement[: len(TRIPLE)]) else ()


def _refuse_repeated_sections(text: str, location: str) -> None:
    """JSON parsers keep only the last of two equal keys, which would silently drop half of a pasted-together graph."""
    if all(text.count(f'"{section}"') == 1 for section in SECTIONS):
        return
    seen = set()
    for span, line in zip(children(text), child_lines(text), strict=True):
        if span.key in SECTIONS and span.key in seen:
            cause = f'The graph {location} has a second list "{span.key}" at line {line}.'
            raise GraphLoadError(cause, "Join the two lists.")
        seen.add(span.key)


def _node(node_id: str, entities: list[dict[str, str]]) -> Node:
    first_type, *other_types = _values(entities, "type") or [""]
    extras = [text for entity in entities for key, text in entity.items() if key not in _NODE_FIELDS]
    return Node(node_id, first_type, _description(entities), _status(entities), "\n".join([*other_types, *extras]))


def _description(records: list[dict[str, str]]) -> str:
    return "\n\n".join(_values(records, "description"))


def _values(records: list[dict[str, str]], name: str) -> list[str]:
    return list(dict.fromkeys(_CONTROLS.sub("", record[name]).strip() for record in records if name in record))


def _status(records: list[dict[str, str]]) -> str:
    return next(iter(_values(records, "status")), "").lower()
