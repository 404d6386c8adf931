"""Which files of a folder are read, and which are passed over and why."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from beckmann_agent.sources.formats import format_of
from beckmann_agent.storage.listing import Visited, is_conflict_copy
from beckmann_agent.storage.obsidian import TEMPLATE_SETTINGS, templates_in
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import readable_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each after the folder that it is for, the innermost first


@dataclass
class Walk:
    files: list[Path] = field(default_factory=list)
    passed: Counter[str] = field(default_factory=Counter)  # what was left out on purpose, by reason
    other_types: list[Path] = field(default_factory=list)
    unread: dict[Path, str] = field(default_factory=dict)
    conflict_copies: list[Path] = field(default_factory=list)
    visited: Visited = field(default_factory=dict)  # all whose change could alter the above

    def add(self, top: Path, exclude: Sequence[str], ours: Collection[Path]) -> None:
        """`ours` are folders that are not entered. A linked folder is followed once."""
        excluded, closed = exclusion(top, tuple(exclude)), {os.path.realpath(each) for each in ours}
        waiting: list[tuple[Path, str, _Rules]] = [(top, "", ())]
        entered, templates = set(), set[Path | None]()
        while waiting:
            folder, place, rules = waiting.pop()
            self.visited[folder] = stamp(folder)
            real = os.path.realpath(folder)
            if real in entered or (place and _is_within(real, closed, os.path.realpath(top))):
                continue
            entered.add(real)
            rules = (*self._rules_in(folder, place), *rules)
            if stamp(folder / ".obsidian"):
                self.visited[folder / TEMPLATE_SETTINGS] = stamp(folder / TEMPLATE_SETTINGS)
                templates.add(templates_in(folder))
            for item in self._items(folder):
                is_folder = item.is_dir()
                name = place + item.name + "/" * is_folder
                if is_folder and folder / item.name in templates:
                    self.passed["folder of templates"] += 1
                elif reason := _why_passed(item.name, name, rules, excluded):
                    self.passed[reason] += 1
                elif is_folder:
                    waiting.append((folder / item.name, name, rules))
                elif item.is_symlink() and _is_within(os.path.realpath(item), closed, os.path.realpath(top)):
                    self.passed["links into beckmann's own folders"] += 1
                else:
                    self._take(folder / item.name, is_ordinary=item.is_file())

    def _take(self, path: Path, *, is_ordinary: bool) -> None:
        if not format_of(path):
            self.other_types.append(path)
        elif not is_ordinary:
            self.unread[path] = "It is no ordinary file: a pipe, a device or a broken link."
        else:
            (self.conflict_copies if is_conflict_copy(path.name) else self.files).append(path)

    def _items(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as items:
                listed = sorted(items, key=lambda item: item.name)
        except OSError as error:
            self.unread[folder] = f"The folder cannot be read: {error.strerror}."
            return
        for item in listed:
            try:
                item.is_dir()
            except OSError as error:  # a link that leads to itself
                self.unread[folder / item.name] = f"It cannot be read: {error.strerror}."
            else:
                yield item

    def _rules_in(self, folder: Path, place: str) -> _Rules:
        if (found := stamp(path := folder / ".gitignore")) is None:
            return ()
        self.visited[path] = found
        return ((place, _spec(readable_text(path).splitlines())),)


@lru_cache(maxsize=32)
def exclusion(top: Path, globs: tuple[str, ...]) -> "GitIgnoreSpec | None":
    """For paths below `top`. A glob may also give the whole path, or start with the folder's own name."""
    whole = (os.path.expanduser(glob).removeprefix("./") for glob in globs)  # noqa: PTH111 - keeps a last slash
    lines = [glob.removeprefix(str(top)) if glob.startswith(f"{top}/") else glob for glob in whole]
    lines += [line.removeprefix(top.name) for line in lines if line.startswith(f"{top.name}/")]
    return _spec(lines) if lines else None


def _why_passed(name: str, place: str, rules: _Rules, excluded: "GitIgnoreSpec | None") -> str:
    if name.startswith((".", "~$")):  # the second is Word's lock file
        return "hidden"
    if excluded and excluded.match_file(place):
        return "excluded"
    verdicts = (spec.check_file(place.removeprefix(folder)).include for folder, spec in rules)
    return "in .gitignore" if next((each for each in verdicts if each is not None), False) else ""


def _is_within(real: str, closed: Collection[str], top: str) -> bool:
    """A folder that the user named inside one of ours is still read."""
    return any(Path(real).is_relative_to(each) and not Path(top).is_relative_to(each) for each in closed)


def _spec(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:  # git passes over a broken pattern too
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            return False
        return True

    return GitIgnoreSpec.from_lines([*filter(is_valid, lines)])
