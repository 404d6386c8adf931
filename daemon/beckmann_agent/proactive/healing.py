"""Self-healing: find what is broken, mend it, test the repair and write it down."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from loguru import logger

from beckmann_agent.faults import EXPECTED
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.proactive.onboarding.profile import under_heading
from beckmann_agent.proactive.workspace.daily import ERROR, REPAIR, Note, Section, append_sections
from beckmann_agent.proactive.workspace.prose import cleaned
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.templates import fill

RECORD = "healing.json"
_HEADING = "## Recurring problems"
_MOST_ERRORS = 5
_MOST_TRACKED = 100


@dataclass(frozen=True)
class Repair:
    name: str
    healthy: Callable[[], bool]
    mend: Callable[[], object]


def heal(
    scope: Scope, state_dir: Path, outbox: Outbox, errors: Sequence[str], repairs: Sequence[Repair], now: datetime
) -> None:
    """A fault that stays is retried every time and reported once; an error that stays is noted once a day."""
    outcomes = {repair.name: _attempt(repair) for repair in repairs if not _is_healthy(repair)}
    file = state_dir / RECORD
    record = load_record(file)
    days: dict[str, list[str]] = record.get("days", {})
    notes, recurring = [], []
    for name, failure in outcomes.items():
        if not failure:
            notes.append(Note(REPAIR, f"{name}: found broken, repaired, and the repair passed its test."))
            recurring += [f"{name}: has needed repair more than once"] if name in days else []
            days[name] = [str(now.date())]
        elif name not in record.get("failing", ()):
            notes.append(Note(REPAIR, f"{name}: found broken, and the repair failed: {failure}"))
            page = fill("proactive/templates/repair-failed.md", name=inline(name), failure=inline(failure))
            outbox.notice(f"{now.date()}-repair-failed", page)
    for kind, message in _commonest(errors):
        if str(now.date()) not in (seen := days.pop(kind, [])):
            notes.append(Note(ERROR, message))
            recurring += [f"Logged on more than one day: {message}"] if len(seen) == 1 else []
            seen = [*seen[-1:], str(now.date())]
        days[kind] = seen
    append_sections(scope, [Section("Self-healing", now, notes)])
    for problem in recurring:
        _document(scope.tool_notes, inline(problem), now)
    if outcomes or errors or record:
        failing = [name for name, failure in outcomes.items() if failure]
        save_record(file, {"days": dict(list(days.items())[-_MOST_TRACKED:]), "failing": failing})


def _is_healthy(repair: Repair) -> bool:
    try:
        return repair.healthy()
    except EXPECTED as error:  # a test that cannot even run has found something broken
        logger.debug("The test of {} raised: {}", repair.name, error)
        return False


def _attempt(repair: Repair) -> str:
    """Why it is still broken; empty once it is mended."""
    try:
        repair.mend()
    except EXPECTED as error:  # one repair must not stop the others
        return shorten(cleaned(str(error)), 200) or type(error).__name__
    return "" if _is_healthy(repair) else "it still fails its test."


def _commonest(errors: Sequence[str]) -> list[tuple[str, str]]:
    """Errors that differ only in their numbers are one kind."""
    messages = [shorten(cleaned(error), 200) for error in errors]
    examples = {re.sub(r"\d+", "N", message): message for message in messages}
    counts = Counter(re.sub(r"\d+", "N", message) for message in messages if message)
    return [(kind, examples[kind]) for kind, _ in counts.most_common(_MOST_ERRORS)]


def _document(path: Path, problem: str, now: datetime) -> None:
    line = f"- {problem} (noted {now.date()})"
    edit_text(path, lambda text: text if problem in text else under_heading(text, _HEADING, line))
