"""What goes into the index and what comes out. Importing this loads nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """A file to search. One with a `persona` is seen only by that persona's searches."""

    path: Path
    tier: str
    persona: str | None = None
    project: str | None = None


@dataclass(frozen=True)
class Passage:
    text: str
    line: int  # from 1
    context: str = ""  # the headings above it, and a table row's header


@dataclass(frozen=True)
class Hit:
    text: str
    file: str  # absolute
    line: int
    tier: str
    score: float  # orders the hits of one search; not comparable between searches
    context: str = ""
    similarity: float = 0.0  # cosine of query and text; 0 without a semantic embedder
    relevant: bool = True  # False for filler that merely ranked highest, which an answer must not cite
    persona: str | None = None
    project: str | None = None
