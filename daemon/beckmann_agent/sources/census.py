"""What was read of a person's notes, and what was not and why."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import DOCUMENT
from beckmann_agent.sources.formats import CONVERTED, format_of
from beckmann_agent.sources.library import Library
from beckmann_agent.storage.listing import conflict_copies, original_of
from beckmann_agent.storage.markup import counted
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import readable_text

_LARGEST_COMPARED = 8 * 1024**2


@dataclass(frozen=True)
class Unread:
    file: str
    reason: str


@dataclass(frozen=True)
class Census:
    folders: list[str]
    read: dict[str, int]  # files outside the tiers and the workspace, by format
    passages: int  # of those
    waiting: int  # files that are still to be indexed
    unread: list[Unread]  # wholly or in part, in memory's own folders too
    passed: dict[str, int]  # left out on purpose; a folder counts as one
    other_types: dict[str, int]  # by suffix

    def summary(self) -> str:
        kinds = ", ".join(f"{count} {name}" for name, count in self.read.items())
        read = f"{counted(sum(self.read.values()), 'file')} read{kinds and f' ({kinds})'}"
        return f"{read}, {counted(self.passages, 'passage')}" + f"; {self.waiting} still to index" * bool(self.waiting)

    def left_out(self) -> str:
        types = ", ".join(f"{count} {suffix}" for suffix, count in self.other_types.items())
        parts = [f"{count} {reason}" for reason, count in self.passed.items()]
        return "; ".join([*parts, *([f"of a type that is not read: {types}"] if types else [])])


def take_census(library: Library, index: SearchIndex) -> Census:
    """Of the index as it stands."""
    walk, sources, stored = library.walk(), library.sources(), index.files()
    states = {source: stored[source.path] for source in sources if source.path in stored}
    documents = {source: state for source, state in states.items() if source.tier == DOCUMENT}
    read = Counter(str(format_of(s.path)) for s, state in documents.items() if state.passages or not state.problem)
    folders = (each for scope in library.main.reach for each in scope.searched_folders.items())
    copies = [*walk.conflict_copies, *(copy for folder, deep in folders for copy in conflict_copies(folder, deep=deep))]
    unread = walk.unread | {s.path: state.problem for s, state in states.items() if state.problem}
    return Census(
        folders=[*map(str, library.settings.note_dirs)],
        read=dict(read.most_common()),
        passages=sum(state.passages for state in documents.values()),
        waiting=len(sources) - len(states),
        unread=[Unread(str(path), reason) for path, reason in (*unread.items(), *_with_lines_of_their_own(copies))],
        passed=dict(walk.passed + Counter({"conflict copies": len(set(copies))})),
        other_types=dict(Counter(path.suffix.lower() or "(no suffix)" for path in walk.other_types).most_common()),
    )


def _with_lines_of_their_own(copies: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    for copy in dict.fromkeys(copies):
        original, found = original_of(copy), stamp(copy)
        if format_of(copy) in CONVERTED or (found and found.size > _LARGEST_COMPARED):
            yield copy, f"It is a conflict copy of {original.name}. Keep one of the two."
        elif own := len(_lines(copy) - _lines(original)):
            yield copy, f"It is a conflict copy with {counted(own, 'line')} that {original.name} lacks. Merge the two."


def _lines(path: Path) -> set[str]:
    return {" ".join(line.split()) for line in readable_text(path, quiet=True).splitlines()} - {""}
