"""The lists in notes/areas/. They are the record: a line that the user deletes is gone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from beckmann_agent.language.words import key
from beckmann_agent.proactive.workspace.daily import day_of
from beckmann_agent.scope import AREAS, Scope
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.shared.file import append_text
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import readable_text

PATTERNS, WISHLIST, OUTCOMES = "recurring-patterns", "capability-wishlist", "outcome-journal"
OPEN_QUESTIONS, CURIOSITY = "open-questions", "curiosity"
# The labels of their rows.
DECIDED, OUTCOME = "Decided", "Outcome"
PUT_OFF, OPENED, ANALYSED = "Put off", "Opened by an analysis", "Analysed"
PERSON, PROJECT = "Person", "Project"
ROW = re.compile(r"- (\d{4}-\d\d-\d\d) ([^:]+): (.+)")


@dataclass(frozen=True)
class Row:
    day: date
    label: str  # our words, without a colon
    text: str
    line: int = 0


def is_area(path: Path) -> bool:
    return path.parent.name == AREAS and path.stem in (PATTERNS, WISHLIST, OUTCOMES, OPEN_QUESTIONS, CURIOSITY)


def outcome_in(row: str) -> str | None:
    """The one kind of row in which the user says something; the others are our bookkeeping."""
    return row.partition(f" {OUTCOME}: ")[2] or None


class Area:
    def __init__(self, scope: Scope, name: str) -> None:
        self._scope = scope
        self.path = scope.areas / f"{name}.md"

    def rows(self) -> list[Row]:
        lines = enumerate(readable_text(self.path).split("\n"), 1)
        matches = ((number, found) for number, line in lines if (found := ROW.fullmatch(line.rstrip())))
        return [Row(day, found[2], found[3], number) for number, found in matches if (day := day_of(f"{found[1]}.md"))]

    def add(self, rows: Sequence[Row]) -> None:
        """Append those that are not there yet."""
        if not rows:
            return
        with self._scope.workspace_lock:
            known = {(row.label, key(row.text)) for row in self.rows()}
            lines = []
            for row in rows:
                text = inline(shorten(row.text, 400))
                if (row.label, key(text)) not in known:
                    known.add((row.label, key(text)))
                    lines.append(f"- {row.day} {row.label}: {text}\n")
            if lines:
                append_text(
                    self.path, "".join(lines), header=fill(f"proactive/templates/areas/{self.path.name}") + "\n"
                )
