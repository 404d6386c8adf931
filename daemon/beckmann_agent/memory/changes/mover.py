"""Carry out a plan so that a crash at any point loses nothing: journal, then destinations, then sources."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.memory.changes import plans
from beckmann_agent.memory.changes.journal import Journal, Step
from beckmann_agent.memory.changes.patches import Patch
from beckmann_agent.memory.changes.plans import Move, Plan, Texts
from beckmann_agent.memory.markdown.parser import Document, load, parse_version
from beckmann_agent.memory.markdown.placement import TOP
from beckmann_agent.memory.tiers.uses import Uses, stamp_text
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.shared.file import BytesChange, edit_bytes, read_bytes, usual_line_end, with_text
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import UndecodableError, decode, plain_text

MADE = "made"  # marks a folder that came with a file of ours, and may go with it


@dataclass(frozen=True)
class Mover:
    """Callers hold the memory lock."""

    root: Path
    journal: Journal
    uses: Uses
    keep_original: Callable[[Path], None]

    def apply(self, plan: Plan, now: datetime) -> Texts:
        """What an error cuts short, `recover` finishes."""
        for path, moves in plans.by_source(plan.moves).items():
            _check_source(path, moves, plan)
        change = self.journal.begin(self.root, plan.kind, plan.actions, now)
        steps = self._steps(change, plan.moves, now)
        texts: Texts = {}
        write = partial(self._write, change, texts)
        for edit in plan.first:
            write(edit.path, "edit", edit.change)
        for path, arriving in grouped(steps, lambda step: _target(step.move)).items():
            write(path, "entries", partial(self._arrive, path, arriving), _line_end(arriving[0].move))
        for path, moves in plans.by_source(step.move for step in steps).items():
            write(path, "entries", partial(plans.depart, path, moves, plan.emptied))
        for edit in plan.edits:
            write(edit.path, "edit", edit.change)
        if texts or steps:
            self.journal.finish(change)
        else:
            self.journal.discard(change)
        return texts

    def recover(self) -> None:
        """Finish each interrupted move whose entry has reached its destination, and drop the others."""
        for change in self.journal.pending(self.root):
            steps = self.journal.steps(change.id)
            try:
                begun = [step for step in steps if is_placed(step)]
                for path, leaving in grouped(begun, lambda step: step.move.source).items():
                    self._write(change.id, {}, path, "entries", partial(_depart_surplus, path, leaving))
            except BeckmannError:
                continue  # left alone, like the file, until that can be read and written again
            numbers = {step.number for step in begun}
            self.journal.drop(step for step in steps if step.number not in numbers and not _is_gone(step))
            if self.journal.steps(change.id) or any(role == "edit" for _, role, _ in self.journal.patches(change.id)):
                self.journal.finish(change.id)
            else:
                self.journal.discard(change.id)

    def write_bytes(self, path: Path, change: BytesChange) -> bool:
        """Write, and remember that this save was ours and when the last outside one was."""
        before = stamp(path)
        missing = [] if before else [folder for folder in path.parents if not folder.exists()]
        if before and not self.uses.facts(path).ours:
            self.keep_original(path)
        if not edit_bytes(path, change):
            return False
        for folder in missing:
            self.uses.note(folder, ours=MADE)
        facts: dict[str, object] = {"ours": stamp_text(stamp(path))}
        if before and self.uses.facts(path).ours != stamp_text(before):
            facts["outside"] = before.modified / 1e9
        self.uses.note(path, **facts)
        return True

    def _write(
        self, change: int, texts: Texts, path: Path, role: str, edit: Callable[[str], str], end: str = "\n"
    ) -> None:
        """Journal the write first, and add it to `texts`. `end` is the line end for a new file."""
        number, seen = self.journal.patch_count(change), []

        def observed(text: str) -> str:
            seen.append((text, edit(text)))
            return seen[-1][1]

        def journalled(data: bytes | None) -> bytes | None:
            result = with_text(data, observed, end)
            if result != data:
                self.journal.record_patch(change, number, path, role, Patch.between(data, result))
            return result

        if self.write_bytes(path, journalled):
            texts[path] = (texts.get(path, seen[-1])[0], seen[-1][1])

    def _steps(self, change: int, moves: Sequence[Move], now: datetime) -> list[Step]:
        steps = [Step(change, number, now.timestamp(), move) for number, move in enumerate(_as_written(moves))]
        for path, leaving in grouped(steps, lambda step: step.move.source).items():
            for step in self._departures(path, leaving):
                steps[step.number] = step
        self.journal.record(step for step in steps if _target(step.move) is None)
        return steps

    def _departures(self, path: Path, steps: Sequence[Step]) -> Iterator[Step]:
        """The steps with what their source looks like beforehand."""
        document = load(path)
        found = plans.located(document, [step.move.entry for step in steps])
        taken = Counter(entry.raw for entry in found)
        followed = _lines_above(document, {number for entry in found for number in entry.span})
        above = {entry.raw: followed[entry.span.start] for entry in found}
        staying = Counter(part.key for part in document.parts) - Counter(entry.key for entry in found)
        earlier = {step.move.entry.raw: step for step in returned(self.journal, path, document)}
        for step in steps:
            entry, move = step.move.entry, step.move
            if (back := earlier.pop(entry.raw, None)) and not move.placed and move.destination:
                move = replace(back.move, entry=entry, placed=True)  # a stale save came in since the plan was made
            left = len(document.find(entry.raw)) - taken[entry.raw]
            yield replace(step, move=move, left=left, alone=not staying[entry.key], followed=above.get(entry.raw, ""))

    def _arrive(self, path: Path, steps: Sequence[Step], text: str) -> str:
        before = parse_version(path, text)
        moves = [step.move for step in steps]
        after = plans.arrived(before, moves)
        own = {line for move in moves for line in move.arriving.raw.split("\n")} | {*before.lines, ""}

        def record(_: object) -> None:
            self.journal.record(replace(step, held=max(1, len(after.find(step.move.arriving.raw)))) for step in steps)
            frame = [line for line in after.lines if line not in own]
            self.journal.record_sighting([steps[0].change], path, after.lines, frame)

        self.journal.database.atomically(record)
        return after.text


def is_placed(step: Step) -> bool:
    """Whether the entry is in its destination."""
    move = step.move
    return move.destination is None or len(load(move.destination).find(move.arriving.raw)) >= step.held


def returned(journal: Journal, path: Path, document: Document) -> list[Step]:
    """Moves out of this file whose entry is back in it, under the same headings, and also where it was taken."""
    found = []
    for step in journal.departures(path, document.starts):
        copies = document.find(step.move.entry.raw)
        if len(copies) > step.left and any(copy.trail == step.move.entry.trail for copy in copies):
            with suppress(UndecodableError):
                found += [step] if step.move.destination and is_placed(step) else []
    return found


def _check_source(path: Path, moves: Sequence[Move], plan: Plan) -> None:
    """Refuse before anything is copied, if the entries could not be taken out afterwards."""
    data = read_bytes(path)
    if data and not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        raise BeckmannError(f"{path} cannot be written, so nothing was moved.", "Check its permissions.")
    if data and not decode(data).encoding.startswith("utf"):
        with_text(data, partial(plans.depart, path, moves, plan.emptied))


def _target(move: Move) -> Path | None:
    return None if move.placed else move.destination


def _as_written(moves: Sequence[Move]) -> Iterator[Move]:
    """Each entry as it will stand in a cp1252 or GBK file, so that it is found there again."""
    encodings = {path: _encoding(path, arriving) for path, arriving in grouped(moves, _target).items()}
    for move in moves:
        if path := _target(move):
            move = replace(move, arriving=replace(move.arriving, raw=_spelled(move, encodings[path])))
        yield move


def _encoding(path: Path, moves: Sequence[Move]) -> str:
    """ASCII where the entries' own letters would make the file look like another code page."""
    if all(move.arriving.raw.isascii() for move in moves):
        return "ascii"
    data = read_bytes(path) or b""
    if (encoding := decode(data).encoding).startswith("utf"):
        return encoding
    written = plain_text(with_text(data, partial(plans.arrive, path, moves)) or b"")
    return encoding if all(_spelled(move, encoding) in written for move in moves) else "ascii"


def _spelled(move: Move, encoding: str) -> str:
    return move.arriving.raw.encode(encoding, "xmlcharrefreplace").decode(encoding)


def _depart_surplus(path: Path, steps: Sequence[Step], text: str) -> str:
    document = parse_version(path, text)
    taken: Counter[str] = Counter()
    moves = []
    for step in steps:
        taken[raw := step.move.entry.raw] += 1
        moves += [step.move] if len(document.find(raw)) - taken[raw] >= step.left else []
    return plans.departed(document, moves)


def _is_gone(step: Step) -> bool:
    """In neither file: a save has overwritten it since, and the step stays so that it is restored."""
    source = step.move.source
    return source is not None and len(load(source).find(step.move.entry.raw)) <= step.left


def _lines_above(document: Document, leaving: set[int]) -> list[str]:
    """For each line, the nearest line above it that has text and stays."""
    above, last = [], TOP
    for number, line in enumerate(document.lines):
        above.append(last)
        last = line if line.strip() and number not in leaving else last
    return above


def _line_end(move: Move) -> str:
    """A new file takes the line ends of the one that its entries come from."""
    if move.source is None or move.destination is None or move.destination.exists() or not move.source.exists():
        return "\n"
    return usual_line_end(decode(read_file(move.source)).text)
