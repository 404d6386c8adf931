"""The main memory or one persona: where its files are, what it sees, and forgetting in it."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from beckmann_agent.errors import UsageError
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import checked_name
from beckmann_agent.storage.listing import listing
from beckmann_agent.storage.locks import FolderLock, folder_lock
from beckmann_agent.storage.text import UndecodableError, plain_text

if TYPE_CHECKING:
    from beckmann_agent.language.needle import Needle  # `status` does without its word lists

PROJECTS, DOMAINS, ARCHIVE, ANALYSES = TIER_FOLDERS = ("projects", "domains", "archive", "analyses")
DAILY, NOTES, AREAS, PERSONAS, PRIVATE = "memory", "notes", "areas", "personas", ".beckmann"


@dataclass(frozen=True)
class Copy:
    file: Path
    line: int = 0  # from 1; 0 in a file that is no note
    text: str = ""  # the entry that goes, or the line that loses the words


class Kept(Copy):
    """A copy that `forget` does not remove."""


@dataclass(frozen=True)
class Forgotten:
    copies: list[Copy]  # in notes
    left: list[Path]  # the user's questions and answers, and files that cannot be edited
    records: list[Path]  # of our own: the journal, snapshots, threads, waiting exchanges, logs


class Store(Protocol):
    """Anything that keeps a user's words. It answers for all of `scope.reach`."""

    def copies(self, scope: "Scope", needle: "Needle") -> Iterable[Copy]: ...
    def forget(self, scope: "Scope", needle: "Needle") -> None: ...


@dataclass(frozen=True)
class Scope:
    """The main memory has its tiers in one folder and its daily notes in another; a persona has both in its own."""

    memory_dir: Path
    workspace_dir: Path
    personas_dir: Path
    persona: str | None = None
    stores: Callable[[], Sequence[Store]] = field(default=tuple, compare=False, repr=False)
    note_dirs: tuple[Path, ...] = ()

    @classmethod
    def of(cls, settings: Settings, stores: Callable[[], Sequence[Store]] = tuple) -> "Scope":
        """The main memory."""
        memory, workspace = settings.memory_dir, settings.workspace_dir
        main = cls(memory, workspace, workspace / PERSONAS, None, stores, tuple(settings.note_dirs))
        for folder in main.note_dirs:
            written = (main.personas_dir, *(top for top, deep in main.searched_folders.items() if deep))
            if top := next((top for top in written if folder.resolve().is_relative_to(top.resolve())), None):
                raise UsageError(
                    f"note_dirs names {folder}, but beckmann writes to {top} and searches it already.",
                    "Take it out of note_dirs, or move those notes elsewhere.",
                )
        return main

    def for_persona(self, slug: str) -> "Scope":
        """Refuses a slug that leads out of its folder, and a link from there into another persona's."""
        scope = replace(self, persona=checked_name(slug, "persona"))
        if links := [scope.root] if scope.root.is_symlink() else _links_to_siblings(scope):
            raise UsageError(
                f"{links[0]} is a link that leads out of the folder of the persona {slug!r}.",
                "Replace it with a real file or folder. The `personas` folder as a whole may be a link.",
            )
        return scope

    @cached_property
    def main(self) -> "Scope":
        return replace(self, persona=None) if self.persona else self

    @property
    def visible(self) -> list["Scope"]:
        """Whose notes its questions are answered from, its own first."""
        return [self, self.main] if self.persona else [self]

    @property
    def reach(self) -> list["Scope"]:
        """What a command that names it acts on: a persona alone, or the main memory and every persona."""
        if self.persona:
            return [self]
        folders = listing(self.personas_dir).folders  # without links: one to another persona's would mix the two
        return [self, *(replace(self, persona=folder.name) for folder in folders if not folder.is_symlink())]

    def copies(self, needle: "Needle") -> Forgotten:
        """What `forget` would remove, and what it would leave."""
        copies = [copy for store in self.stores() for copy in store.copies(self, needle)]
        kept = dict.fromkeys(copy.file for copy in copies if isinstance(copy, Kept))
        records = dict.fromkeys(copy.file for copy in copies if not copy.line and copy.file not in kept)
        return Forgotten([copy for copy in copies if copy.line], list(kept), list(records))

    def forget(self, needle: "Needle") -> Forgotten:
        """Remove a text for good. Every store is then asked again, so `left` is what really remains."""
        found = self.copies(needle)
        wider = needle.with_entries(copy.text for copy in found.copies)
        with self.workspace_lock, self.lock:
            for store in self.stores():
                store.forget(self, wider)
        after = self.copies(needle)
        left = [*(copy.file for copy in after.copies), *after.records, *after.left]
        return replace(found, left=list(dict.fromkeys(left)))

    # The tiers

    @cached_property
    def root(self) -> Path:
        return self.personas_dir / self.persona if self.persona else self.memory_dir

    @cached_property
    def hot(self) -> Path:
        return self.root / ("memory-beckmann.md" if self.is_guest else "memory.md")

    @cached_property
    def is_guest(self) -> bool:
        """Whether the folder is another agent's, with a MEMORY.md that some disks cannot tell from our memory.md."""
        names = set() if self.persona else {path.name for path in listing(self.root).files}
        return "memory.md" not in names and not names.isdisjoint(("MEMORY.md", "memory-beckmann.md"))

    @property
    def index(self) -> Path:
        """The main memory lists its files here; a persona keeps its warm patterns here."""
        return self.root / "index.md"

    @property
    def projects(self) -> Path:
        return self.root / PROJECTS

    @property
    def domains(self) -> Path:
        return self.root / DOMAINS

    @cached_property
    def archive(self) -> Path:
        return self.root / ARCHIVE

    @property
    def analyses(self) -> Path:
        return self.root / ANALYSES

    @property
    def corrections(self) -> Path:
        return self.root / "corrections.md"

    @property
    def spilled_corrections(self) -> Path:
        return self.root / "corrections-beckmann.md"

    @property
    def weight_history(self) -> Path:
        return self.root / "weight-history.md"

    @property
    def holds(self) -> Path:
        return self.root / PRIVATE / "holds.json"

    @property
    def snapshot_name(self) -> str:
        return f"{self.root.name}-{hashlib.blake2b(os.fsencode(self.root), digest_size=4).hexdigest()}"

    @cached_property
    def lock(self) -> FolderLock:
        """For memory writes and `BKM` numbers; one for all scopes."""
        return folder_lock(self.memory_dir)

    # The workspace

    @cached_property
    def workspace(self) -> Path:
        return self.root if self.persona else self.workspace_dir

    @property
    def user_file(self) -> Path:
        return self.workspace_dir / "USER.md"

    @property
    def checklist(self) -> Path:
        return self._unless_retired("HEARTBEAT.md", "REMINDERS.md")

    @property
    def tool_notes(self) -> Path:
        return self._unless_retired("TOOLS.md", "TOOLS-beckmann.md")

    def _unless_retired(self, usual: str, other: str) -> Path:
        """`openclaw doctor --fix` removes the usual file from OpenClaw's workspace, with all that is in it."""
        is_openclaws = (self.workspace / "IDENTITY.md").exists() or ".openclaw" in self.workspace.parts
        is_new_there = is_openclaws and not os.path.lexists(self.workspace / usual)
        return self.workspace / (other if is_new_there or os.path.lexists(self.workspace / other) else usual)

    @property
    def session_state(self) -> Path:
        """Where the proactive-agent skill keeps the task in hand."""
        return self.workspace / "SESSION-STATE.md"

    @property
    def daily(self) -> Path:
        return self.workspace / DAILY

    @property
    def notes(self) -> Path:
        return self.workspace / NOTES

    @property
    def areas(self) -> Path:
        return self.notes / AREAS

    @property
    def distilled(self) -> Path:
        """A persona has a memory.md, which a file system that ignores case would take for MEMORY.md."""
        return self.notes / "distilled.md" if self.persona else self.workspace / "MEMORY.md"

    @property
    def private(self) -> Path:
        """Threads, exchanges not yet flushed and the record of what was suggested: they must outlive state_dir."""
        return self.workspace / PRIVATE

    @property
    def workspace_lock(self) -> FolderLock:
        """One for all scopes. Taken before `lock`, which an edit of a note in memory_dir needs."""
        return folder_lock(self.workspace_dir / PRIVATE)

    # Both

    @property
    def folders(self) -> dict[Path, bool]:
        """Where its notes are, and whether at any depth. A workspace may be another agent's, and full of other work."""
        return {self.workspace: False, self.daily: True, self.notes: True, self.root: True}

    @property
    def searched_folders(self) -> dict[Path, bool]:
        """As `folders`, without the memory folder's other subfolders, which are only read."""
        return self.folders | {self.root: False} | {self.root / name: True for name in TIER_FOLDERS}

    def may_write(self, path: Path) -> bool:
        folders = self.searched_folders.items()
        is_inside = any(path.is_relative_to(top) if deep else path.parent == top for top, deep in folders)
        return is_inside and not self.is_hosts(path)

    def is_hosts(self, path: Path) -> bool:
        """Beside another agent's MEMORY.md, the loose files are that agent's."""
        is_loose = self.is_guest and path.parent == self.root != self.workspace
        return is_loose and path not in (self.hot, self.corrections, self.spilled_corrections)

    def project_names(self) -> list[str]:
        """Of the projects that have a file or a folder in a visible scope."""
        found = (path for scope in self.visible if scope.projects.is_dir() for path in scope.projects.iterdir())
        return sorted({path.name.removesuffix(".md") for path in found if path.suffix == ".md" or path.is_dir()})

    def cite(self, file: Path | str) -> str:
        """A file as the user knows it: `self-improving/memory.md`."""
        path = Path(file)
        top = next(
            (top for top in (self.memory_dir, self.workspace_dir, *self.note_dirs) if path.is_relative_to(top)), None
        )
        return str(path.relative_to(top.parent) if top else path)


def holding(needle: Callable[[str], bool], paths: Iterable[Path]) -> list[Copy]:
    """For a store that is made of files: those that hold the text, whether or not they can be decoded."""
    return [Copy(path) for path in paths if path.is_file() and needle(_any_text(path))]


def _any_text(path: Path) -> str:
    try:
        data = read_file(path)
    except OSError:
        return ""
    if ".json" in path.name:  # or the letter of an escaped tab would be part of the next word
        data = re.sub(rb"\\(?:[bfrt]|u00[01].)|(\\.)", lambda escape: escape[1] or b" ", data)
    try:
        return plain_text(data)
    except UndecodableError:
        return data.decode(errors="replace")


def _links_to_siblings(scope: Scope) -> list[Path]:
    own = Path(os.path.realpath(scope.root))
    links = []
    for folder in (scope.root, scope.daily, scope.notes, *(scope.root / name for name in TIER_FOLDERS)):
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as items:
            links += [Path(item.path) for item in items if item.is_symlink()]
    targets = {link: Path(os.path.realpath(link)) for link in links}
    return [link for link, real in targets.items() if real.is_relative_to(own.parent) and not real.is_relative_to(own)]
