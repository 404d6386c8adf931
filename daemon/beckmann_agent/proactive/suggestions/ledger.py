"""What has been suggested and what the user made of it, and the rules that keep suggestions rare."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from pathlib import Path

from beckmann_agent.language.words import overlap, term_set
from beckmann_agent.proactive.suggestions.ideas import Idea
from beckmann_agent.proactive.workspace.events import without_dates
from beckmann_agent.storage.records import load_record, save_record

OPEN, ACCEPTED, DISMISSED, MUTED, ANSWERED = "open", "accepted", "dismissed", "muted", "answered"
DISMISSALS_TO_MUTE = 3
_REST = {"deep": timedelta(days=7), "curious": timedelta(days=7), "follow-up": timedelta(days=2)}
_SAME_SUBJECT = 0.75


@dataclass(frozen=True)
class Suggestion:
    name: str
    kind: str
    subject: str
    day: str  # the idea's
    made: str
    status: str = OPEN
    lesson: str = ""  # proposed for AGENTS.md, once a follow-up has its reply
    carried_out: bool = False


def load(path: Path) -> list[Suggestion]:
    return [Suggestion(**fields) for fields in load_record(path).get("suggestions", ())]


def save(path: Path, suggestions: Sequence[Suggestion]) -> None:
    save_record(path, {"suggestions": [asdict(suggestion) for suggestion in suggestions]})


def is_welcome(idea: Idea, past: Sequence[Suggestion], today: date) -> bool:
    of_kind = [suggestion for suggestion in past if suggestion.kind == idea.kind]
    decided = [suggestion.status for suggestion in of_kind if suggestion.status != OPEN]
    is_muted = MUTED in decided or decided[-DISMISSALS_TO_MUTE:] == [DISMISSED] * DISMISSALS_TO_MUTE
    if is_muted or any(_repeats(idea, suggestion) for suggestion in of_kind):
        return False
    return not of_kind or today - date.fromisoformat(of_kind[-1].made) >= _REST.get(idea.kind, timedelta(0))


def _repeats(idea: Idea, earlier: Suggestion) -> bool:
    if idea.kind != "date":
        return overlap(term_set(idea.subject), term_set(earlier.subject)) >= _SAME_SUBJECT
    first, second = term_set(without_dates(idea.subject)), term_set(without_dates(earlier.subject))
    same_event = len(first & second) * 2 >= min(len(first), len(second)) and str(idea.day)[5:] == earlier.day[5:]
    return same_event and (str(idea.day) == earlier.day or not idea.recurs or earlier.status == DISMISSED)
