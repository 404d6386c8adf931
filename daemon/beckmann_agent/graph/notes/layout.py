"""What notes have no place for: the order of a graph's records, the spelling of their keys, and its top level.

It holds no text of a usable record, so the notes alone decide what the graph says.
"""

import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.errors import GraphLoadError
from beckmann_agent.graph.loading.document import SECTIONS, TRIPLE, Located, field_name, fields
from beckmann_agent.graph.loading.skill import LAYOUT_FILE
from beckmann_agent.graph.notes.note import ID_PROPERTY, OWN_FIELDS, Fields
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import numbered
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.records import DAMAGE, from_json, to_json
from beckmann_agent.storage.text import plain_text

NAMING = {"entities": ("id",), "relations": TRIPLE}


class Slot(NamedTuple):
    name: str  # in a note
    key: str  # in the graph's file
    is_json: bool = False  # the value is no text, and the note has it as JSON


class Written(NamedTuple):
    """A record as a note has it."""

    fields: Fields
    note: str
    line: int


@dataclass
class Layout:
    head: dict[str, Any] = field(default_factory=dict)  # the top level, with nothing in its two lists
    release: dict[str, str] = field(default_factory=lambda: {"name": "", "version": ""})
    shapes: list[list[Slot]] = field(default_factory=list)
    # For each record its shape's number and what names it; or `{"unusable": RECORD}` for one that no note can hold.
    order: dict[str, list[Any]] = field(default_factory=lambda: {section: [] for section in SECTIONS})

    def text(self) -> str:
        return to_json(asdict(self))

    def restored(self, section: str, written: Sequence[Written]) -> Iterator[tuple[Any, Located]]:
        """The records in their old order and spelling, and then the new ones, spelled like most."""
        usual = self._usual(section)
        places = grouped(range(len(written)), lambda at: tuple(written[at].fields[name] for name in NAMING[section]))
        waiting = {naming: deque(numbers) for naming, numbers in places.items()}
        found: list[tuple[Any, str, int]] = []
        gone: dict[object, list[list[Slot]]] = {}
        for entry in self.order[section]:
            if isinstance(entry, dict):
                found.append((entry["unusable"], LAYOUT_FILE, 1))
            elif numbers := waiting.get(tuple(entry[1:])):
                given, note, line = written[numbers.popleft()]
                found.append((_record(given, self.shapes[entry[0]], usual), note, line))
            else:
                for trace in _traces(entry[1:], (slot.name for slot in self.shapes[entry[0]])):
                    gone.setdefault(trace, []).append(self.shapes[entry[0]])
        agreed = {trace: _agreed(shapes) for trace, shapes in gone.items()}
        for given, note, line in (written[at] for at in sorted(at for numbers in waiting.values() for at in numbers)):
            traces = _traces([given[name] for name in NAMING[section]], given)
            before_renaming = next((agreed[trace] for trace in traces if trace in agreed), {})
            found.append((_record(given, [], usual | before_renaming), note, line))
        for number, (record, note, line) in enumerate(found):
            yield record, Located(fields(record), note, line, f"/{section}/{number}")

    def including(self, section: str, records: Iterable[Fields]) -> "Layout":
        """With an entry for each new record whose keys or values its note alone would not give back."""
        usual, shapes, order = self._usual(section), list(self.shapes), list(self.order[section])
        for values, own in (for_a_note(record, section) for record in records):
            given = values if section == "entities" else {name: flat(value) for name, value in values.items()}
            shape = [_respelled(slot, usual) for slot in own if values[slot.name]]
            if _record(given, shape, usual) != _record(given, [], usual):
                shapes += [shape] * (shape not in shapes)
                order.append([shapes.index(shape), *(values[name] for name in NAMING[section])])
        return replace(self, shapes=shapes, order=self.order | {section: order})

    def _usual(self, section: str) -> dict[str, Slot]:
        common = _agreed(self.shapes[entry[0]] for entry in self.order[section] if isinstance(entry, list))
        texts = {name: Slot(name, slot.key) for name, slot in common.items() if name in (*NAMING[section], *OWN_FIELDS)}
        return {"status": Slot("status", "scientific_status")} | common | texts


def read_layout(folder: Path) -> Layout:
    """An ordinary vault has none."""
    path = folder / LAYOUT_FILE
    if not path.is_file():
        return Layout()
    try:
        stored = from_json(plain_text(read_file(path)).encode(), path)
        shapes = [[Slot(str(name), str(key), bool(flag)) for name, key, flag in shape] for shape in stored["shapes"]]
        release = {name: str(stored["release"][name]) for name in ("name", "version")}
        layout = Layout(dict(stored["head"]), release, shapes, stored["order"])
        for section in SECTIONS:
            list(layout.restored(section, []))
    except (*DAMAGE, OSError, BeckmannError) as error:
        cause = error.cause if isinstance(error, BeckmannError) else "It is damaged or out of reach."
        remedy = "Restore it, or move it away: the notes hold all the text, and it only the graph's name and order."
        raise GraphLoadError(f"{path} cannot be read. {cause}", remedy) from None
    return layout


def for_a_note(record: Fields, section: str) -> tuple[Fields, list[Slot]]:
    """A record's values as text or lists of text, under names that a note can have."""
    own = (*NAMING[section], *OWN_FIELDS)
    values: Fields = {}
    shape = []
    for key, value in record.items():
        name = field_name(key)
        if name not in own or name in values:
            plain = " ".join(re.findall(r"[\w-]+", key))[:60].strip(" -") or "field"
            name = next(each for each in numbered(plain) if _is_free(each, values, own))
        is_list = isinstance(value, list) and all(isinstance(each, str) for each in value) and name != "description"
        values[name] = value if isinstance(value, str) or is_list else json.dumps(value, ensure_ascii=False)
        shape.append(Slot(name, key, not isinstance(value, str)))
    return values, shape


def flat(value: str | list[str]) -> str:
    """For a field within a line, which holds no list."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _agreed(shapes: Iterable[Sequence[Slot]]) -> dict[str, Slot]:
    """Each name's commonest key. Its value is text unless it is JSON in all of them."""
    slots = Counter(slot for shape in shapes for slot in shape)
    texts = {slot.name for slot in slots if not slot.is_json}
    return {name: Slot(name, key, name not in texts) for (name, key, _), _ in reversed(slots.most_common())}


def _traces(naming: Sequence[str], names: Iterable[str]) -> list[object]:
    """What stays of a record when one of the things that name it is renamed, the most telling first."""
    kept = frozenset(names) - {"description"}
    rests = [(at, *naming[:at], *naming[at + 1 :]) for at in range(len(naming))]
    return [*((rest, kept) for rest in rests), *rests]


def _respelled(slot: Slot, usual: dict[str, Slot]) -> Slot:
    known = usual.get(slot.name, Slot(slot.name, slot.name))
    is_same = field_name(known.key) == field_name(slot.key) and (
        slot.name in usual or slot.name == field_name(slot.key)
    )
    return slot._replace(key=known.key) if is_same else slot


def _is_free(name: str, taken: Fields, own: Sequence[str]) -> bool:
    return name not in taken and field_name(name) not in (*own, "id", ID_PROPERTY)


def _record(given: Fields, shape: Sequence[Slot], usual: dict[str, Slot]) -> Fields:
    known = {slot.name for slot in shape}
    added = [usual.get(name, Slot(name, name)) for name, value in given.items() if name not in known and value]
    record: Fields = {}
    for name, key, is_json in (*shape, *added):
        if name in given or name == "description":
            value = given.get(name, "")
            if is_json and isinstance(value, str):
                with suppress(ValueError, RecursionError):
                    value = json.loads(value or "null")
            elif isinstance(value, list) and name in OWN_FIELDS and not is_json:
                value = ", ".join(value)
            record[name if key in record else key] = value
    return record
