"""A graph as notes, and additions to one that is kept so. Whatever is written has been read back first."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.loading.document import SECTIONS, GraphDocument, fields
from beckmann_agent.graph.loading.skill import LAYOUT_FILE
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.notes.escapes import LEVELS, escaped
from beckmann_agent.graph.notes.layout import NAMING, Layout, flat, for_a_note
from beckmann_agent.graph.notes.names import Names, new_titles, title_of
from beckmann_agent.graph.notes.note import ANOTHER, ID_PROPERTY, RELATIONS, Fields, Link, read_note
from beckmann_agent.graph.notes.vault import NotesDocument, joined
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.groups import grouped

Edit = Callable[[str], str]
_Escape = Callable[[str], str]
_BLANK_TYPE = re.compile(r"(?im)^(type?):[ \t]*(?:\"\"|''|\[\])?[ \t]*$")


@dataclass(frozen=True)
class Notes:
    files: dict[str, str]  # by their names, with the layout
    unusable: int  # records that only the layout holds


def as_notes(document: GraphDocument, graph: Graph) -> Notes:
    content = document.as_one_file().content
    head = {key: None if key in SECTIONS else value for key, value in content.items()}
    layout = Layout(head, {"name": graph.name, "version": graph.version})
    shapes: dict[tuple[Any, ...], int] = {}
    usable: dict[str, list[Fields]] = {section: [] for section in SECTIONS}
    for section in SECTIONS:
        ids = {entity["id"] for entity in usable["entities"]}
        for record in content[section]:
            values, shape = for_a_note(record if isinstance(record, dict) else {}, section)
            naming = [values.get(name) for name in NAMING[section]]
            readable = fields(record)
            is_named = all(isinstance(values.get(name), str) and name in readable for name in NAMING[section])
            is_named = is_named and all(str(each).strip() for each in naming)
            if is_named and (section == "entities" or {values["subject"], values["object"]} <= ids):
                usable[section].append(values)
                layout.order[section].append([shapes.setdefault(tuple(shape), len(shapes)), *naming])
            else:
                layout.order[section].append({"unusable": record})
    layout.shapes = [list(shape) for shape in shapes]
    definitions = grouped(usable["entities"], lambda each: each["id"])
    relations, titles = grouped(usable["relations"], lambda each: each["subject"]), new_titles(definitions)
    files = {
        f"{titles[node_id]}.md": _note(titles[node_id], same, relations.get(node_id, []), titles)
        for node_id, same in definitions.items()
    }
    read = joined(Path(), {name: read_note(text, title_of(name)) for name, text in files.items()}, layout)
    for section in SECTIONS:
        pairs = zip(content[section], read.records(section), strict=False)
        for (record, back), place in zip(pairs, document.located(section), strict=False):
            if json.dumps(record) != json.dumps(back):
                raise BeckmannError(f"The record at {place.place} would change in a note.", "Nothing was written.")
    unusable = sum(len(content[section]) - len(usable[section]) for section in SECTIONS)
    return Notes(files | {LAYOUT_FILE: layout.text()}, unusable)


def edits(
    document: NotesDocument, entities: Sequence[Fields], relations: Sequence[Fields], types: Mapping[str, str]
) -> dict[str, Edit]:
    """What to do to each note that gains something, by its path. A new note starts as no text."""
    names = Names(document.notes)
    paths = {node_id: path for path, node_id in reversed(names.ids.items())}
    new = {values["id"]: values for values, _ in (for_a_note(each, "entities") for each in entities)}
    titles = document.free_titles(new)
    targets = {node_id: names.link_to(path) for node_id, path in paths.items()} | titles
    linking = grouped((for_a_note(each, "relations")[0] for each in relations), lambda each: each["subject"])
    for node_id in (end for each in linking.values() for one in each for end in (one["subject"], one["object"])):
        if node_id not in targets:
            raise BeckmannError(f"{node_id!r} has no note.", "Write one, and apply the patch again.")
    changes: dict[str, Edit] = {}
    for node_id, values in new.items():
        note = _note(titles[node_id], [values], linking.get(node_id, []), targets)
        changes[f"{titles[node_id]}.md"] = partial(_created, titles[node_id], note)
    for node_id in (each for each in paths if each in linking or each in types):
        lines = [_relation_line(each, targets) for each in linking.get(node_id, [])]
        changes[paths[node_id]] = partial(_extended, paths[node_id], lines, types.get(node_id, ""))
    layout = document.layout.including("entities", entities).including("relations", relations)
    if layout != document.layout:
        changes[LAYOUT_FILE] = lambda _: layout.text()
    return changes


def _any_note(_: str) -> bool:
    """A link that we write leads to a note, whatever its name looks like."""
    return True


def _created(title: str, note: str, present: str) -> str:
    if present:
        raise BeckmannError(f"A note {title!r} has been written meanwhile.", "Apply the patch again.")
    return note


def _extended(path: str, lines: Sequence[str], new_type: str, text: str) -> str:
    title = title_of(path)
    before = read_note(text, title, _any_note)
    if lines:
        rows = text.removesuffix("\n").split("\n") if text else []
        listed = (link.line for link in before.links if link.predicate and rows[link.line - 1].startswith("- "))
        end = max((line for line in listed if line > front_matter.first_body_line(rows)), default=0)
        while end and end < len(rows) and rows[end][:1].isspace():  # the rest of that item
            end += 1
        added = lines if end else [*[""] * bool(rows and rows[-1].strip()), f"## {RELATIONS}", "", *lines]
        end = end or len(rows)
        text = "\n".join([*rows[:end], *added, *rows[end:]]) + "\n"
    if new_type:
        text = _with_type(text, new_type)
    after = read_note(text, title, _any_note)
    gained = sum(bool(link.predicate) for link in after.links) - sum(bool(link.predicate) for link in before.links)
    if gained != len(lines) or (new_type and after.definitions[0][1].get("type") != new_type):
        remedy = "Mend its properties or close its code block, and apply the patch again."
        raise BeckmannError(f"The note {path} cannot take the addition.", remedy)
    return text


def _with_type(text: str, name: str) -> str:
    block = front_matter.render({"type": escaped(name, LEVELS[1] if "[" in name else LEVELS[0])})
    if not (found := front_matter.find(text)):
        return block + text
    line = block.split("\n")[1]
    properties, replaced = _BLANK_TYPE.subn(lambda _: line, found[1], count=1)
    return text[: found.start(1)] + properties + f"{line}\n" * (not replaced) + text[found.end(1) :]


def _note(title: str, definitions: Sequence[Fields], relations: Sequence[Fields], targets: Mapping[str, str]) -> str:
    """With no more escaped than it takes to read back the same."""
    node_id = definitions[0]["id"]
    wanted = [_said(each, "id") for each in definitions]
    wanted[1:] = ({name: flat(value) for name, value in each.items()} for each in wanted[1:])
    for level in LEVELS:
        text = _definitions(node_id if node_id != title else "", wanted, partial(escaped, level=level))
        read = read_note(f"{text}\n- precedes:: [[a link]]", title)  # which an open code block would swallow
        found = read.id or title, [each for _, each in read.definitions], [link.target for link in read.links]
        if found == (node_id, wanted, ["a link"]):
            break
    lines = [_relation_line(each, targets) for each in relations]
    return "\n".join([text, f"## {RELATIONS}\n", *lines, ""]).lstrip("\n") if lines else text


def _definitions(node_id: str, definitions: Sequence[Fields], escape: _Escape) -> str:
    first, *others = definitions
    properties = ({ID_PROPERTY: node_id} if node_id else {}) | _said(first, "description")
    safe = {name: [*map(escape, each)] if isinstance(each, list) else escape(each) for name, each in properties.items()}
    parts = [escape(first.get("description", ""))]
    for each in others:
        parts += [f"## {ANOTHER}", _inline_fields(each, escape), escape(each.get("description", ""))]
    body = "\n\n".join(filter(None, parts))
    return (front_matter.render(safe) if safe else "") + (body and f"{body}\n")


def _relation_line(relation: Fields, targets: Mapping[str, str]) -> str:
    said = {name: flat(value) for name, value in _said(relation, *NAMING["relations"]).items()}
    target = targets[relation["object"]]
    wanted = [Link(target, 1, relation["predicate"], said, verbatim=True)]
    for level in LEVELS:

        def escape(text: str, level: re.Pattern[str] = level) -> str:
            return escaped(text, level).replace("\n", "&#10;")

        description = f"— {escape(said['description'])}" if "description" in said else ""
        parts = (f"- {escape(relation['predicate'])}:: [[{target}]]", description, _inline_fields(said, escape))
        line = " ".join(filter(None, parts))
        if read_note(line, "", _any_note).links == wanted:
            return line
    raise BeckmannError(f"No link can lead to the note {target!r}.", "Rename it without any of # | [ ] ` %.")


def _inline_fields(values: Fields, escape: _Escape) -> str:
    pairs = (f"[{name}:: {escape(value)}]" for name, value in _said(values, "description").items())
    return " ".join(pairs).replace("\n", "&#10;")


def _said(values: Fields, *without: str) -> Fields:
    """An empty description is not written."""
    return {name: value for name, value in values.items() if name not in without and (value or name != "description")}
