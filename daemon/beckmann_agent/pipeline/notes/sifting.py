"""Search hits as an answer may use them: from our own notes, only what the user said and has not taken back."""

import re
from collections.abc import Callable
from pathlib import Path

from beckmann_agent.language.sentences import is_question
from beckmann_agent.proactive.growth import areas
from beckmann_agent.proactive.workspace.daily import ASKED, EVENTS, day_of, parse_note
from beckmann_agent.proactive.workspace.distilling import DISTILLED
from beckmann_agent.proactive.workspace.sentences import sentences
from beckmann_agent.search.records import Hit

_ABOUT_EARLIER_TALK = re.compile(
    r"\b(?:did|have|had|was|were) (?:i|we)\b|\b(?:i|we) (?:asked|said|discussed|talked|mentioned)\b"
    r"|\b(?:yesterday|earlier|last (?:time|week))\b|\bhabe?n? (?:ich|wir)\b|上次|之前|昨天",
    re.IGNORECASE,
)
_TELLS = re.compile(r"\b(?:i|we|is|are|was|were|has|uses|runs|ist|sind|ich|wir)\b|[^\x00-\u024f\u2000-\u206f]", re.I)


def citable(hit: Hit, question: str, corrected: Callable[[str], bool]) -> str | None:
    """The text to cite of a hit in the workspace; None for our own earlier answers and bookkeeping."""
    path, note = Path(hit.file), parse_note(hit.text)
    if note.label in EVENTS or (areas.is_area(path) and " Outcome: " not in hit.text):
        return None
    if note.label == ASKED:
        said = [part for part in sentences(note.text) if not corrected(part)]
        if not _ABOUT_EARLIER_TALK.search(question):  # having asked before is no source for an answer
            said = [part for part in said if _TELLS.search(part) and not is_question(part)]
        return f"The user said on {day_of(path.name)}: {' '.join(said)}" if said else None
    if note.label:
        return None if corrected(note.text) else note.plain()
    if distilled := DISTILLED.fullmatch(hit.text):  # worded as in its daily note, so that it is cited once
        return None if corrected(distilled["text"]) else hit.text[: distilled.end("text")]
    return hit.text
