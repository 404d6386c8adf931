"""One hot file with its warm and cold stores: the cap, moves, repairs and undo, under any policy."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError, without_name
from beckmann_agent.memory import upstream
from beckmann_agent.memory.changes import plans, stale_saves, undo
from beckmann_agent.memory.changes.journal import REPAIR, Change, Journal
from beckmann_agent.memory.changes.mover import Mover, returned
from beckmann_agent.memory.changes.plans import Changes, Edit, Move, Plan
from beckmann_agent.memory.changes.snapshots import keep_original, keep_snapshot
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry, key_of
from beckmann_agent.memory.markdown.parser import Document, load, parse
from beckmann_agent.memory.sizes import line_count
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.holds import Holds
from beckmann_agent.memory.tiers.policy import Due, Filed, Policy, Shift
from beckmann_agent.memory.tiers.rules import Standing
from beckmann_agent.memory.tiers.uses import Uses, stamp_text
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.scope import Scope
from beckmann_agent.settings import Settings
from beckmann_agent.storage import markup
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.shared.file import finish_folder
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import UndecodableError

Outranked = Callable[[Scope, Path, Entry], bool]  # whether a newer note says otherwise; it may wait for a model
REPLANS = 5
MANY_FILES = 500  # with more, a change that the user waits for does not look at each
_UNREAD = "*"  # stands in `Uses` for the files that were there before us, and are yet to be read
_UNREADABLE = (UndecodableError, IsADirectoryError, PermissionError)


def counted(number: int) -> str:
    return markup.counted(number, "entry", "entries")


def why_left_alone(path: Path) -> str:
    try:
        load(path)
    except _UNREADABLE as error:
        return f"{path} was left alone. {without_name(error)}"
    return ""


@dataclass(eq=False)
class Tiers:
    policy: Policy
    settings: Settings
    journal: Journal
    uses: Uses
    outbox: Outbox
    flagged: Callable[[str], bool]
    outranked: Outranked

    def __post_init__(self) -> None:
        self.scope, self.lock = self.policy.scope, self.policy.scope.lock
        self.corrections = Corrections(self.scope, self.journal, self.before_write)
        self.mover = Mover(
            self.scope.root, self.journal, self.uses, partial(keep_original, self.scope, self.settings.state_dir)
        )
        self._holds_handed_over = False

    def read(self, path: Path) -> Document:
        """A file that cannot be read has no entries; `unreadable` names it."""
        try:
            return load(path)
        except _UNREADABLE:
            return parse("")

    def unreadable(self, *others: Path) -> list[str]:
        return list(filter(None, map(why_left_alone, (*self.policy.files(), *others))))

    def entries(self) -> Iterator[Filed]:
        """Of every tier, hot first."""
        return ((path, entry) for path in self.policy.files() for entry in self.read(path).entries)

    def standings(self, entries: Iterable[Entry]) -> dict[str, Standing]:
        keys = {key for entry in entries for key in entry.keys}
        held, known = self.holds().entries, self.uses.standings(self.policy.root, keys)
        for key in keys & held.keys():
            known[key] = replace(known.get(key) or Standing(held[key] - rules.HOLD), held=held[key])
        return known

    def holds(self) -> Holds:
        if not self._holds_handed_over:
            self.uses.hand_over_holds(self.scope)
            self._holds_handed_over = True
        return Holds.read(self.scope.holds)

    def outdated(self, now: datetime) -> set[tuple[Path, str]]:
        """File and key of each entry that has earned hot memory, but was taken back or overtaken."""
        self.reconcile(now, repair=False)
        filed = list(self.entries())
        known = self.standings(entry for _, entry in filed)
        retired = [past for _, entry in filed if (past := entry.retired)]
        return {
            (path, entry.key)
            for path, entry in filed
            if self.policy.tier_of(path, entry) != "hot"
            and not entry.superseded
            and rules.promotes(entry, known, now, self.policy.hot_days)
            and (
                rules.was_taken_back(entry, self.policy.home(entry, path), retired)
                or self.outranked(self.scope, path, entry)
            )
        }

    def due(self, filed: Iterable[Filed], now: datetime, outdated: Collection[tuple[Path, str]] = ()) -> Due:
        """What the rules promote and let decay. Flagged text is not promoted: other agents obey hot memory."""
        policy, found = self.policy, Due()
        live = [(path, entry, policy.tier_of(path, entry)) for path, entry in filed if not entry.superseded]
        known = self.standings(entry for _, entry, _ in live)
        in_hot = {entry.key for _, entry, tier in live if tier == "hot"}
        for path, entry, tier in live:
            standing = rules.standing_of(entry, known, now)
            days = policy.hot_days if tier == "hot" else policy.warm_days
            earned = entry.key not in in_hot and rules.promotes(entry, known, now, policy.hot_days)
            if earned and (path, entry.key) in outdated:
                shown = markup.shorten(entry.text, 80)
                found.warnings.append(f"Not promoted from {policy.name_of(path)}, since it is out of date: “{shown}”.")
            elif earned and not self.flagged(entry.text):
                found.shifts.append(Shift(entry, path, "hot", "3 uses within 7 days"))
                in_hot.add(entry.key)
            elif tier != "cold" and rules.decays(entry, standing, now, days):
                reason = policy.decay_reason(rules.idle_days(standing, now), tier)
                shift = Shift(entry, path, "warm" if tier == "hot" else "cold", reason)
                (found.shifts if policy.decays_unasked(entry) else found.proposed).append(shift)
        return found

    def note_uses(self, texts: Iterable[str], now: datetime) -> None:
        self.uses.update(self.policy.root, map(key_of, texts), now, rules.used)

    def undoable(self, change_id: int | None = None) -> Change | None:
        with suppress(BeckmannError):
            return undo.chosen(self.journal, self.policy.root, change_id)
        return None

    def sizes(self, coming: Plan | None = None) -> dict[str, dict[str, int]]:
        """Lines by tier and file, now or after a plan. Of very many, a plan counts those that `index.md` lists."""
        files = self.policy.files()
        if coming and len(files) > MANY_FILES:
            listed = upstream.listed_files(self.read(self.scope.index).text)
            files = [path for path in files if self.policy.name_of(path) in listed]
        lines = {path: len(self.read(path).lines) for path in files}
        if coming:
            lines |= {path: line_count(text) for path, (_, text) in plans.preview(coming).items()}
        sizes: dict[str, dict[str, int]] = {"HOT": {}, "WARM": {}, "COLD": {}}
        for path, size in lines.items():
            sizes[self.policy.tier_of(path).upper()][self.policy.name_of(path)] = size
        return sizes

    def limit(self, now: datetime | None = None) -> int:
        """The cap, or the size that an undo restored: that is the user's word against the last tidy."""
        return max(self.policy.limit, (self.holds().at(now) if now else self.holds()).allowance)

    def over_cap(self) -> bool:
        size = len(self.read(self.policy.hot).lines)
        return size > self.policy.limit and size > self.limit()

    def last_outside_save(self) -> float | None:
        current, facts = stamp(self.policy.hot), self.uses.facts(self.policy.hot)
        if current is None:
            return None
        return facts.outside if facts.ours == stamp_text(current) else current.modified / 1e9

    def before_write(self, now: datetime | None) -> None:
        with self.lock:
            keep_snapshot(self.scope, self.settings.state_dir, self.outbox, now)

    def apply(self, plan: Plan, now: datetime, *, dry_run: bool = False) -> Changes:
        """Make a change that is journalled and can be undone. Hold the lock from planning to here."""
        if not plan.moves and not plan.edits:
            return Changes()
        if dry_run:
            texts = plans.preview(plan)
        else:
            with self.lock:
                self.before_write(now)
                texts = self.mover.apply(plan, now)
                shifted = [key for move in plan.moves if move.source and plan.kind != REPAIR for key in move.entry.keys]
                self.uses.update(self.policy.root, shifted, now, rules.moved)
        changes = Changes(list(plan.actions), plans.diff(texts, self.policy.root))
        confirmed = [move for move in plan.moves if move.signpost and move.entry.confirmed]
        if confirmed and plan.kind != REPAIR:
            places = ", ".join(dict.fromkeys(move.signpost for move in confirmed))
            changes.warnings.append(
                f"Confirmed and pinned entries alone exceed the cap of {self.policy.hot}, so {counted(len(confirmed))} "
                f"of them went to {places}. Raise `hot_limit` or unpin some, then run `beckmann memory undo`."
            )
            if not dry_run:
                self.notify("memory-confirmed", changes.warnings[0])
        return changes

    def plan(self, kind: str, shifts: Sequence[Shift], now: datetime, given: Sequence[Move] = ()) -> Plan:
        """The shifts and `given` moves, with whatever must then leave for the cap.

        A promotion that the cap would take back at once is not made, and such a new entry starts out warm.
        """
        policy, limit = self.policy, self.limit(now)
        while True:
            moves = [*given, *policy.moves(shifts, now)]
            evicted = self._evictions(moves, now)
            arriving = {key for move in moves if move.destination == policy.hot for key in move.arriving.keys}
            bounced = {key for entry in evicted for key in entry.keys} & arriving
            if not bounced:
                break
            shifts = [shift for shift in shifts if bounced.isdisjoint(shift.entry.keys)]
            given = [move if bounced.isdisjoint(move.arriving.keys) else self._to_warm(move, now) for move in given]
        for_cap = policy.for_cap(evicted)
        cap_moves = policy.moves(for_cap, now)
        actions = [policy.describe(shift) for shift in shifts] + [
            f"Moved {counted(len(group))} from {policy.name_of(policy.hot)} to {policy.name_of(path)}, "
            f"to keep it within {limit} lines."
            for path, group in grouped(cap_moves, lambda move: move.destination).items()
        ]
        plan = Plan(kind, actions, plans.with_rules(moves + cap_moves))
        edits = policy.log([*shifts, *for_cap], now, self.corrections)
        if (shifts or evicted) and not self.scope.persona and self.read(self.scope.index).lines:
            edits.append(Edit(self.scope.index, partial(upstream.with_counts, sizes=self.sizes(plan), compacted=now)))
        return replace(plan, edits=edits)

    def _to_warm(self, move: Move, now: datetime) -> Move:
        """The same new entry, sent where it would go if it left hot memory."""
        (leaving,) = self.policy.moves([Shift(move.arriving, self.policy.hot, "warm", "")], now)
        return replace(move, destination=leaving.destination, arriving=leaving.arriving, title=leaving.title)

    def tidy(self, now: datetime, *, dry_run: bool = False, force: bool = False) -> Changes:
        """Restore the cap at once. `force` overrules an earlier undo."""
        with self.lock:
            if force and not dry_run:
                Holds(self.holds().entries).save(self.scope.holds)
            for _ in range(REPLANS):  # a plan made from a stale save would move some entries a second time
                self.reconcile(now, repair=not dry_run)
                plan, hot = self.plan("tidy", [], now), self.read(self.policy.hot)
                if dry_run or not plan.moves or not returned(self.journal, self.policy.hot, hot):
                    break
            if len(hot.lines) > self.limit(now) and not plan.moves:
                return self._tidy_frame(hot, now, dry_run)
            changes = self.apply(plan, now, dry_run=dry_run)
            if not hot.lines:
                changes.warnings.extend(self.unreadable())
            elif self.policy.limit < len(hot.lines) <= self.limit(now):
                changes.warnings.append(
                    f"{self.policy.hot} keeps its {len(hot.lines)} lines because a change was undone. "
                    "`beckmann memory tidy --force` restores the cap."
                )
            return changes

    def undo(self, now: datetime, change_id: int | None = None) -> Changes:
        with self.lock:
            self.reconcile(now)
            change = undo.chosen(self.journal, self.policy.root, change_id)
            before = len(self.read(self.policy.hot).lines)
            moves, changed = undo.undo(self.mover, change, self.policy.files(), now)
            keys = [key for move in moves if move.destination for key in move.arriving.keys]
            self.uses.update(self.policy.root, keys, now, rules.moved)
            holds, until = self.holds(), now.timestamp() + rules.HOLD
            holds = replace(holds, entries={**holds.entries, **dict.fromkeys(keys, until)})
            if (size := len(self.read(self.policy.hot).lines)) > max(before, self.policy.limit):
                holds = Holds(holds.entries, size, until)
            holds.save(self.scope.holds)
        warnings = [f"{counted(changed)} had been edited or deleted since, and stayed that way."] if changed else []
        return Changes([f"Undid change {change.id}: {action}" for action in change.actions], warnings=warnings)

    def reconcile(self, now: datetime, *, repair: bool = True, brief: bool = False) -> None:
        """Catch up with other writers and with our own crashes. When nothing has changed this only lists files.

        `brief` leaves those of very many files that we have never written to the next tidy, review or daemon.
        """
        if not self.policy.root.is_dir():
            return
        with self.lock:
            files = self.policy.files()
            if brief := brief and len(files) > MANY_FILES:
                ours = self.uses.written(self.policy.root) | self.journal.pending_files(self.policy.root)
                files = [files[0], *(path for path in files[1:] if str(path) in ours)]
            if repair:
                linked = [Path(os.path.realpath(path)) for path in files if path.is_symlink()]
                for folder in {path.parent for path in (*files, *linked)}:
                    finish_folder(folder)
                self.mover.recover()
            seen = self.uses.seen(self.policy.root)
            changed = [path for path in files if stamp_text(stamp(path)) != seen.get(str(path), "")]
            unread = self.policy.root / _UNREAD
            if brief and not seen:
                self.uses.note(unread, seen="?")
            for path in changed:
                with suppress(stale_saves.BusyError):
                    inherited = not seen or (str(unread) in seen and str(path) not in seen)
                    self._catch_up(path, now, repair, inherited)
            if repair and not brief and str(unread) in seen:
                self.uses.note(unread, seen="")
            if repair:
                self._end_holds(now)

    def notify(self, name: str, message: str) -> None:
        known = set(self.outbox.root.glob(f"{name}*"))
        if self.outbox.notice(name, f"# Memory needs a look\n\n{markup.inline(message)}\n") not in known:
            logger.warning("{}", message)

    def _evictions(self, moves: Sequence[Move], now: datetime) -> list[Entry]:
        document = self.read(self.policy.hot)
        if arriving := [move for move in moves if move.destination == self.policy.hot]:
            document = plans.arrived(document, arriving)
        if leaving := [move for move in moves if move.source == self.policy.hot]:
            document = parse(plans.departed(document, leaving))
        keys = {key for move in arriving for key in move.arriving.keys}
        return rules.evictions(document, self.standings(document.entries), now, self.limit(now), keys)

    def _catch_up(self, path: Path, now: datetime, repair: bool, inherited: bool) -> None:
        version = stamp(path)
        settled = version is None or version.settled()
        try:
            document = load(path)
            if repair:
                self._repair(path, now)
        except _UNREADABLE as error:
            if repair and settled:
                self.notify("memory-unreadable", f"{path} is left alone. {without_name(error)}")
        else:
            self.uses.observe(self.policy.root, [*document.entries, *document.parts], now, inherited=inherited)
        if repair:  # a file written this instant could be written again under the same stamp
            self.uses.note(path, seen=stamp_text(version) if settled else "?")

    def _repair(self, path: Path, now: datetime) -> None:
        name, our_save = self.policy.name_of(path), self.uses.facts(path).ours == stamp_text(stamp(path))
        if moves := stale_saves.doubled(self.journal, path, now):
            action = f"A save of {name} had doubled {counted(len(moves))}; each is in one place again."
            self.apply(Plan(REPAIR, [action], moves), now)
            self.note_uses([move.arriving.text for move in moves if move.destination == path], now)
        if moves := stale_saves.dropped(self.journal, path, now, self._is_kept, our_save=our_save):
            action = f"A save of {name} from an old copy had overwritten {counted(len(moves))}; put back."
            self.apply(Plan(REPAIR, [action], moves), now)

    def _is_kept(self, entry: Entry) -> bool:
        if entry.pattern_id:  # the same pattern, however it has been reworded
            return any(other.pattern_id == entry.pattern_id for _, other in self.entries())
        return any(entry.key in self.read(path).keys or self.read(path).find(entry.raw) for path in self.policy.files())

    def _end_holds(self, now: datetime) -> None:
        before = self.holds()
        holds = before.at(now)
        if holds.allowance and 0 < len(self.read(self.policy.hot).lines) <= self.policy.limit:
            holds = Holds(holds.entries)
        if holds != before:
            holds.save(self.scope.holds)

    def _tidy_frame(self, hot: Document, now: datetime, dry_run: bool) -> Changes:
        """No choice of entries meets the cap, so the fault lies with blank lines or front matter."""
        if placement.without_blank_runs(hot) != hot.text:
            edit = Edit(self.policy.hot, lambda text: placement.without_blank_runs(parse(text)))
            changes = self.apply(Plan("tidy", ["Closed up runs of blank lines."], edits=[edit]), now, dry_run=dry_run)
            return changes if dry_run else changes + self.tidy(now)
        warning = f"{self.policy.hot} stays over its cap: its front matter and title alone exceed it."
        if not dry_run:
            self.notify("memory-over-cap", warning)
        return Changes(warnings=[warning])
