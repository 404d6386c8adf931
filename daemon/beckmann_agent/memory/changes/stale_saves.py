"""Mend what a save from an old copy of a file has done: brought back entries that had left, or dropped new ones."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from beckmann_agent.memory.changes.journal import ADDITION_WINDOW, REPAIR, Journal, Step, mark
from beckmann_agent.memory.changes.mover import is_placed, returned
from beckmann_agent.memory.changes.plans import Move
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import POINTER, Document, load
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.shared import leases
from beckmann_agent.storage.shared.file import being_saved
from beckmann_agent.storage.stamps import stamp

MOVE_WINDOW = timedelta(days=1)
SAVE_TIME = 2


class BusyError(Exception):
    """The file is in the middle of a save, so that what it lacks says nothing yet."""


def doubled(journal: Journal, path: Path, now: datetime) -> list[Move]:
    """Entries that came back with their whole batch leave again. One that someone put back stays, and its copy goes."""
    document = load(path)
    back = returned(journal, path, document)
    batches = Counter(step.change for step in back)
    sizes = {change: journal.step_count(change, path) for change in batches}
    moves = []
    for step in back:
        recent = now.timestamp() - step.at <= MOVE_WINDOW.total_seconds()
        if 2 * batches[step.change] >= sizes[step.change] and (recent or batches[step.change] > 1):
            moves.append(replace(step.move, placed=True))
        else:
            moves.append(_reversed(step, step.move.entry))
    return moves + _counted_since(journal, path, document)


def dropped(
    journal: Journal, path: Path, now: datetime, kept_elsewhere: Callable[[Entry], bool], *, our_save: bool
) -> list[Move]:
    """Entries to put back because a save has overwritten them. Those that someone deleted are let go."""
    steps = journal.arrivals(path, now, MOVE_WINDOW)
    if not steps:
        return []
    before, document = stamp(path), load(path)
    batches = grouped(steps, lambda step: step.change)
    missing = {key: [s for s in batch if not document.find(s.move.arriving.raw)] for key, batch in batches.items()}
    if any(missing.values()) and _mid_save(path, before, document):
        raise BusyError
    ours = {line for step in steps for line in step.move.arriving.raw.split("\n")}
    moves = []
    for change, gone in missing.items():
        stale = before and len(gone) == len(batches[change]) and _overwritten(journal, gone, document, ours, now)
        lost = [step for step in gone if stale and not kept_elsewhere(step.move.arriving)]
        moves += [replace(step.move, placed=False, signpost="") for step in lost]
        journal.unwatch(step for step in gone if step not in lost)
    watched = [change for change, batch in batches.items() if len(batch) == 1 and not missing[change]]
    if watched and not our_save:
        journal.record_sighting(watched, path, document.lines)
    return moves


def _overwritten(journal: Journal, gone: Sequence[Step], document: Document, ours: set[str], now: datetime) -> bool:
    """A stale save shows no trace of our write, and brings something of its own."""
    step = gone[0]
    assert step.move.destination is not None
    if step.move.source is None and now.timestamp() - step.at > ADDITION_WINDOW.total_seconds():
        return False
    seen, frame = journal.sighting(step.change, step.move.destination)
    if not set(frame).isdisjoint(document.lines):
        return False
    news = [line for line in document.lines if line.strip() and mark(line) not in seen and line not in ours]
    news = [line for line in news if not line.startswith((POINTER, "#"))]
    if len(gone) == 1 and any(_is_edit_of(step.move.arriving, line) for line in news):
        return False
    return bool(news) or (len(gone) > 1 and journal.kind_of(step.change) != REPAIR)


def _is_edit_of(entry: Entry, line: str) -> bool:
    from rapidfuzz import fuzz

    first, new = Entry(entry.raw.partition("\n")[0]), Entry(line)
    if first.origin != "other" and new.origin != "other":
        return True
    digits = set(re.findall(r"\d+", first.text)) <= set(re.findall(r"\d+", new.text))
    return digits and fuzz.ratio(first.text, new.text) >= 80


def _mid_save(path: Path, before: object, document: Document) -> bool:
    current = stamp(path)
    if current is None or current != before:
        return current is not None or before is not None or being_saved(path)
    fresh = time.time() - current.changed / 1e9 < SAVE_TIME
    return fresh and (not document.lines or bool(leases.has_writers(path)) or stamp(path) != before)


def _counted_since(journal: Journal, path: Path, document: Document) -> list[Move]:
    """An agent raised a counter in its old copy: that line is the newer one."""
    counted = {(part.key, part.trail): part for part in document.parts if part.counter}
    moves = []
    for step in journal.departures(path, [part.raw for part in counted.values()]) if counted else ():
        old = step.move.entry
        new = counted.get((old.key, old.trail))
        if new and step.alone and new.counter > old.counter and step.move.destination and is_placed(step):
            moves += [] if document.find(old.raw) else [_reversed(step, new)]
    return moves


def _reversed(step: Step, staying: Entry) -> Move:
    return Move(step.move.arriving, step.move.destination, step.move.source, staying, placed=True)
