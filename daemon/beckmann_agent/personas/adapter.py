"""The port on a plain folder of personas. It needs no settings, database or daemon."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory.changes import plans
from beckmann_agent.memory.changes.plans import Move
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import load, parse_version
from beckmann_agent.memory.tiers import rules
from beckmann_agent.personas import weights
from beckmann_agent.personas.blocks import block_of, checked_id, pattern_of
from beckmann_agent.personas.folder import HISTORY_HEADER, Folder, history_line
from beckmann_agent.personas.pattern import MemoryTier, Pattern, aware
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.shared.file import append_text, edit_text

Stored = tuple[Path, Entry, Pattern]


class FileSystemAdapter:
    def __init__(self, personas_dir: Path | str, user_md_path: Path | str, *, hot_limit: int = 100) -> None:
        self._personas_dir = Path(personas_dir).absolute()
        self._user_md_path = Path(user_md_path).absolute()
        self._hot_limit = hot_limit

    def get_pattern(self, persona_slug: str, pattern_id: str) -> Pattern | None:
        """From any tier."""
        copies = _copies(Folder.checked(self._personas_dir, persona_slug), pattern_id)
        return copies[0][2] if copies else None

    def save_pattern(self, pattern: Pattern) -> None:
        """Write the block to the file of its tier. A hot one may push others out, for the cap."""
        folder = Folder.checked(self._personas_dir, pattern.persona_slug)
        checked_id(pattern.id)
        folder.create()
        with folder_lock(folder.root):
            copies = _copies(folder, pattern.id)
            _carry_out(folder, pattern, copies[0] if copies else None)
            if pattern.tier == MemoryTier.HOT:
                self._hold_cap(folder, pattern)

    def get_current_weight(self, persona_slug: str) -> float:
        return weights.current_weight(self._user_md_path, Folder.checked(self._personas_dir, persona_slug).slug)

    def append_promotion_history(
        self, persona_slug: str, timestamp: datetime, pattern_id: str, action: str, justification: str
    ) -> None:
        folder = Folder.checked(self._personas_dir, persona_slug)
        line = history_line(timestamp, action, f"pattern:{checked_id(pattern_id)}", justification)
        folder.create()
        append_text(folder.history, line, header=HISTORY_HEADER)

    def _hold_cap(self, folder: Folder, saved: Pattern) -> None:
        hot, warm, now = folder.file(MemoryTier.HOT), folder.file(MemoryTier.WARM), aware(saved.updated_at)
        document, unknown = load(hot), rules.Standing(now.timestamp())
        known = {entry.key: rules.held(unknown, now) for entry in document.entries if entry.pattern_id == saved.id}
        leaving = rules.evictions(document, known, now, self._hot_limit, [warm.name])
        if not leaving:
            return
        title = folder.title(MemoryTier.WARM)
        _move([Move(entry, hot, warm, _cooled(entry, folder), title, warm.name) for entry in leaving], hot, warm)
        reason = f"Hot memory is over its cap of {self._hot_limit} lines"
        for entry in leaving:
            if entry.is_hot:
                name = f"pattern:{entry.pattern_id or entry.key}"
                append_text(folder.history, history_line(now, "DECAYED HOT → WARM", name, reason))


def with_block_replaced(path: Path, old: Entry, new: Entry, text: str) -> str:
    """Found by its id, in case someone has saved the file since it was read."""
    document = parse_version(path, text)
    present = next(iter(document.find(old.raw)), None)
    present = present or next((entry for entry in document.entries if entry.pattern_id == old.pattern_id), None)
    if present is None:
        return text
    lines = [*document.lines[: present.span.start], new.raw, *document.lines[present.span.stop :]]
    return "\n".join(lines) + "\n"


def _copies(folder: Folder, pattern_id: str) -> list[Stored]:
    """The latest first: a crash between the two writes of a move leaves the block in both files."""
    copies = [
        (path, entry, pattern_of(entry, folder.slug, tier))
        for path, tier in folder.files()
        for entry in load(path).entries
        if entry.kind == "pattern" and entry.pattern_id == pattern_id
    ]
    return sorted(copies, key=lambda copy: copy[2].updated_at, reverse=True)


def _carry_out(folder: Folder, pattern: Pattern, stored: Stored | None) -> None:
    source, entry, before = stored or (None, None, None)
    block, destination = block_of(pattern, entry), folder.file(pattern.tier)
    if source and entry and before and (before.tier == pattern.tier or source == destination):
        edit_text(source, partial(with_block_replaced, source, entry, block))
    else:
        _move([Move(entry or block, source, destination, block, folder.title(pattern.tier))], source, destination)


def _move(moves: list[Move], source: Path | None, destination: Path) -> None:
    """The destination is written first, so that a crash loses nothing."""
    edit_text(destination, lambda text: plans.arrived(parse_version(destination, text), moves).text)
    if source:
        edit_text(source, lambda text: plans.departed(parse_version(source, text), moves))


def _cooled(entry: Entry, folder: Folder) -> Entry:
    if entry.kind != "pattern" or not entry.is_hot:
        return entry
    return block_of(replace(pattern_of(entry, folder.slug), tier=MemoryTier.WARM), entry)
