"""Daily notes distilled into a bounded block of MEMORY.md. Everything else in that file is the person's own."""

import re
from collections.abc import Callable, Iterator

from beckmann_agent.language.statements import is_replaced
from beckmann_agent.language.words import key
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.workspace.daily import CORRECTION, DATE, DECISION, Note, daily_notes, parse_note
from beckmann_agent.proactive.workspace.prose import prose_lines
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.storage.markup import inline
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.text import readable_text

MOST_LINES = 40
DISTILLED = re.compile(
    r"(?:- )?(?:Decision|Correction|Date)(?: \([^)]*\))?: (?P<text>.*) \((?P<note>memory/[^/]+\.md)\)"
)
_START, _END = "<!-- beckmann:distilled -->", "<!-- /beckmann:distilled -->"
_HEADING = "## From the daily notes"


def distil(scope: Scope, flagged: Callable[[str], bool], *, dry_run: bool = False) -> int:
    """Returns how many lines are new. Each is offered once, so one that the person deletes stays deleted."""
    record_file = scope.private / "distilled.json"
    taken = load_record(record_file)
    existing = key(readable_text(scope.distilled))
    fresh: list[str] = []
    for _, path in daily_notes(scope):
        size, marks = taken.get(path.name, (-1, []))
        if path.is_file() and size != path.stat().st_size:
            size, notes = path.stat().st_size, {fingerprint(note.text): note for note in _lasting(readable_text(path))}
            taken[path.name] = (size, list(notes))
            new = (note for mark, note in notes.items() if mark not in marks and key(note.text) not in existing)
            fresh += [f"- {note.plain()} (memory/{path.name})" for note in new if not flagged(note.text)]
    fresh = fresh[-MOST_LINES:]
    if not dry_run:
        if fresh:
            edit_text(scope.distilled, lambda text: _merged(text, fresh, scope))
        if any(marks for _, marks in taken.values()):
            save_record(record_file, taken)
    return len(fresh)


def _lasting(text: str) -> Iterator[Note]:
    for line in prose_lines(text):
        note = parse_note(line)
        found = [note] if note.label else [Note(new.label, inline(new.text)) for new in extract(line)]
        yield from (note for note in found if note.label in (DECISION, CORRECTION, DATE))


def _merged(text: str, fresh: list[str], scope: Scope) -> str:
    before, started, rest = text.partition(_START)
    block, ended, after = rest.partition(_END)
    if not started:
        before = (text.rstrip("\n") + "\n\n" if text.strip() else "") + _HEADING + "\n\n"
    if not ended:
        after = "\n"
    lines = list(dict.fromkeys([*filter(str.strip, block.split("\n")), *fresh]))
    ours = {line: found["text"] for line in lines if (found := _unedited(line, scope))}
    texts = list(ours.values())
    current = [line for place, line in enumerate(ours) if not is_replaced(ours[line], texts[place + 1 :])]
    kept = [line for line in lines if line not in ours or line in current[-MOST_LINES:]]
    return "\n".join([before + _START, *kept, _END + after])


def _unedited(line: str, scope: Scope) -> re.Match[str] | None:
    """A line may leave only while its daily note still says the same, so nothing is ever lost."""
    found = DISTILLED.fullmatch(line)
    return found if found and key(found["text"]) in key(readable_text(scope.workspace / found["note"])) else None
