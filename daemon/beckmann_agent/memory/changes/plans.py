"""A change to memory as data, and what it would do to the text of each file."""

import difflib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import Document, load, parse_version
from beckmann_agent.storage.groups import grouped

DISTIL = "distil"  # the kind of the part of a heartbeat that writes to the workspace
Texts = dict[Path, tuple[str, str]]  # of each file, before and after


@dataclass(frozen=True)
class Move:
    """An entry leaves `source` and `arriving` enters `destination`. Without a source it is new."""

    entry: Entry
    source: Path | None
    destination: Path | None
    arriving: Entry
    title: str = ""  # for a destination that does not exist yet
    signpost: str = ""  # the destination's name, for hot memory's pointer
    after: str = ""
    placed: bool = False  # the destination holds it already


@dataclass(frozen=True)
class Edit:
    """Any other change to a file: a log line, a status, a count."""

    path: Path
    change: Callable[[str], str]

    @classmethod
    def appending(cls, path: Path, text: str, header: str = "") -> "Edit":
        return cls(path, lambda old: (old.removesuffix("\n") + "\n" if old else header) + text)


@dataclass(frozen=True)
class Plan:
    kind: str
    actions: Sequence[str] = ()  # sentences, for the history
    moves: Sequence[Move] = ()
    edits: Sequence[Edit] = ()
    emptied: Collection[str] = ()  # headings that go when their last entry does, template ones too
    first: Sequence[Edit] = ()  # made before the moves


@dataclass(frozen=True)
class Changes:
    actions: list[str] = field(default_factory=list)
    diff: str = ""
    report: str = ""
    warnings: list[str] = field(default_factory=list)  # files left alone, a cap that cannot be met

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(
            self.actions + other.actions,
            self.diff + other.diff,
            "\n".join(filter(None, (self.report, other.report))),
            self.warnings + other.warnings,
        )


def by_source(moves: Iterable[Move]) -> dict[Path, list[Move]]:
    return grouped(moves, lambda move: move.source)


def with_rules(moves: Sequence[Move]) -> list[Move]:
    """Each horizontal rule that a source loses goes along with the entry above it."""
    rules = {
        (path, line): rule
        for path, leaving in by_source(moves).items()
        for line, rule in placement.rules_leaving(load(path), [move.entry for move in leaving]).items()
    }
    return [
        replace(move, arriving=replace(move.arriving, rule=rule))
        if move.source and (rule := rules.get((move.source, move.entry.line)))
        else move
        for move in moves
    ]


def arrived(document: Document, moves: Sequence[Move]) -> Document:
    arrivals = [placement.Arrival(move.arriving, move.after) for move in moves if not move.placed]
    return placement.place(document, arrivals, moves[0].title) if arrivals else document


def departed(document: Document, moves: Sequence[Move], emptied: Collection[str] = ()) -> str:
    leaving = located(document, [move.entry for move in moves])
    if not leaving:
        return document.text
    lines = placement.remove(document, leaving, emptied=emptied)
    signposts = list(dict.fromkeys(move.signpost for move in moves if move.signpost))
    return placement.joined(document, placement.with_pointer(document, lines, signposts))


def located(document: Document, entries: Sequence[Entry]) -> list[Entry]:
    """The entries as they stand in this version of the file. Of equal ones, those under the same headings."""
    found: list[Entry] = []
    places = {(entry.raw, entry.line) for entry in entries}
    trails = {(entry.raw, entry.trail) for entry in entries}
    for raw, wanted in Counter(entry.raw for entry in entries).items():
        copies = document.find(raw)
        copies.sort(key=lambda copy: ((copy.raw, copy.trail) not in trails, (copy.raw, copy.line) not in places))
        found += copies[:wanted]
    return found


def arrive(path: Path, moves: Sequence[Move], text: str) -> str:
    return arrived(parse_version(path, text), moves).text


def depart(path: Path, moves: Sequence[Move], emptied: Collection[str], text: str) -> str:
    return departed(parse_version(path, text), moves, emptied)


def as_edits(plan: Plan) -> Iterator[Edit]:
    """Destinations come before sources, so that a crash between two loses nothing."""
    yield from plan.first
    for path, moves in grouped(plan.moves, lambda move: move.destination).items():
        yield Edit(path, partial(arrive, path, moves))
    for path, moves in by_source(plan.moves).items():
        yield Edit(path, partial(depart, path, moves, plan.emptied))
    yield from plan.edits


def preview(plan: Plan) -> Texts:
    texts: Texts = {}
    for edit in as_edits(plan):
        before = texts[edit.path][0] if edit.path in texts else load(edit.path).text
        texts[edit.path] = before, edit.change(texts[edit.path][1] if edit.path in texts else before)
    return texts


def diff(texts: Texts, root: Path) -> str:
    lines: list[str] = []
    for path, (before, after) in texts.items():
        name = path.relative_to(root) if path.is_relative_to(root) else path
        old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
        lines += _unified(old, new, str(name))
    return "".join(line + "\n" for line in lines)


def _unified(old: list[str], new: list[str], name: str) -> list[str]:
    if len(old) * len(new) <= 40_000:
        return list(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", n=1, lineterm=""))
    from rapidfuzz.distance import Indel  # difflib is quadratic on a long file with many cuts

    lines: list[str] = []
    for step in Indel.opcodes(old, new):
        if step.tag != "equal":
            taken, given = step.src_end - step.src_start, step.dest_end - step.dest_start
            lines.append(f"@@ -{step.src_start + bool(taken)},{taken} +{step.dest_start + bool(given)},{given} @@")
            lines += ["-" + line for line in old[step.src_start : step.src_end]]
            lines += ["+" + line for line in new[step.dest_start : step.dest_end]]
    return [f"--- a/{name}", f"+++ b/{name}", *lines] if lines else []
