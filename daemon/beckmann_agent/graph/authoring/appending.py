"""Records and types added to a graph file's text in the file's own style, leaving every other byte as it was."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from beckmann_agent.graph.loading.document import GraphFile, field_name, fields
from beckmann_agent.graph.loading.json_text import children
from beckmann_agent.storage.groups import grouped

Record = dict[str, Any]
_OPENING = re.compile(r'\{(\s*)"(?:[^"\\]|\\.)*"(\s*:\s*)')


@dataclass(frozen=True)
class Additions:
    entities: Sequence[Record]
    relations: Sequence[Record]
    types: Mapping[str, str]  # for entities that have none, by their ids
    type_key: str  # as the whole graph spells it, for a part that has no type at all


@dataclass(frozen=True)
class _Style:
    """The white space of a record, and what stands before it in its list."""

    before: str = "\n    "
    opening: str = "\n      "
    colon: str = ": "
    comma: str = ",\n      "
    closing: str = "\n    "

    def render(self, record: Record, keys: Mapping[str, str], *, escaped: bool) -> str:
        """With the spelling and order of `keys`."""
        given = {field_name(key): key for key in record}
        respelled = {keys.get(name) or given[name]: record[given[name]] for name in (*keys, *given) if name in given}
        pairs = (self.colon.join(json.dumps(part, ensure_ascii=escaped) for part in pair) for pair in respelled.items())
        return f"{self.before}{{{self.opening}{self.comma.join(pairs)}{self.closing}}}"


def with_additions(file: GraphFile, additions: Additions) -> bytes:
    """New records go at the ends of their lists."""

    def encoded(*, escaped: bool) -> bytes:
        typed = replace(file, decoded=replace(file.decoded, text=_typed(file, additions, escaped=escaped)))
        records = {"entities": additions.entities, "relations": additions.relations}
        return file.decoded.encode(_appended(typed, records, escaped=escaped))

    try:
        return encoded(escaped=file.decoded.text.isascii() and "\\u" in file.decoded.text)
    except UnicodeEncodeError:
        return encoded(escaped=True)


def _typed(file: GraphFile, additions: Additions, *, escaped: bool) -> str:
    """Each type takes the place of a blank one, or follows the id."""
    text, types = file.decoded.text, additions.types
    if not types:
        return text
    style, key = _style(file, "entities") or _Style(), _usual_keys(file, "entities").get("type", additions.type_key)
    records = zip(children(text, file.spans["entities"].start), map(fields, file.content["entities"]), strict=True)
    for span, record in reversed([each for each in records if each[1].get("id") in types]):
        values = {field_name(each.key): each for each in children(text, span.start)}
        value = json.dumps(types[record["id"]], ensure_ascii=escaped)
        if blank := values.get("type"):
            text = text[: blank.start] + value + text[blank.end :]
        else:
            text = f'{text[: values["id"].end]}{style.comma}"{key}"{style.colon}{value}{text[values["id"].end :]}'
    return text


def _appended(file: GraphFile, additions: Mapping[str, Sequence[Record]], *, escaped: bool) -> str:
    text = file.decoded.text
    # From the back, so that the earlier list stays where it was.
    for section in sorted(filter(additions.get, additions), key=lambda name: -file.spans[name].start):
        style = _style(file, section) or _style(file, "entities") or _Style()
        keys = _usual_keys(file, section)
        added = ",".join(style.render(record, keys, escaped=escaped) for record in additions[section])
        end = len(text[: file.spans[section].end - 1].rstrip())
        if file.content[section]:
            added = "," + added
        elif text[end] == "]":
            added += style.before[: len(style.before) - len(style.before.lstrip("\r\n")) // 2]
        text = text[:end] + added + text[end:]
    return text


def _style(file: GraphFile, section: str) -> _Style | None:
    """That of the list's last record with two fields or more."""
    text = file.decoded.text
    for span in reversed(list(children(text, file.spans[section].start))):
        opening = _OPENING.match(text, span.start)
        if opening and len(values := list(children(text, span.start))) > 1:
            return _Style(
                before=text[len(text[: span.start].rstrip()) : span.start],
                opening=opening[1],
                colon=opening[2],
                comma=text[values[0].end : text.index('"', values[0].end)],
                closing=text[values[-1].end : span.end - 1],
            )
    return None


def _usual_keys(file: GraphFile, section: str) -> dict[str, str]:
    """Each field's commonest spelling, in the order of the commonest kind of record."""
    shapes = Counter(tuple(record) for record in file.content[section] if isinstance(record, dict))
    keys = (key for shape, _ in shapes.most_common() for key in shape)
    return {name: spellings[0] for name, spellings in grouped(keys, field_name).items()}
