"""What a passage of the workspace proves about the user. Our own answers and summaries prove nothing."""

from dataclasses import replace
from pathlib import Path

from beckmann_agent.language.lessons import parse_lesson, without_lead_in
from beckmann_agent.language.messages import statements
from beckmann_agent.memory.markdown.provenance import DISTILLED
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.growth import areas
from beckmann_agent.proactive.workspace.daily import (
    ACTION,
    ASKED,
    CORRECTION,
    DECISION,
    EVENTS,
    IN_MEMORY,
    OPEN,
    Note,
    parse_note,
)
from beckmann_agent.proactive.workspace.distilling import is_copy
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, unescaped
from beckmann_agent.scope import Scope
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Hit

_NEAREST = 20


def evidence(hit: Hit) -> str | None:
    """What the user or their other tools stated, without our labels and clock times."""
    path = Path(hit.file)
    if areas.is_area(path):
        return areas.outcome_in(hit.text)
    if distilled := DISTILLED.fullmatch(hit.text):
        workspace = path.parent.parent if path.name == "distilled.md" else path.parent  # a persona's is in notes/
        # While its daily note says the same, that is the evidence, and a copy would count twice.
        return None if is_copy(hit.text, workspace) else unescaped(distilled["text"])
    note = parse_note(hit.text) if hit.tier == "daily" else Note("", hit.text)
    if not note.label:
        return hit.text
    text = unescaped(note.text).replace(LEFT_OUT, "").strip()
    if note.label in EVENTS or note.who == IN_MEMORY or not text:
        return None
    if note.label == ASKED:  # what it taught is in memory, where it can be corrected and undone
        return None if parse_lesson(text) else " ".join(statements(text)) or None
    return _standing_alone(Note(note.label, without_lead_in(text) if note.label == CORRECTION else text, note.who))


def statements_near(index: SearchIndex, scope: Scope, text: str) -> list[Hit]:
    """Hits whose text is what was stated."""
    hits = (hit for hit in index.search(text, scope, limit=_NEAREST) if not hit.secondhand)
    return [replace(hit, text=said) for hit in hits if (said := evidence(hit))]


def _standing_alone(note: Note) -> str:
    """A label stays where the words do not say it: "call Tom" is a task, and not something that happened."""
    who = note.who if note.who != "user" and note.who not in note.text else ""
    needed = note.label in (DECISION, ACTION, OPEN) and note.label not in (each.label for each in extract(note.text))
    return Note(note.label, note.text, who).plain() if needed else f"{who}: {note.text}" if who else note.text
