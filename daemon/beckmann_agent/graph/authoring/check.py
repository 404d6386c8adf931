"""What a graph's author would want to mend, with the lines to go to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from beckmann_agent.graph.finding.paths import similar_ids
from beckmann_agent.graph.loading.document import TRIPLE, GraphDocument
from beckmann_agent.graph.model import spelling_key
from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.words import all_terms

TITLES = {
    "unusable-record": "Unusable records",
    "dangling-relation": "Dangling relations",
    "repeated-id": "Repeated ids",
    "missing-type": "Missing types",
    "orphan": "Orphans",
    "repeated-relation": "Repeated relations",
    "near-duplicate": "Near-duplicate nodes",
    "predicate-spelling": "Predicate spellings",
}
ERRORS = ("unusable-record", "dangling-relation")  # the loader has to leave these out
_LONG_DESCRIPTION = 40
_TYPO_LIKENESS = 94
_HINTED = 50


@dataclass(frozen=True)
class Finding:
    kind: str  # a key of TITLES
    message: str
    names: list[str]  # the ids or predicates
    lines: list[int]
    positions: list[str]  # JSON pointers, which also serve for a file on one line
    parts: list[str]  # the file of each line, if the graph has several


class _Section:
    def __init__(self, document: GraphDocument, name: str) -> None:
        self.name = name
        located = document.located(name)
        self.records = [record for record, _ in located]
        self._places = [place for _, place in located]

    def finding(self, kind: str, message: str, names: Iterable[str], numbers: Sequence[int]) -> Finding:
        places = [self._places[number] for number in numbers]
        lines, pointers = [place.line for place in places], [place.pointer for place in places]
        return Finding(kind, message, list(names), lines, pointers, [place.part for place in places if place.part])

    def numbers_by(self, *names: str) -> dict[tuple[str, ...], list[int]]:
        """The records that have all these fields, grouped by their values."""
        groups = defaultdict(list)
        for number, record in enumerate(self.records):
            if all(name in record for name in names):
                groups[tuple(record[name] for name in names)].append(number)
        return groups


def check_graph(document: GraphDocument) -> list[Finding]:
    entities, relations = _Section(document, "entities"), _Section(document, "relations")
    ids = {node_id: numbers for (node_id,), numbers in entities.numbers_by("id").items()}
    findings = [
        *_unusable(entities, ("id",)),
        *_unusable(relations, TRIPLE),
        *_entity_findings(entities, relations, ids),
        *_relation_findings(relations, ids),
        *_near_duplicates(entities, ids),
        *_predicate_spellings(relations),
    ]
    kinds, files = list(TITLES), [file.name for file in document.files]
    return sorted(findings, key=lambda each: (kinds.index(each.kind), [*map(files.index, each.parts[:1])], each.lines))


def _unusable(section: _Section, required: Sequence[str]) -> Iterator[Finding]:
    for number, record in enumerate(section.records):
        if lacking := [name for name in required if name not in record]:
            message = f"a record in {section.name} has no {' or '.join(lacking)}"
            yield section.finding("unusable-record", message, [], [number])


def _entity_findings(entities: _Section, relations: _Section, ids: dict[str, list[int]]) -> Iterator[Finding]:
    linked = {relation.get(end) for relation in relations.records for end in ("subject", "object")}
    for node_id, numbers in ids.items():
        if len(numbers) > 1:
            yield entities.finding("repeated-id", f"{node_id!r} is defined {len(numbers)} times", [node_id], numbers)
        if untyped := [number for number in numbers if "type" not in entities.records[number]]:
            yield entities.finding("missing-type", f"{node_id!r} has no type", [node_id], untyped)
        if node_id not in linked:
            yield entities.finding("orphan", f"{node_id!r} is in no relation", [node_id], numbers)


def _relation_findings(relations: _Section, ids: dict[str, list[int]]) -> Iterator[Finding]:
    hints_left = _HINTED  # each hint reads every id
    for (subject, predicate, target), numbers in relations.numbers_by(*TRIPLE).items():
        shown = f"{subject!r} {predicate!r} {target!r}"
        for end in dict.fromkeys((subject, target)):
            if end not in ids:
                hints_left -= 1
                near = similar_ids(end, ids, limit=1) if hints_left >= 0 else []
                message = f"{shown}: there is no entity {end!r}" + (f" (did you mean {near[0]!r}?)" if near else "")
                yield relations.finding("dangling-relation", message, [end], numbers)
        if len(numbers) > 1:
            message = f"{shown} is stated {len(numbers)} times"
            yield relations.finding("repeated-relation", message, [subject, predicate, target], numbers)


def _near_duplicates(entities: _Section, ids: dict[str, list[int]]) -> Iterator[Finding]:
    def description(node_id: str) -> str:
        text = spelling_key(entities.records[ids[node_id][0]].get("description", ""))
        return text if len(text) >= _LONG_DESCRIPTION else ""

    groups = {
        "have the same words": _alike(ids, lambda node_id: " ".join(sorted(_stems(node_id)))),
        "have the same description": _alike(ids, description),
        "are spelled almost alike": _typos(list(ids)),
    }
    reported: set[tuple[str, str]] = set()
    for reason, found in groups.items():
        for group in found:
            if (group[0], group[1]) not in reported:
                reported.update((first, second) for first in group for second in group)
                message = f"{' and '.join(map(repr, group))} {reason}"
                yield entities.finding("near-duplicate", message, group, [ids[node_id][0] for node_id in group])


def _predicate_spellings(relations: _Section) -> Iterator[Finding]:
    uses = {predicate: numbers for (predicate,), numbers in relations.numbers_by("predicate").items()}
    for group in _alike(uses, lambda predicate: "".join(_stems(predicate))):
        message = ", ".join(f"{predicate!r} ({len(uses[predicate])}×)" for predicate in group)
        yield relations.finding("predicate-spelling", message, group, [uses[predicate][0] for predicate in group])


def _stems(name: str) -> list[str]:
    """Without articles, but for a last word: the A of `Timeline A` is none."""
    *words, last = re.findall(r"[^\W_]+[+#]*", name) or [name]
    return all_terms(" ".join([*(word for word in words if word not in stop_words("names")), last]))


def _alike(names: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return [group for shared, group in groups.items() if shared and len(group) > 1]


def _typos(ids: Sequence[str]) -> list[list[str]]:
    """Pairs that differ by a slip, and not by a number, a lone letter or a negating prefix."""
    from rapidfuzz import fuzz, process

    keys = [spelling_key(node_id) for node_id in ids]
    marks = [re.findall(r"\d+|\b\w\b|\b(?:non|un|in)", node_id.replace("_", " ").lower()) for node_id in ids]
    return [
        [ids[first], ids[second]]
        for second, key in enumerate(keys)
        for _, _, first in process.extract(key, keys[:second], scorer=fuzz.ratio, score_cutoff=_TYPO_LIKENESS)
        if marks[first] == marks[second]
    ]
