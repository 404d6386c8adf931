"""The outbox folder: what its files are called, and writing them without overwriting."""

import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from heapq import nlargest
from pathlib import Path
from typing import Literal

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.document import Document, parse
from beckmann_agent.outbox.result import Result
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.files import write_numbered
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import plain_text

Kind = Literal["answer", "offer", "error", "notice"]
CONFLICTS = "memory"  # the subfolder
MAX_RESULT_BYTES = 4 * 1024 * 1024
# Sync tools put their mark before the suffix: `q.offer (conflicted copy).md`, `q.offer.sync-conflict-1.md`.
_RESULT_FILE = re.compile(r"(?P<name>[^.].*)\.(?P<kind>offer|answer)(?P<mark>[ ._(-].*)?(?<!\.error)(?<!\.notice)\.md")
_SUFFIX = re.compile(r"\.(?:(?:offer|answer|error)(?:\.md)?|reply|txt|md|json)$")


@dataclass(frozen=True)
class ResultFile:
    path: Path
    name: str
    is_offer: bool
    is_copy: bool


def result_file(path: Path) -> ResultFile | None:
    found = _RESULT_FILE.fullmatch(path.name)
    return found and ResultFile(path, found["name"], found["kind"] == "offer", bool(found["mark"]))


def bare_name(given: str) -> str:
    """The NAME of a question's or a result's file."""
    return _SUFFIX.sub("", Path(given).name)


def read_document(path: Path, name: str) -> Document:
    return parse(plain_text(read_regular_file(path, MAX_RESULT_BYTES)), name)


class Outbox:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, name: str, kind: Kind) -> Path:
        return self.root / f"{name}.{kind}.md"

    def has(self, name: str, kind: Kind) -> bool:
        return os.path.lexists(self.path(name, kind))

    def is_taken(self, name: str) -> bool:
        return self.has(name, "answer") or self.has(name, "offer")

    def peek(self, name: str, kind: Kind) -> Document | None:
        """The document, or None if it is missing or no longer readable as one."""
        try:
            return read_document(self.path(name, kind), name)
        except (FileNotFoundError, BeckmannError):
            return None

    def find(self, name: str, kind: Kind, result_id: str) -> Result | None:
        """The result in that file if it has that id. Most do not, so the head is searched before anything is parsed."""
        path = self.path(name, kind)
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(512).replace(b"\0", b"")
        document = self.peek(name, kind) if result_id.encode() in head else None
        return document.result if document and document.result.id == result_id else None

    def resolve(self, given: str) -> str:
        """The name of an offer or answer, from the name itself or its file's."""
        for name in (Path(given).name, bare_name(given)):
            if name and self.is_taken(name):
                return name
        raise self._unknown(bare_name(given))

    def document(self, given: str) -> Document:
        name = self.resolve(given)
        return read_document(self.path(name, "answer" if self.has(name, "answer") else "offer"), name)

    def load(self, name: str) -> Result:
        return self.document(name).result

    def waiting_offers(self) -> list[str]:
        return sorted(found.name for found in self._result_files() if found.is_offer and not found.is_copy)

    def latest_answers(self, count: int) -> list[str]:
        answers = (found for found in self._result_files() if not (found.is_offer or found.is_copy))
        times = ((seen.modified, found.name) for found in answers if (seen := stamp(found.path)))
        return [name for _, name in nlargest(count, times)]

    def notice(self, name: str, markdown: str) -> Path:
        return write_numbered(self.root, name, ".notice.md", markdown)

    def _result_files(self) -> list[ResultFile]:
        paths = self.root.iterdir() if self.root.is_dir() else ()
        return [found for path in paths if (found := result_file(path))]

    def _unknown(self, name: str) -> BeckmannError:
        if self.has(name, "error"):
            return BeckmannError(f"{name!r} could not be answered.", f"Read {self.path(name, 'error')}.")
        near = get_close_matches(name, {found.name for found in self._result_files()}, n=1)
        remedy = f"Did you mean {near[0]!r}?" if near else "Use the NAME of a NAME.offer.md or NAME.answer.md there."
        return BeckmannError(f"{self.root} has no offer or answer {name!r}.", remedy)
