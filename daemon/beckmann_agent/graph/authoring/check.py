"""What a graph's author would want to mend, with the lines to go to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from beckmann_agent.graph.finding.paths import similar_ids
from beckmann_agent.graph.loading.document import TRIPLE, GraphDocument, Located
from beckmann_agent.graph.model import spelling_key
from beckmann_agent.graph.notes.vault import NotesDocument
from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.words import all_terms
from beckmann_agent.storage.groups import grouped

TITLES = {
    "unusable-record": "Unusable records",
    "unreadable-note": "Unreadable notes",
    "dangling-relation": "Dangling relations",
    "dangling-link": "Dangling links",
    "empty-note": "Empty notes",
    "repeated-id": "Repeated ids",
    "missing-type": "Missing types",
    "orphan": "Orphans",
    "repeated-relation": "Repeated relations",
    "near-duplicate": "Near-duplicate nodes",
    "predicate-spelling": "Predicate spellings",
    "skipped-note": "Skipped notes",
}
ERRORS = ("unusable-record", "unreadable-note", "dangling-relation")  # the loader has to leave these out
_LONG_DESCRIPTION = 40
_TYPO_LIKENESS = 94
_HINTED = 50
_NEIGHBOURS = 60
Groups = dict[str, list[Located]]


@dataclass(frozen=True)
class Finding:
    kind: str  # a key of TITLES
    message: str
    names: list[str]  # the ids or predicates
    lines: list[int]
    positions: list[str]  # JSON pointers, which also serve for a file on one line
    parts: list[str]  # the file of each line, if the graph has several

    def place(self, on_one_line: bool) -> str:
        if not self.parts and not on_one_line:
            return ("line " if len(self.lines) == 1 else "lines ") + ", ".join(map(str, self.lines))
        spots = self.positions if on_one_line else [f"line {line}" for line in self.lines]
        return ", ".join(map(" ".join, zip(self.parts, spots, strict=True)) if self.parts else spots)


def check_graph(document: GraphDocument) -> list[Finding]:
    entities, relations = document.located("entities"), document.located("relations")
    ids = _by("id", entities)
    findings = [
        *_unusable("entities", entities, ("id",)),
        *_unusable("relations", relations, TRIPLE),
        *_entity_findings(ids, relations),
        *_relation_findings(ids, relations),
        *_near_duplicates(ids),
        *_predicate_spellings(_by("predicate", relations)),
    ]
    if isinstance(document, NotesDocument):
        remarks = (each for each in document.remarks if each.kind != "dangling-relation")  # found above, with hints
        findings += [Finding(r.kind, r.message, [r.name] * bool(r.name), [r.line], [""], [r.note]) for r in remarks]
    kinds, files = list(TITLES), {file.name: number for number, file in enumerate(document.files)}

    def order(finding: Finding) -> tuple[object, ...]:
        return kinds.index(finding.kind), [(files.get(part, 0), part) for part in finding.parts[:1]], finding.lines

    return sorted(findings, key=order)


def _by(name: str, records: Iterable[Located]) -> Groups:
    return grouped((each for each in records if name in each.fields), lambda each: each.fields[name])


def _finding(kind: str, message: str, names: Iterable[str], records: Sequence[Located]) -> Finding:
    lines, pointers = [each.line for each in records], [each.pointer for each in records]
    return Finding(kind, message, list(names), lines, pointers, [each.part for each in records if each.part])


def _unusable(section: str, records: Iterable[Located], required: Sequence[str]) -> Iterator[Finding]:
    for record in records:
        if lacking := [name for name in required if name not in record.fields]:
            yield _finding("unusable-record", f"a record in {section} has no {' or '.join(lacking)}", [], [record])


def _entity_findings(ids: Groups, relations: Iterable[Located]) -> Iterator[Finding]:
    linked = {relation.fields.get(end) for relation in relations for end in ("subject", "object")}
    for node_id, records in ids.items():
        if len(records) > 1:
            yield _finding("repeated-id", f"{node_id!r} is defined {len(records)} times", [node_id], records)
        if untyped := [each for each in records if "type" not in each.fields]:
            yield _finding("missing-type", f"{node_id!r} has no type", [node_id], untyped)
        if node_id not in linked:
            yield _finding("orphan", f"{node_id!r} is in no relation", [node_id], records)


def _relation_findings(ids: Groups, relations: Iterable[Located]) -> Iterator[Finding]:
    hints_left = _HINTED  # each hint reads every id
    usable = (each for each in relations if all(name in each.fields for name in TRIPLE))
    for triple, records in grouped(usable, lambda each: tuple(each.fields[name] for name in TRIPLE)).items():
        subject, _, target = triple
        shown = " ".join(map(repr, triple))
        for end in dict.fromkeys((subject, target)):
            if end not in ids:
                hints_left -= 1
                near = similar_ids(end, ids, limit=1) if hints_left >= 0 else []
                message = f"{shown}: there is no entity {end!r}" + (f" (did you mean {near[0]!r}?)" if near else "")
                yield _finding("dangling-relation", message, [end], records)
        if len(records) > 1:
            yield _finding("repeated-relation", f"{shown} is stated {len(records)} times", triple, records)


def _near_duplicates(ids: Groups) -> Iterator[Finding]:
    def description(node_id: str) -> str:
        text = spelling_key(ids[node_id][0].fields.get("description", ""))
        return text if len(text) >= _LONG_DESCRIPTION else ""

    groups = {
        "have the same words": _alike(ids, lambda node_id: " ".join(sorted(_stems(node_id)))),
        "have the same description": _alike(ids, description),
        "are spelled almost alike": _typos(list(ids)),
    }
    reported: dict[str, set[tuple[str, int]]] = defaultdict(set)  # the groups that each id is in
    for reason, found in groups.items():
        for number, group in enumerate(found):
            if reported[group[0]].isdisjoint(reported[group[1]]):
                for node_id in group:
                    reported[node_id].add((reason, number))
                message = f"{' and '.join(map(repr, group))} {reason}"
                yield _finding("near-duplicate", message, group, [ids[node_id][0] for node_id in group])


def _predicate_spellings(uses: Groups) -> Iterator[Finding]:
    for group in _alike(uses, lambda predicate: "".join(_stems(predicate))):
        message = ", ".join(f"{predicate!r} ({len(uses[predicate])}×)" for predicate in group)
        yield _finding("predicate-spelling", message, group, [uses[predicate][0] for predicate in group])


def _stems(name: str) -> list[str]:
    """Without articles, but for a last word: the A of `Timeline A` is none."""
    *words, last = re.findall(r"[^\W_]+[+#]*", name) or [name]
    return all_terms(" ".join([*(word for word in words if word not in stop_words("names")), last]))


def _alike(names: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    return [group for shared, group in grouped(names, key).items() if shared and len(group) > 1]


def _typos(ids: Sequence[str]) -> list[list[str]]:
    """Pairs that differ by a slip, and not by a number, a lone letter or a negating prefix.

    A slip leaves an id's start or its end alone, so it is compared only with its neighbours in those two orders.
    """

    def marks(number: int) -> tuple[str, ...]:
        return tuple(re.findall(r"\d+|\b\w\b|\b(?:non|un|in)", ids[number].replace("_", " ").lower()))

    keys = [spelling_key(node_id) for node_id in ids]
    pairs = set()
    for alike in grouped(range(len(ids)), marks).values():
        for order in (sorted(alike, key=keys.__getitem__), sorted(alike, key=lambda number: keys[number][::-1])):
            for place, number in enumerate(order):
                before = {other: keys[other] for other in order[max(0, place - _NEIGHBOURS) : place]}
                found = process.extract(keys[number], before, scorer=fuzz.ratio, score_cutoff=_TYPO_LIKENESS)
                pairs |= {(max(number, other), min(number, other)) for _, _, other in found}
    return [[ids[first], ids[second]] for second, first in sorted(pairs)]
