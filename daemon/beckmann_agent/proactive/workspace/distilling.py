"""Daily notes distilled into a bounded block of MEMORY.md. Everything else in that file is the person's own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path

from beckmann_agent.language.words import key
from beckmann_agent.memory.changes.plans import DISTIL, Edit, Plan
from beckmann_agent.memory.markdown.provenance import DISTILLED, distilled_on
from beckmann_agent.memory.store import Memories
from beckmann_agent.proactive.workspace.daily import daily_notes
from beckmann_agent.proactive.workspace.lasting import SUBJECT_MARK, lasting
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.storage.markup import counted
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import readable_text

MOST_LINES = 40
_START, _END = "<!-- beckmann:distilled -->", "<!-- /beckmann:distilled -->"
_HEADING = "## From the daily notes"
_ANCHOR = re.compile(r" \([^()]*\d{4}[^()]*\)")


@dataclass(frozen=True)
class Distiller:
    memories: Memories
    flagged: Callable[[str], bool]
    differ: Callable[[str, str], bool]  # whether a later statement gives another value for the same matter

    def distil(self, scope: Scope, now: datetime, *, dry_run: bool = False) -> list[str]:
        """Returns the lines that are new. Each is offered once, so one that is deleted or undone stays away."""
        record_file = scope.private / "distilled.json"
        taken, text = load_record(record_file), readable_text(scope.distilled)
        offered = [line for line in dict.fromkeys(self._offered(scope, taken, text)) if not self.flagged(line)]
        offered = offered[-MOST_LINES:]
        outdated = self._outdated([*_block(text), *offered]) if offered else set()  # before the lock: it asks a model
        fresh = [line for line in offered if line not in outdated]
        if not dry_run:
            if fresh:
                action = f"Distilled {counted(len(fresh), 'line')} into {scope.cite(scope.distilled)}."
                edit = Edit(scope.distilled, partial(_merged, fresh, outdated, scope.workspace))
                self.memories.of(scope).tiers.apply(Plan(DISTIL, [action], edits=[edit]), now)
            if any(marks for _, marks in taken.values()):
                save_record(record_file, taken)
        return fresh

    def _offered(self, scope: Scope, taken: dict[str, tuple[int, list[str]]], existing: str) -> list[str]:
        """The lines for what the notes have gained. It updates `taken`."""
        block = _block(existing)
        own = key("\n".join(line for line in existing.split("\n") if line not in block))
        known, lines = {_matter(line) for line in block}, []
        for day, path in daily_notes(scope):
            size, marks = taken.get(path.name, (-1, []))
            if path.is_file() and size != path.stat().st_size:
                size, found = path.stat().st_size, list(lasting(readable_text(path), day, scope.project_names()))
                taken[path.name] = (size, [fingerprint(each.note.text) for each in found])
                for each in found:
                    line = f"- {each.line(day)} (memory/{path.name})"
                    is_new = fingerprint(each.note.text) not in marks and _matter(line) not in known
                    lines += [line] if is_new and key(each.note.text) not in own else []
                    known.add(_matter(line))
        return lines

    def _outdated(self, lines: Sequence[str]) -> set[str]:
        """Those that a later one of the same project and subject replaces."""
        dated = sorted(filter(distilled_on, lines), key=lambda line: str(distilled_on(line)))
        matters = [_matter(line) for line in dated]
        return {
            line
            for place, (line, (*about, said)) in enumerate(zip(dated, matters, strict=True))
            if any(other == about and self.differ(said, later) for *other, later in matters[place + 1 :])
        }


def is_copy(line: str, workspace: Path) -> bool:
    """Whether a distilled line's daily note still says the same. Only such a line may leave the block."""
    if not (found := DISTILLED.fullmatch(line)):
        return False
    path = workspace / found["note"]
    return key(_ANCHOR.sub("", _matter(line)[2])) in _words_of(path, stamp(path))


@lru_cache(maxsize=8)
def _words_of(path: Path, _stamp: Stamp | None) -> str:
    return key(_ANCHOR.sub("", readable_text(path)))


def _matter(line: str) -> tuple[str, str, str]:
    """Its project, its subject and what it says."""
    if not (found := DISTILLED.fullmatch(line)):
        return "", "", line
    subject, _, said = found["text"].rpartition(SUBJECT_MARK)
    return key(found["project"] or ""), key(subject), said


def _block(text: str) -> list[str]:
    return list(filter(str.strip, text.partition(_START)[2].partition(_END)[0].split("\n")))


def _merged(fresh: list[str], outdated: set[str], workspace: Path, text: str) -> str:
    before, started, rest = text.partition(_START)
    _, ended, after = rest.partition(_END)
    if not started:
        before = (text.rstrip("\n") + "\n\n" if text.strip() else "") + _HEADING + "\n\n"
    lines = list(dict.fromkeys([*_block(text), *fresh]))
    copies = [line for line in lines if line in fresh or is_copy(line, workspace)]
    current = [line for line in copies if line not in outdated][-MOST_LINES:]
    kept = [line for line in lines if line not in copies or line in current]
    return "\n".join([before + _START, *kept, _END + (after if ended else "\n")])
