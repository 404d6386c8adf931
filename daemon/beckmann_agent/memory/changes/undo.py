"""Take back a change: byte for byte where nobody has edited since, and entry by entry where someone has."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.memory.changes.journal import REPAIR, Change, Journal, Step
from beckmann_agent.memory.changes.mover import MADE, Mover
from beckmann_agent.memory.changes.patches import Patch
from beckmann_agent.memory.changes.plans import Edit, Move, Plan
from beckmann_agent.memory.markdown.parser import load, parse
from beckmann_agent.memory.markdown.placement import without_pointer
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.shared.file import read_bytes
from beckmann_agent.storage.text import plain_text

UNDO = "undo"


def chosen(journal: Journal, root: Path, wanted: int | None) -> Change:
    """The change with this id, or the latest that can be undone."""
    changes = journal.changes(root)
    if wanted is None:
        change = next((c for c in changes if c.state == "done" and c.kind not in (UNDO, REPAIR)), None)
        if change is None:
            raise BeckmannError("There is nothing to undo.", "`beckmann memory history` lists past changes.")
        return change
    change = next((change for change in changes if change.id == wanted), None)
    if change is None:
        raise UsageError(f"There is no change {wanted}.", "`beckmann memory history` lists the ids.")
    if change.state == "undone":
        raise BeckmannError(f"Change {wanted} has been undone already.")
    return change


def undo(mover: Mover, change: Change, files: Sequence[Path], now: datetime) -> tuple[list[Move], int]:
    """Returns the moves made, and how many entries stay as they are because someone has changed them since."""
    steps = mover.journal.steps(change.id)
    patches = mover.journal.patches(change.id)
    moves = _moves_back(steps, files)
    originals = _originals(patches)
    if [move.source for move in moves] != [step.move.destination for step in steps]:
        holders = {path for path, role, _ in patches if role == "entries"}
        originals = {path: versions for path, versions in originals.items() if path not in holders}
    edits = [Edit(path, patch.reverted_in) for path, role, patch in reversed(patches) if role == "edit"]
    frame = {line for path, _, _ in patches for line in mover.journal.sighting(change.id, path)[1]}
    unpoint = partial(without_pointer, points_at_entries=lambda name: _has_entries(mover.root / name, files))
    edits += [Edit(path, unpoint) for path in {s.move.source for s in steps if s.move.source and s.move.signpost}]
    plan = Plan(UNDO, [f"Undid change {change.id} ({change.kind})."], moves, edits, frame)
    texts = mover.apply(plan, now)
    mover.journal.mark_undone(change.id)
    # Each file now holds the entries that it held before, so that putting back its exact bytes can lose none.
    for path, (found, original) in originals.items():
        if path not in texts or texts[path][0] == _text(found):
            _restore(mover, path, texts[path][1] if path in texts else _text(found), original)
    return moves, len(steps) - len(moves)


def _moves_back(steps: Sequence[Step], files: Sequence[Path]) -> list[Move]:
    """Entries are taken from wherever they are now. One that was edited or deleted since is not brought back."""
    taken: Counter[tuple[Path, str]] = Counter()
    moves = []
    for step in steps:
        move = step.move
        if move.destination is None:
            moves.append(Move(move.entry, None, move.source, move.entry, after=step.followed))
            continue
        for path in (move.destination, *(file for file in files if file not in (move.destination, move.source))):
            with suppress(BeckmannError):
                if len(load(path).find(move.arriving.raw)) > taken[path, move.arriving.raw]:
                    taken[path, move.arriving.raw] += 1
                    moves.append(Move(move.arriving, path, move.source, move.entry, after=step.followed))
                    break
    return moves


def _originals(patches: Sequence[tuple[Path, str, Patch]]) -> dict[Path, tuple[bytes | None, bytes | None]]:
    """The present and the original bytes of each file that has at most been appended to since."""
    originals = {}
    for path, own in grouped(patches, lambda row: row[0]).items():
        data = found = read_bytes(path)
        for _, _, patch in reversed(own):
            if not patch.fits(data):
                break
            data = patch.reverted(data)
        else:
            originals[path] = (found, data)
    return originals


def _restore(mover: Mover, path: Path, expected: str, original: bytes | None) -> None:
    held = Counter(line for part in parse(expected).parts for line in part.raw.split("\n") if line.strip())
    if held - Counter(_text(original).split("\n")):
        return
    mover.write_bytes(path, lambda data: original if _text(data) == expected else data)
    for folder in path.parents if original is None else ():
        if folder == mover.root or not folder.is_relative_to(mover.root) or mover.uses.facts(folder).ours != MADE:
            break
        with suppress(OSError):
            folder.rmdir()


def _has_entries(path: Path, files: Sequence[Path]) -> bool:
    """The first of the files is the hot one, which is leased while this runs and must not be opened."""
    with suppress(BeckmannError):
        return path in files[1:] and bool(load(path).entries)
    return True


def _text(data: bytes | None) -> str:
    return plain_text(data) if data else ""
