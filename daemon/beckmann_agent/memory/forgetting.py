"""The stores that are plain files, as `Scope.forget` sees them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.changes.snapshots import SNAPSHOTS
from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import Document, parse
from beckmann_agent.scope import ANALYSES, Copy, Kept, Scope, holding
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.listing import every_file
from beckmann_agent.storage.shared.file import edit_text, finish_folder, with_text
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import UndecodableError, read_text

GAP = "(forgotten)"
_LARGEST_DOCUMENT = 32 * 1024 * 1024
_TEXT_FILE = re.compile(r"[^.].*\.(?:md|markdown|txt)(?:~|\.bak|\.orig)?", re.IGNORECASE)
# Given a file's text, tells the lines in which we noted the needle's text sentence by sentence.
Excerpts = Callable[[Needle, str], Callable[[str], bool]]


@dataclass(frozen=True)
class Notes:
    """The Markdown files, with their backups and conflict copies."""

    settings: Settings
    excerpts: Excerpts

    def copies(self, scope: Scope, needle: Needle) -> Iterator[Copy]:
        files = self._files(scope)
        for path in (copy.file for copy in holding(needle.touches, files)):
            try:
                document = parse(text := read_text(path))
                yield from _copies(path, document, needle, self.excerpts)
                if needle.touches(_without(needle, self.excerpts, path, text)):
                    yield Kept(path)
            except UndecodableError:
                yield Kept(path)
        yield from (Kept(path) for path in files if path.parent == scope.projects and needle(path.stem))

    def forget(self, scope: Scope, needle: Needle) -> None:
        files = self._files(scope)
        for copy in holding(needle.touches, files):
            with suppress(BeckmannError):  # what cannot be edited is listed as left
                edit_text(copy.file, partial(_without, needle, self.excerpts, copy.file))
        for folder in {Path(os.path.realpath(path)).parent for path in files}:
            finish_folder(folder, scrub=True)

    def _files(self, scope: Scope) -> list[Path]:
        folders = [folder for each in scope.reach for folder in each.folders.items()]
        found = (path for folder, deep in folders for path in (every_file(folder) if deep else folder.glob("*.md")))
        named = (top for top in scope.note_dirs if not any(own.is_relative_to(top) for own, _ in folders))
        apart = (self.settings.inbox_dir, self.settings.outbox_dir, self.settings.state_dir, *named)
        texts = (path for path in dict.fromkeys(found) if _TEXT_FILE.fullmatch(path.name))
        return [path for path in texts if path.is_file() and not any(map(path.is_relative_to, apart))]


@dataclass(frozen=True)
class Snapshots:
    state_dir: Path
    excerpts: Excerpts

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        return holding(needle, self._files(scope))

    def forget(self, scope: Scope, needle: Needle) -> None:
        for path in (copy.file for copy in holding(needle.touches, self._files(scope))):
            with suppress(UndecodableError):
                change = partial(_without, needle, self.excerpts, path)
                write_atomic(path, with_text(read_file(path), change) or b"")

    def _files(self, scope: Scope) -> Iterator[Path]:
        """The main memory answers for all, those of folders that have since moved included."""
        folders = (self.state_dir / SNAPSHOTS).glob(scope.snapshot_name if scope.persona else "*")
        return (path for folder in folders for path in every_file(folder))


@dataclass(frozen=True)
class Disposable:
    """Files of ours that can be spared, and go whole."""

    files: Sequence[Path]

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        return holding(needle, self.files)

    def forget(self, scope: Scope, needle: Needle) -> None:
        for copy in self.copies(scope, needle):
            copy.file.unlink(missing_ok=True)


@dataclass(frozen=True)
class Cache:
    """It holds nothing that the files do not, so they answer for it, and it is emptied or made again."""

    clear: Callable[[], object]

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        return []

    def forget(self, scope: Scope, needle: Needle) -> None:
        self.clear()


@dataclass(frozen=True)
class Untouched:
    """Folders of the user's own documents, such as questions and answers. They are listed, and never edited."""

    folders: Sequence[Path]

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        files = (path for folder in self.folders for path in sorted(folder.rglob("*")))
        documents = (path for path in files if (found := stamp(path)) and found.size <= _LARGEST_DOCUMENT)
        return [Kept(copy.file) for copy in holding(needle, documents)]

    def forget(self, scope: Scope, needle: Needle) -> None:
        pass


def _without(needle: Needle, excerpts: Excerpts, path: Path, text: str) -> str:
    """Entries that hold the text go whole. In headings, front matter and analyses, only the words go."""
    document = parse(text)
    lines = placement.remove(document, _entries(path, document, needle, excerpts))
    return needle.replaced(placement.joined(document, lines), GAP)


def _entries(path: Path, document: Document, needle: Needle, excerpts: Excerpts) -> list[Entry]:
    if path.parent.name == ANALYSES:
        return []
    is_excerpt = excerpts(needle, document.text)
    return [part for part in document.parts if needle(part.raw) or is_excerpt(part.raw)]


def _copies(path: Path, document: Document, needle: Needle, excerpts: Excerpts) -> list[Copy]:
    entries = _entries(path, document, needle, excerpts)
    covered, text = {number for entry in entries for number in entry.span}, document.text
    others = {text.count("\n", 0, start) for start, _ in needle.spans(text)} - covered
    copies = [Copy(path, entry.line, entry.text) for entry in entries]
    return sorted([*copies, *(Copy(path, n + 1, document.lines[n]) for n in others)], key=lambda copy: copy.line)
