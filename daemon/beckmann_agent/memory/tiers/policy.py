"""Where a set of tiers lives and how its moves are recorded. The rules themselves are the same for all."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from beckmann_agent.memory.changes.plans import Edit, Move, Plan
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.markdown.entries import Entry, Heading, struck_out
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.scope import ARCHIVE, DOMAINS, PROJECTS, Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import numbered
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.text import UndecodableError, decode

if TYPE_CHECKING:
    from beckmann_agent.memory.tiers.tiers import Tiers

Tier = Literal["hot", "warm", "cold"]
WARM_FILE_LINES = 200  # what the upstream skill aims at
_HOME = re.compile(rf"From ((?:{PROJECTS}|{DOMAINS})/(?!.*\.\.)[^:]+?\.md)(?:: (.*))?$")
_OVERFLOW = re.compile(rf"{DOMAINS}/general(?:-\d+)?\.md")


@dataclass(frozen=True)
class Shift:
    """An entry's change of tier, and why."""

    entry: Entry
    source: Path
    tier: Tier
    reason: str
    for_cap: bool = False


@dataclass(frozen=True)
class Due:
    shifts: list[Shift] = field(default_factory=list)
    proposed: list[Shift] = field(default_factory=list)  # other writers' entries, which wait for a tick
    warnings: list[str] = field(default_factory=list)


Filed = tuple[Path, Entry]
Review = Callable[[Sequence[Move]], tuple[Plan, Due]]  # given the new lines that have earned hot memory


class Policy:
    """The main memory's. A persona's overrides what differs."""

    hot_days = 30
    warm_days = 90
    gated = False  # whether an entry must earn its way into hot memory

    def __init__(self, scope: Scope, limit: int, *, decay_all: bool = False) -> None:
        self.scope = scope
        self.root, self.hot = scope.root, scope.hot
        self._prefix = f"{self.root}/"  # pathlib is too slow for every one of many files
        self.limit = limit
        self.overflow = scope.domains / "general.md"  # for warm entries of no project or domain
        self._decay_all = decay_all

    def warm_files(self) -> list[Path]:
        return [*markdown_files(self.scope.projects), *markdown_files(self.scope.domains)]

    def files(self) -> list[Path]:
        return [self.hot, *self.warm_files(), *markdown_files(self.scope.archive)]

    def tier_of(self, path: Path, entry: Entry | None = None) -> Tier:
        """A pattern block may have decayed where it stands."""
        if path == self.hot:
            return "hot" if entry is None or entry.is_hot else "warm"
        return "cold" if self.name_of(path).startswith(f"{ARCHIVE}/") else "warm"

    def name_of(self, path: Path) -> str:
        return str(path).removeprefix(self._prefix)

    def home(self, entry: Entry, path: Path) -> str:
        """The project or domain file that an entry belongs to, in any tier; "" for a global one."""
        name = self.name_of(path).removeprefix(f"{ARCHIVE}/")
        if path == self.hot and entry.trail and (found := _HOME.match(entry.trail[0].title)):
            name = found[1]
        return name if name.startswith((f"{PROJECTS}/", f"{DOMAINS}/")) and not _OVERFLOW.fullmatch(name) else ""

    def decays_unasked(self, entry: Entry) -> bool:
        """We cannot see another agent read its own lines."""
        return entry.origin != "other" or self._decay_all

    def retires_unasked(self, entry: Entry, doubted: bool) -> bool:
        """Whether a correction replaces it; otherwise the user is asked. `doubted` if either text is flagged."""
        return entry.origin != "other"

    def rank(self, entry: Entry) -> tuple[object, ...]:
        """Higher comes first in a prompt. The newest among equals: a correction must survive a small window."""
        return entry.confirmed, entry.line

    def take_in(
        self, tiers: "Tiers", text: str, same: Entry | None, retired: Sequence[Move], now: datetime
    ) -> tuple[Plan, Filed] | None:
        """For a policy that keeps a statement of no project in a form of its own. None makes it a bullet."""
        return None

    def told(self, kept: Entry, correction: bool, now: datetime) -> None:
        """Called once a statement is stored."""

    def reviewer(self, tiers: "Tiers", now: datetime) -> Review:
        """This may wait for a model. What it returns is called with the lock held."""
        outdated = tiers.outdated(now)

        def review(lines: Sequence[Move]) -> tuple[Plan, Due]:
            due = tiers.due(tiers.entries(), now, outdated)
            return tiers.plan("heartbeat", due.shifts, now, lines), due

        return review

    def for_cap(self, leaving: Sequence[Entry]) -> list[Shift]:
        reason = f"Hot memory is over its cap of {self.limit} lines"
        return [Shift(entry, self.hot, "warm", reason, for_cap=True) for entry in leaving]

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
            return self.scope.archive / (home or "general.md"), entry
        if shift.tier == "hot":
            if home:  # a project's rule must not come to read as a global one
                above = " › ".join(heading.title for heading in entry.trail)
                entry = replace(entry, trail=(Heading.named(f"From {home}" + (above and f": {above}")),))
            return self.hot, entry
        if home and (found := _HOME.match(entry.trail[0].title)):
            titles = [*filter(None, (found[2] or "").split(" › ")), *(heading.title for heading in entry.trail[1:])]
            trail = tuple(Heading.named(title, min(6, level)) for level, title in enumerate(titles, 2))
            return self.root / home, replace(entry, trail=trail)
        return self.overflow, entry

    def usable(self, wanted: Path, characters: str = "") -> Path:
        """The file, or the next of `NAME-2.md`, … if it is unreadable, cannot hold the characters, or overflows."""
        stems = numbered(wanted.stem)
        while True:
            path = wanted.with_stem(next(stems))
            with suppress(UndecodableError, UnicodeEncodeError, IsADirectoryError):
                if len(load(path).lines) < WARM_FILE_LINES or wanted.stem != "general":
                    if characters and path.exists():
                        characters.encode(decode(read_file(path)).encoding)
                    return path

    def retirement(self, path: Path, entry: Entry, why: str, now: datetime) -> Move:
        """The move that turns an entry into history."""
        history = self.usable(self.scope.archive / "superseded.md")
        note = f"{now:%Y-%m-%d}, from {self.name_of(path)}, {why}"
        return Move(entry, path, history, Entry(struck_out(entry, note, now.date())), "Superseded entries")

    def title_of(self, path: Path) -> str:
        if path == self.hot:
            return "Self-Improving Memory"
        kind = {PROJECTS: "Project", DOMAINS: "Domain"}.get(path.parent.name)
        title = f"{kind}: {path.stem}" if kind else path.stem
        return f"Archive: {title}" if self.tier_of(path) == "cold" else title

    def log(self, shifts: Sequence[Shift], now: datetime, corrections: Corrections) -> list[Edit]:
        """Moves for the cap are in `memory history`; they would swamp the log."""
        return corrections.logging([self.describe(shift) for shift in shifts if not shift.for_cap], now)

    def describe(self, shift: Shift) -> str:
        verb = {"hot": "Promoted to hot", "warm": "Demoted to warm", "cold": "Archived"}[shift.tier]
        name = shift.entry.analysis_id or f"“{markup.shorten(shift.entry.text, 80)}”"
        return f"{verb} from {self.name_of(shift.source)}: {name} ({shift.reason})."
