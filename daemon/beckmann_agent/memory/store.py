"""A scope's memory, as the rest of the program uses it."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError, without_name
from beckmann_agent.faults import EXPECTED
from beckmann_agent.language.lessons import Lesson
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory import conflicts, learning, upstream
from beckmann_agent.memory.analyses import filing, insights
from beckmann_agent.memory.analyses.stored import StoredAnalysis
from beckmann_agent.memory.changes.journal import Journal
from beckmann_agent.memory.changes.plans import DISTIL, Changes
from beckmann_agent.memory.learning import Remembered
from beckmann_agent.memory.markdown.entries import Entry, key_of
from beckmann_agent.memory.markdown.provenance import project_of, same_project
from beckmann_agent.memory.rivals import Rivals
from beckmann_agent.memory.tiers import heartbeat
from beckmann_agent.memory.tiers.policy import Policy
from beckmann_agent.memory.tiers.tiers import Outranked, Tiers
from beckmann_agent.memory.tiers.uses import Uses
from beckmann_agent.outbox.folder import CONFLICTS, Outbox
from beckmann_agent.outbox.unread import tell
from beckmann_agent.scope import TIER_FOLDERS, Copy, Scope
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import make_dirs
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.shared.file import being_saved, edit_text, finish_folder, read_bytes
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import read_text


class Memories:
    """The memory of every scope, over one journal and record of uses. For what is not in notes it is a `Store`."""

    def __init__(
        self,
        settings: Settings,
        outbox: Outbox,
        flagged: Callable[[str], bool],
        policy_of: Callable[[Scope], Policy],
        outranked: Outranked,
        rivals: Rivals,
    ) -> None:
        self.rivals = rivals
        self.unfiled = filing.Unfiled(settings.state_dir)
        self._journal, self._uses = Journal(settings.state_dir), Uses(settings.state_dir)
        self._shared = settings, self._journal, self._uses, outbox, flagged, outranked
        self._policy_of = policy_of
        self._open: dict[Scope, Memory] = {}

    def of(self, scope: Scope) -> "Memory":
        known = self._open.get(scope)
        return known or self._open.setdefault(scope, Memory(Tiers(self._policy_of(scope), *self._shared), self))

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        journal = [Copy(self._journal.database.path)] if self._journal.holds(scope, needle) else []
        return [*journal, *self.unfiled.copies(scope, needle)]

    def forget(self, scope: Scope, needle: Needle) -> None:
        keys = set(map(key_of, needle.entries))
        self._journal.purge(scope, needle)
        self.unfiled.forget(scope, needle)
        for tiers in self.of(scope).reach:
            self._uses.forget(tiers.scope.root, keys)
            tiers.holds().without(keys).save(tiers.scope.holds)

    def close(self) -> None:
        self._journal.database.close()
        self._uses.database.close()


class Memory:
    """Upkeep and undo act on `scope.reach`: the main memory does them for the personas too."""

    def __init__(self, tiers: Tiers, others: Memories) -> None:
        self.tiers = tiers
        self.scope = tiers.scope
        self.corrections = tiers.corrections
        self._others = others
        self._ticks_read: dict[Path, Stamp | None] = {}

    @property
    def reach(self) -> list[Tiers]:
        return [self._others.of(scope).tiers for scope in self.scope.reach]

    def ensure_layout(self, now: datetime) -> list[Path]:
        """Create and log what the main memory is missing, and finish work that a crash cut short."""
        root = self.scope.root
        created = make_dirs(root)
        with self.scope.lock:
            folders = [root / name for name in TIER_FOLDERS if not os.path.lexists(root / name)]
            starters = {self.scope.hot: upstream.HOT} | {root / name: text for name, text in upstream.FILES.items()}
            files = [*filter(_is_absent, starters)]
            if folders or files:
                self.tiers.before_write(now)
                created += [made for folder in folders for made in make_dirs(folder)]
                created += [p for p in files if self.tiers.mover.write_bytes(p, partial(_starter, starters[p]))]
                names = ", ".join([f"{path.name}/" for path in folders] + [path.name for path in files])
                self.corrections.log(f"Created what the memory directory structure was missing: {names}.", now)
            self.reconcile(now, brief=True)
        return created

    def hot_entries(self, project: str | None = None) -> list[Entry]:
        """For prompts: without flagged text or history, and without the entries of other projects than this one."""
        entries = self.tiers.read(self.scope.hot).entries
        if project:
            names = self.scope.project_names()
            entries = [each for each in entries if same_project(project_of(each.text, each.context, names), project)]
        return [entry for entry in entries if entry.is_hot and not (entry.superseded or self.tiers.flagged(entry.text))]

    def most_binding_first(self, project: str | None = None) -> list[str]:
        """The hot entries for a prompt, which is cut from the end."""
        return [
            entry.for_prompt for entry in sorted(self.hot_entries(project), key=self.tiers.policy.rank, reverse=True)
        ]

    def remember(self, lesson: Lesson, now: datetime, project: str | None = None) -> Remembered:
        """A repeat counts as a use. A correction retires what it corrects, and may wait for a model."""
        return learning.remember(self.tiers, self._others.rivals, lesson, learning.home_for(project, None), now)

    def bears_on_an_entry(self, text: str, now: datetime, project: str | None = None) -> bool:
        return learning.bears_on_an_entry(self.tiers, self._others.rivals, text, learning.home_for(project, None), now)

    def note_uses(self, texts: Iterable[str], now: datetime) -> None:
        self.tiers.note_uses(texts, now)

    def write_analysis(self, stored: StoredAnalysis, now: datetime) -> StoredAnalysis:
        """Under the next free id."""
        with self.scope.lock:
            stored = replace(stored, id=self._others.of(self.scope.main).corrections.next_id(now))
            stored.write(insights.file_of(self.scope, stored.id))
        return stored

    def complete_analysis(self, finished: filing.Finished, now: datetime) -> None:
        """Everything after its file. Safe to repeat, which is how a crash half-way is mended."""
        stored = finished.stored
        with self.scope.lock:
            if all(record.id != stored.id for record in self.corrections.records()):
                self.corrections.append(finished.record, now)
            self.file_insight(stored.id, stored.key_insight, now, domain=finished.domain, project=stored.project)
            for earlier in finished.replaced:
                self.withdraw(earlier, f"superseded by {stored.id}", now)

    def file_waiting(self, now: datetime) -> None:
        """The analyses that could not be filed when they were written. The failure was reported then."""
        unfiled = self._others.unfiled
        if not unfiled.waiting(self.scope):
            return
        with suppress(*EXPECTED):
            unfiled.save()
        with self.scope.lock:
            for finished in unfiled.waiting(self.scope):
                with suppress(*EXPECTED):
                    waiting = finished.stored
                    stored = filing.written_for(self.scope, waiting.question_id)
                    if stored or not waiting.id:  # or the user has deleted its file
                        stored = stored or self.write_analysis(waiting, now)
                        if not stored.status.withdrawn:
                            self.complete_analysis(replace(finished, stored=stored), now)
                        logger.info("Filed {}, which had been waiting", stored.id)
                    unfiled.drop(self.scope, waiting.question_id)

    def give_up(self, question_id: str) -> str | None:
        """For an answer that went out before its analysis had an id. Returns that id, if it has been filed since."""
        with self.scope.lock:
            self._others.unfiled.drop(self.scope, question_id)
            stored = filing.written_for(self.scope, question_id)
        return stored.id if stored else None

    def file_insight(
        self, bkm_id: str, insight: str, now: datetime, *, domain: str | None = None, project: str | None = None
    ) -> Path:
        return insights.file(self.tiers, bkm_id, insight, learning.home_for(project, domain), now)

    def use_insight(self, bkm_id: str, now: datetime) -> None:
        self.note_uses([f"{bkm_id} #beckmann"], now)

    def insight_file(self, bkm_id: str) -> Path | None:
        found = insights.find(self.tiers, bkm_id)
        return found and found[0]

    def withdraw(self, bkm_id: str, status: str, now: datetime) -> None:
        insights.withdraw(self.tiers, bkm_id, status, now)

    def review(self, now: datetime, *, dry_run: bool = False) -> Changes:
        if not dry_run:
            self._others.of(self.scope.main).apply_ticks(now)
        return heartbeat.review(self.tiers, now, dry_run=dry_run)

    def tidy(self, now: datetime, *, dry_run: bool = False, force: bool = False) -> Changes:
        return sum((tiers.tidy(now, dry_run=dry_run, force=force) for tiers in self.reach), Changes())

    def over_cap(self) -> bool:
        return any(tiers.over_cap() for tiers in self.reach)

    def last_outside_save(self) -> float | None:
        """The latest time at which someone else saved a hot file that is over its cap, or else this one."""
        waiting = [tiers for tiers in self.reach if tiers.over_cap()] or [self.tiers]
        return max(filter(None, (tiers.last_outside_save() for tiers in waiting)), default=None)

    def reconcile(self, now: datetime, *, brief: bool = False) -> None:
        """Catch up with other writers: stale saves, swapped-out files, counters, new entries, statuses."""
        for tiers in self.reach:
            for folder in (tiers.scope.workspace, tiers.scope.daily, tiers.scope.areas):
                finish_folder(folder)
            tiers.reconcile(now, brief=brief)
            tiers.corrections.restore_overwritten(now)
            insights.follow_statuses(tiers, now)
            self._others.of(tiers.scope).file_waiting(now)

    def undo(self, now: datetime, change_id: int | None = None) -> Changes:
        """Without an id, the latest change; one tidy of several hot files is undone as one, as is a heartbeat."""
        with self.scope.lock:
            found = [(change, tiers) for tiers in self.reach if (change := tiers.undoable(change_id))]
            if not found:
                return self.tiers.undo(now, change_id)  # says why there is nothing
            last = max((change for change, _ in found), key=lambda change: change.id)
            if last.kind == DISTIL and change_id is None:
                return self._undo_heartbeat(last.at, now)
            tidies = [change for change, _ in found if change.at == last.at and change.kind == last.kind == "tidy"]
            return sum((tiers.undo(now, change.id) for change, tiers in found if change in (last, *tidies)), Changes())

    def _undo_heartbeat(self, at: datetime, now: datetime) -> Changes:
        undone = Changes()
        for tiers in self.reach:
            for kind in (DISTIL, "heartbeat"):
                if (change := tiers.undoable()) and (change.at, change.kind) == (at, kind):
                    undone += tiers.undo(now, change.id)
        return undone

    def apply_ticks(self, now: datetime) -> None:
        """Act on ticks in heartbeat reports and conflict pages. Unchanged files are not read again."""
        pages = markdown_files(self.tiers.outbox.root / CONFLICTS)
        for path in [*markdown_files(self.tiers.outbox.root / "heartbeat"), *pages]:
            version = stamp(path)
            if version is None or self._ticks_read.get(path) == version:
                continue
            settled = version.settled()
            try:
                text = read_text(path)
                if path in pages and any(conflicts.settle(tiers, text, now) for tiers in self.reach):
                    path.unlink(missing_ok=True)
                    continue
                if doubt := (conflicts if path in pages else heartbeat).doubt(text):
                    tell(self.tiers.outbox.root, path, text, doubt)
                if wanted := heartbeat.tickets(text):
                    self._decay_ticked(wanted, now)
                    edit_text(path, partial(heartbeat.without_tickets, done=wanted))
            except BeckmannError as error:
                logger.warning("The ticks in {} were not applied: {}", path, without_name(error))
            self._ticks_read[path] = version if settled else None

    def _decay_ticked(self, wanted: set[str], now: datetime) -> None:
        with self.scope.lock:
            for tiers in self.reach:
                tiers.reconcile(now)
                if shifts := heartbeat.ticked_shifts(tiers, wanted):
                    tiers.apply(tiers.plan("decay", shifts, now), now)


def _starter(text: str, present: bytes | None) -> bytes:
    """Someone else may just have written the file."""
    return text.encode() if present is None else present


def _is_absent(path: Path) -> bool:
    """Missing, and not just for the moment of an editor's save."""
    return not os.path.lexists(path) and not (being_saved(path) and read_bytes(path) is not None)
