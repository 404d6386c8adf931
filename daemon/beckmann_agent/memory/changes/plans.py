"""A change to memory as data, and what it would do to the text of each file."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import Document, load, parse, parse_version
from beckmann_agent.storage.shared.file import edit_text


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

    @classmethod
    def new(cls, entry: Entry, destination: Path, title: str) -> "Move":
        return cls(entry, None, destination, entry, title)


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


def by_destination(moves: Iterable[Move]) -> dict[Path, list[Move]]:
    return _grouped((move.destination, move) for move in moves)


def by_source(moves: Iterable[Move]) -> dict[Path, list[Move]]:
    return _grouped((move.source, move) for move in moves)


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


def preview(plan: Plan) -> dict[Path, tuple[str, str]]:
    """Each file's text before and after the plan."""
    before: dict[Path, str] = {}
    after: dict[Path, str] = {}

    def current(path: Path) -> Document:
        if path in after:
            return parse(after[path])
        before[path] = load(path).text
        return load(path)

    for path, moves in by_destination(plan.moves).items():
        after[path] = arrived(current(path), moves).text
    for path, moves in by_source(plan.moves).items():
        after[path] = departed(current(path), moves, plan.emptied)
    for edit in (*plan.first, *plan.edits):
        after[edit.path] = edit.change(after[edit.path] if edit.path in after else current(edit.path).text)
    return {path: (before[path], text) for path, text in after.items()}


def carry_out(plan: Plan) -> None:
    """Without a journal. Destinations are written first, so that a crash loses nothing."""

    def arrive(path: Path, moves: Sequence[Move], text: str) -> str:
        return arrived(parse_version(path, text), moves).text

    def depart(path: Path, moves: Sequence[Move], text: str) -> str:
        return departed(parse_version(path, text), moves)

    for step, groups in ((arrive, by_destination(plan.moves)), (depart, by_source(plan.moves))):
        for path, moves in groups.items():
            edit_text(path, partial(step, path, moves))
    for edit in plan.edits:
        edit_text(edit.path, edit.change)


def diff(texts: dict[Path, tuple[str, str]], root: Path) -> str:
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


def _grouped(pairs: Iterable[tuple[Path | None, Move]]) -> dict[Path, list[Move]]:
    groups = defaultdict(list)
    for path, move in pairs:
        if path is not None:
            groups[path].append(move)
    return groups
