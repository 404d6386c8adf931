"""What goes into the index and what comes out. Importing this loads nothing heavy."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.scope import Scope

DOCUMENT = "document"  # the tier of a file that is only read
_UNITS = {".pdf": "page", ".docx": "paragraph"}


@dataclass(frozen=True)
class Source:
    """A file to search. One with a `persona` is seen only by that persona's searches."""

    path: Path
    tier: str
    persona: str | None = None
    project: str | None = None
    projects: tuple[str, ...] = ()  # those that its headings may name; the file is read again when they change
    slow: bool = False  # it must be converted, which can take many seconds


@dataclass(frozen=True)
class Passage:
    text: str
    line: int  # from 1
    context: str = ""  # the headings above it, and a table row's header
    written: datetime.date | None = None  # by its stamp or its file
    named: datetime.date | None = None  # by its opening or heading; a day that was still to come is only its subject
    seen: datetime.date | None = None  # it is known to have existed by then
    key: str = ""  # the same wherever it moves, and whatever its counters say; the text serves if this is empty
    project: str | None = None
    secondhand: bool = False  # an assistant's words, or our record of an exchange
    superseded: bool = False
    successor: str = ""  # how the statement that superseded it begins
    names: tuple[str, ...] = ()  # of its note: its file's, its title and its aliases


class PartlyReadError(BeckmannError):
    def __init__(self, cause: str, passages: list[Passage]) -> None:
        super().__init__(cause)
        self.passages = passages


@dataclass(frozen=True)
class Stored:
    """What the index has of a file."""

    passages: int
    problem: str  # why some or all of it is missing


@dataclass(frozen=True)
class View:
    """What one search may see."""

    scope: Scope
    project: str | None = None
    history: bool = False


@dataclass(frozen=True)
class Earlier:
    """A statement that a correction retired."""

    text: str
    date: datetime.date | None


@dataclass(frozen=True)
class Hit:
    text: str
    file: str  # absolute
    line: int  # in a PDF the page, and in a DOCX the paragraph
    tier: str
    score: float  # orders the hits of one search; not comparable between searches
    context: str = ""
    similarity: float = 0.0  # cosine of query and text; 0 without a semantic embedder
    relevant: bool = True  # False for filler that merely ranked highest, which an answer must not cite
    persona: str | None = None
    project: str | None = None
    date: datetime.date | None = None  # when it was said
    dated: bool = False  # False if `date` is only when it was first seen
    watched: bool = False  # it came into a file that was already indexed, so it was first seen soon after it was said
    superseded: bool = False  # retired by a correction
    supersedes: tuple[Earlier, ...] = ()  # what it replaced, newest first
    part: str = ""  # of a long entry, the sentences that matched
    secondhand: bool = False  # an assistant's words, or our record of an exchange
    page: int | None = None  # of a PDF

    @property
    def place(self) -> str:
        return f"{unit_of(self.file)} {self.line}"


def unit_of(file: Path | str) -> str:
    """What `Hit.line` counts in a file."""
    return _UNITS.get(Path(file).suffix.lower(), "line")
