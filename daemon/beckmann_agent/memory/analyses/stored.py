"""An analysis as a file in `analyses/`, and what its status means."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.result import Category, Coverage
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.text import read_text

FORMAT = 1
_STATUS = re.compile(r"(?im)^status[ \t]*:.*(?:\n[ \t]*- .*)*")
_WITHDRAWN = "withdrawn|wrong|superseded|incorrect|rejected|retracted|refuted|false|invalidated|obsolete"
_STANDING = r"(?:tentative|unverified|validated|verified|confirmed|promoted|accepted|approved|correct|valid|ok)\b"


class Status(str):
    """Free text, in an analysis's front matter and in its record: people and other agents write it too."""

    @property
    def tentative(self) -> bool:
        return self._is("tentative")

    @property
    def withdrawn(self) -> bool:
        return self._is(f"{_WITHDRAWN}|(?:not |un|in)(?:true|correct|right|valid)\\b")

    @property
    def vouched_for(self) -> bool:
        """Fit to be given as the answer. No list has every way to say "wrong", so an unknown status is not."""
        return self._is(_STANDING) and not re.search(rf"\b(?:{_WITHDRAWN})", self, re.IGNORECASE)

    def _is(self, words: str) -> bool:
        return bool(re.match(rf"\W*(?:marked (?:as )?)?(?:{words})", self, re.IGNORECASE))


TENTATIVE = Status("tentative")


@dataclass(frozen=True)
class StoredAnalysis:
    """The front matter of an analysis file, and its body as `answer`."""

    id: str
    question: str
    question_id: str = ""
    status: Status = TENTATIVE
    category: Category = "none"
    coverage: Coverage = "subject"
    case: str = ""  # the question that this one follows up
    project: str | None = None
    created: str = ""
    model: str = "none"
    graph: str = ""
    graph_version: str = ""
    graph_hash: str = ""
    key_insight: str = ""
    new_level: str = ""
    reflection: str = ""
    lesson: str = ""
    conflicts: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    path: list[list[str]] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    answer: str = ""

    def write(self, path: Path) -> None:
        head = {item.name: getattr(self, item.name) for item in fields(self) if item.name != "answer"}
        shown = {"format": FORMAT} | {key: value for key, value in head.items() if value}
        write_new(path, f"{front_matter.render(shown)}\n{self.answer}\n")


def read_analysis(path: Path) -> StoredAnalysis | None:
    """None for a file that is gone, or is not an analysis of ours."""
    head, body = _split(path)
    if not all(isinstance(head.get(key), str) for key in ("id", "question")) or not body:
        return None
    known: dict[str, Any] = {item.name: head[item.name] for item in fields(StoredAnalysis) if head.get(item.name)}
    known["answer"] = body
    return StoredAnalysis(**known)


def title_and_status(path: Path) -> tuple[str, Status]:
    """Of any file in `analyses/`, whoever wrote it."""
    head = _split(path)[0]
    return str(head.get("question", "")), head.get("status", TENTATIVE)


def with_status(status: str, text: str) -> str:
    block = front_matter.find(text)
    if block is None:
        return text
    line = front_matter.render({"status": status}).splitlines()[1]
    head, found = _STATUS.subn(lambda _: line, block[1], count=1)
    return text[: block.start(1)] + (head if found else f"{head}{line}\n") + text[block.end(1) :]


def _split(path: Path) -> tuple[dict[str, Any], str]:
    try:
        head, body = front_matter.split(read_text(path), as_written=True)
    except (BeckmannError, OSError):
        return {}, ""
    head = {key.lower(): value for key, value in head.items()}
    return head | {"status": Status(head.get("status") or TENTATIVE)}, body.strip()
