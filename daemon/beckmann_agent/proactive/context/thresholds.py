"""What must be on disk at each share of the context window."""

from collections import Counter
from collections.abc import Sequence

from beckmann_agent.proactive.workspace.daily import ACTION, ASKED, CORRECTION, DATE, DECISION, OPEN, POINT, SAID, Note
from beckmann_agent.storage.markup import counted

VIGILANT, ACTIVE, EMERGENCY = 50, 70, 85
WRITTEN_FROM = {
    DECISION: 0,
    CORRECTION: 0,
    ASKED: VIGILANT,
    POINT: VIGILANT,
    SAID: VIGILANT,
    DATE: VIGILANT,
    ACTION: ACTIVE,
    OPEN: ACTIVE,
}


def level(tokens: int, window: int) -> int:
    """The highest threshold that has been reached, or 0."""
    return max((share for share in (VIGILANT, ACTIVE, EMERGENCY) if tokens * 100 >= share * window), default=0)


def due(notes: Sequence[Note], reached: int) -> tuple[list[Note], list[Note]]:
    """The notes to write now, and those that may wait."""
    now = [note for note in notes if WRITTEN_FROM[note.label] <= reached]
    return now, [note for note in notes if WRITTEN_FROM[note.label] > reached]


def tally(counts: Counter[str]) -> str:
    parts = [counted(counts[label], label.lower()) for label in (DECISION, ACTION, OPEN)]
    return f"{parts[0]}, {parts[1]} and {parts[2]}"
