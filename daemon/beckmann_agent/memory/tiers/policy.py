"""Where a set of tiers lives and how its moves are recorded. The rules themselves are the same for all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from beckmann_agent.memory.changes.plans import Edit, Move
from beckmann_agent.memory.corrections import Corrections, log_line, with_record
from beckmann_agent.memory.markdown.entries import Entry, Heading
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.memory.passages import markdown_files, persona_warm_files
from beckmann_agent.settings import Settings
from beckmann_agent.storage import markup
from beckmann_agent.storage.text import UndecodableError, decode

Tier = Literal["hot", "warm", "cold"]
WARM_FILE_LINES = 200  # what the upstream skill aims at
_HOME = re.compile(r"From ((?:projects|domains)/(?!.*\.\.)[^:]+?\.md)(?:: (.*))?$")
_OVERFLOW = re.compile(r"domains/general(?:-\d+)?\.md")


@dataclass(frozen=True)
class Shift:
    """An entry's change of tier, and why."""

    entry: Entry
    source: Path
    tier: Tier
    reason: str
    for_cap: bool = False


class Policy:
    """The main memory's. A persona's overrides what differs."""

    slug = ""  # of the persona
    hot_days = 30
    warm_days = 90
    hot_title = "Self-Improving Memory"

    def __init__(self, settings: Settings, corrections: Corrections) -> None:
        self.settings = settings
        self.root = settings.memory_dir
        self.limit = settings.hot_limit
        self._corrections = corrections

    @property
    def hot(self) -> Path:
        return self.root / "memory.md"

    @property
    def history_file(self) -> Path:
        return self.root / "archive" / "superseded.md"

    @property
    def index_file(self) -> Path | None:
        """The upstream skill's list of files and their sizes."""
        return self.root / "index.md"

    def warm_files(self) -> list[Path]:
        return [*markdown_files(self.root / "projects"), *markdown_files(self.root / "domains")]

    def files(self) -> list[Path]:
        return [self.hot, *self.warm_files(), *markdown_files(self.root / "archive")]

    def tier_of(self, path: Path) -> Tier:
        return "hot" if path == self.hot else "cold" if path.is_relative_to(self.root / "archive") else "warm"

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    def home(self, entry: Entry, path: Path) -> str:
        """The project or domain file that an entry belongs to, in any tier; "" for a global one."""
        name = self.name_of(path).removeprefix("archive/")
        if path == self.hot and entry.trail and (found := _HOME.match(entry.trail[0].title)):
            name = found[1]
        return name if name.startswith(("projects/", "domains/")) and not _OVERFLOW.fullmatch(name) else ""

    def decays_unasked(self, entry: Entry) -> bool:
        """We cannot see another agent read its own lines."""
        return entry.origin != "other" or self.settings.decay == "all"

    def decay_reason(self, idle_days: int, tier: Tier) -> str:
        return f"unused for {idle_days} days"

    def moves(self, shifts: Sequence[Shift], now: datetime) -> list[Move]:
        chosen: dict[tuple[Path, str], Path] = {}
        moves = []
        for shift in shifts:
            wanted, arriving = self.route(shift, now)
            foreign = "".join(sorted({c for c in arriving.raw + arriving.context if not c.isascii()}))
            if (wanted, foreign) not in chosen:
                chosen[wanted, foreign] = wanted if wanted == self.hot else self.usable(wanted, foreign)
            target = chosen[wanted, foreign]
            signpost = self.name_of(target) if shift.source == self.hot else ""
            moves.append(Move(shift.entry, shift.source, target, arriving, self.title_of(target), signpost))
        return moves

    def route(self, shift: Shift, now: datetime) -> tuple[Path, Entry]:
        """The file for an entry in its new tier, and the entry as it will stand there."""
        entry, home = shift.entry, self.home(shift.entry, shift.source)
        if shift.tier == "cold":
            return self.root / "archive" / (home or "general.md"), entry
        if shift.tier == "hot":
            if home:  # a project's rule must not come to read as a global one
                above = " › ".join(heading.title for heading in entry.trail)
                entry = replace(entry, trail=(Heading.named(f"From {home}" + (above and f": {above}")),))
            return self.hot, entry
        if home and (found := _HOME.match(entry.trail[0].title)):
            titles = [*filter(None, (found[2] or "").split(" › ")), *(heading.title for heading in entry.trail[1:])]
            trail = tuple(Heading.named(title, min(6, level)) for level, title in enumerate(titles, 2))
            return self.root / home, replace(entry, trail=trail)
        return self.root / "domains" / "general.md", entry

    def usable(self, wanted: Path, characters: str = "") -> Path:
        """The file, or the next of `NAME-2.md`, … if it is unreadable, cannot hold the characters, or overflows."""
        for number in count(1):
            path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}")
            try:
                full = wanted.stem == "general" and len(load(path).lines) >= WARM_FILE_LINES
                if not full and characters and path.exists():
                    characters.encode(decode(path.read_bytes()).encoding)
                load(path)
            except (UndecodableError, UnicodeEncodeError, IsADirectoryError):
                continue
            if not full:
                break
        return path

    def title_of(self, path: Path) -> str:
        if path == self.hot:
            return self.hot_title
        kind = {"projects": "Project", "domains": "Domain"}.get(path.parent.name)
        title = f"{kind}: {path.stem}" if kind else path.stem
        return f"Archive: {title}" if self.tier_of(path) == "cold" else title

    def log(self, shifts: Sequence[Shift], now: datetime) -> list[Edit]:
        """Moves for the cap are in `memory history`; they would swamp the log."""
        return self.log_lines([self.describe(shift) for shift in shifts if not shift.for_cap], now)

    def log_lines(self, messages: Sequence[str], now: datetime) -> list[Edit]:
        if not messages:
            return []
        record = "\n".join(log_line(message, now) for message in messages)
        return [Edit(self._corrections.readable_path(), lambda text: with_record(text, record, now))]

    def describe(self, shift: Shift) -> str:
        verb = {"hot": "Promoted to hot", "warm": "Demoted to warm", "cold": "Archived"}[shift.tier]
        name = shift.entry.analysis_id or f"“{markup.shorten(shift.entry.text, 80)}”"
        return f"{verb} from {self.name_of(shift.source)}: {name} ({shift.reason})."


class PersonaPolicy(Policy):
    """`personas/SLUG/`: `index.md` is the warm store, and moves go to `weight-history.md`."""

    hot_days = 14

    def __init__(self, settings: Settings, corrections: Corrections, slug: str) -> None:
        super().__init__(settings, corrections)
        self.slug = slug
        self.root = settings.workspace_dir / "personas" / slug
        self.hot_title = f"HOT Memory — {slug}"

    @property
    def index_file(self) -> Path | None:
        return None

    def warm_files(self) -> list[Path]:
        return persona_warm_files(self.root)

    def home(self, entry: Entry, path: Path) -> str:
        return ""

    def decays_unasked(self, entry: Entry) -> bool:
        """A pattern block records its own uses, whoever wrote it."""
        return entry.kind == "pattern" or super().decays_unasked(entry)

    def decay_reason(self, idle_days: int, tier: Tier) -> str:
        return f"Pattern not accessed in {self.hot_days if tier == 'hot' else self.warm_days} days"

    def route(self, shift: Shift, now: datetime) -> tuple[Path, Entry]:
        places = {"hot": self.hot, "warm": self.root / "index.md", "cold": self.root / "archive" / "general.md"}
        entry = shift.entry
        if entry.kind == "pattern" and not (shift.tier == "warm" and entry.fields.get("Tier") == "COLD"):
            entry = replace(entry, raw=re.sub(r"(?m)^(- \*\*Tier\*\*: ).*$", rf"\g<1>{shift.tier.upper()}", entry.raw))
        return places[shift.tier], entry

    def title_of(self, path: Path) -> str:
        return f"{self.tier_of(path).upper()} Memory — {self.slug}"

    def log(self, shifts: Sequence[Shift], now: datetime) -> list[Edit]:
        lines = []
        for shift in shifts:
            old, new = shift.entry.fields.get("Tier") or self.tier_of(shift.source).upper(), shift.tier.upper()
            if old != new and (old, new) != ("COLD", "WARM"):
                action = f"PROMOTED {old} → HOT" if new == "HOT" else f"DECAYED {old} → {new} "
                name = shift.entry.pattern_id or shift.entry.key
                lines.append(f"- {now.isoformat(timespec='seconds')} | {action} | pattern:{name} | {shift.reason}\n")
        return (
            [Edit.appending(self.root / "weight-history.md", "".join(lines), "# Weight History\n\n")] if lines else []
        )

    def log_lines(self, messages: Sequence[str], now: datetime) -> list[Edit]:
        """Nothing of a persona's goes to the global log."""
        return []
