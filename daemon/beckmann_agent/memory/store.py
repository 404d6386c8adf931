"""The memory folder, as the rest of the program uses it."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.memory import conflicts, forgetting, learning, upstream
from beckmann_agent.memory.analyses import insights
from beckmann_agent.memory.changes.journal import Journal
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.forgetting import Forgotten, Needle
from beckmann_agent.memory.learning import Remembered
from beckmann_agent.memory.markdown.entries import Entry, key_of
from beckmann_agent.memory.passages import markdown_files, persona_folders
from beckmann_agent.memory.tiers import review
from beckmann_agent.memory.tiers.policy import PersonaPolicy, Policy
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.memory.tiers.uses import Ledger
from beckmann_agent.memory.tiers.weekly import run_review
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import checked_name, make_dirs, write_atomic
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.shared.file import (
    Stamp,
    being_saved,
    edit_text,
    finish_folder,
    read_bytes,
    stamp,
    with_text,
)
from beckmann_agent.storage.text import UndecodableError, read_text

if TYPE_CHECKING:
    from beckmann_agent.search.index import SearchIndex

__all__ = ["Changes", "Memory", "Remembered"]


class Memory:
    def __init__(
        self,
        settings: Settings,
        *,
        index: "SearchIndex",
        outbox: Outbox,
        flagged: Callable[[str], bool],
    ) -> None:
        self.settings = settings
        self.lock = folder_lock(settings.memory_dir)
        self._index, self._outbox, self._flagged = index, outbox, flagged
        self._journal, self._ledger = Journal(settings.state_dir), Ledger(settings.state_dir)
        self.corrections = Corrections(settings, self._journal, lambda now: self.main.before_write(now))
        self._ticks_read: dict[Path, Stamp | None] = {}
        self.main = self.tiers_for(Policy(settings, self.corrections))

    def tiers(self, persona: str | None = None) -> Tiers:
        if persona is None:
            return self.main
        return self.tiers_for(PersonaPolicy(self.settings, self.corrections, checked_name(persona, "persona")))

    def tiers_for(self, policy: Policy) -> Tiers:
        return Tiers(policy, self._journal, self._ledger, self._outbox)

    def every_tiers(self) -> list[Tiers]:
        """The main memory's, then each persona's."""
        policies = [PersonaPolicy(self.settings, self.corrections, f.name) for f in persona_folders(self.settings)]
        return [self.main, *map(self.tiers_for, policies)]

    def ensure_layout(self, now: datetime) -> list[Path]:
        """Create and log what is missing, and finish work that a crash cut short."""
        root = self.settings.memory_dir
        created = make_dirs(root)
        with self.lock:
            folders = [root / name for name in upstream.FOLDERS if not os.path.lexists(root / name)]
            files = [root / name for name in upstream.FILES if _is_absent(root / name)]
            if folders or files:
                self.main.before_write(now)
            for folder in folders:
                created += make_dirs(folder)
            created += [path for path in files if self.main.create(path, upstream.FILES[path.name])]
            if folders or files:
                names = [f"{path.name}/" for path in folders] + [path.name for path in files]
                self.corrections.log(
                    f"Created what the memory directory structure was missing: {', '.join(names)}.", now
                )
            self.reconcile(now)
        return created

    def hot_entries(self, persona: str | None = None) -> list[Entry]:
        """For prompts: without flagged text or history."""
        tiers = self.tiers(persona)
        entries = tiers.read(tiers.policy.hot).entries
        return [entry for entry in entries if entry.is_hot and not entry.superseded and not self._flagged(entry.text)]

    def remember(
        self,
        text: str,
        *,
        now: datetime,
        project: str | None = None,
        domain: str | None = None,
        origin: str = "user",
        correction: bool = False,
    ) -> Remembered:
        """A repeat counts as a use. A correction supersedes our own entries that it contradicts."""
        from beckmann_agent.models.lexical import LexicalEmbedder  # statements are compared by their words alone

        if origin not in ("user", "model"):
            raise ValueError(f"An entry of ours comes from the user or a model, not from {origin!r}.")
        text, home = learning.checked_text(text), learning.home_for(project, domain)
        if not correction and (lesson := parse_lesson(text)) and lesson.correction:
            text, correction = lesson.text, True
        return learning.remember(
            self.main, text, now, LexicalEmbedder(), home=home, origin=origin, correction=correction
        )

    def learn(self, message: str, *, now: datetime, project: str | None = None) -> Remembered | None:
        """Take in "Remember that…" or "No, I use pnpm". None for any other message."""
        lesson = parse_lesson(message)
        if lesson is None:
            return None
        return self.remember(lesson.text, now=now, project=project, correction=lesson.correction)

    def note_uses(self, texts: Sequence[str], now: datetime) -> None:
        """Count one use of each entry that an answer relied on."""
        self.main.note_uses(texts, now)

    def file_insight(
        self,
        bkm_id: str,
        insight: str,
        analysis_file: str,
        *,
        now: datetime,
        domain: str | None = None,
        project: str | None = None,
    ) -> Path:
        return insights.file(self.main, bkm_id, insight, analysis_file, learning.home_for(project, domain), now)

    def use_insight(self, bkm_id: str, now: datetime) -> Path | None:
        """Count a use, and say which file holds the insight's line now."""
        self._ledger.count_uses(self.main.policy.root, [insights.key_for(bkm_id)], now)
        found = insights.find(self.main, bkm_id)
        return found and found[0]

    def withdraw_insight(self, bkm_id: str, now: datetime) -> None:
        with self.lock:
            insights.withdraw(self.main, bkm_id, now)
            self.corrections.set_status(bkm_id, f"withdrawn, marked wrong on {now:%Y-%m-%d}")

    def tidy(self, now: datetime, *, dry_run: bool = False, force: bool = False) -> Changes:
        """Restore the cap of the main hot file and of each persona's, at once."""
        return sum((tiers.tidy(now, dry_run=dry_run, force=force) for tiers in self.every_tiers()), Changes())

    def over_cap(self) -> bool:
        return any(tiers.over_cap() for tiers in self.every_tiers())

    def last_outside_save(self) -> float | None:
        """The latest time at which someone else saved a hot file that is over its cap, or else the main one."""
        waiting = [tiers for tiers in self.every_tiers() if tiers.over_cap()] or [self.main]
        return max(filter(None, (tiers.last_outside_save() for tiers in waiting)), default=None)

    def reconcile(self, now: datetime) -> None:
        """Catch up with other writers: stale saves, swapped-out files, counters, new entries."""
        workspace = self.settings.workspace_dir
        for folder in (workspace, workspace / "memory", workspace / "notes" / "areas"):
            finish_folder(folder)
        for tiers in self.every_tiers():
            tiers.reconcile(now)
        self.corrections.restore_overwritten(now)

    def review(self, now: datetime, *, dry_run: bool = False) -> Changes:
        """The weekly review of the main memory."""
        if not dry_run:
            self.apply_ticks(now)
        return run_review(self.main, self.corrections, self._flagged, now, dry_run=dry_run)

    def undo(self, now: datetime, change_id: int | None = None, persona: str | None = None) -> Changes:
        """Without a persona, the latest change anywhere; one tidy of several hot files is undone as one."""
        scopes = [self.tiers(persona)] if persona else self.every_tiers()
        with self.lock:
            found = [(change, tiers) for tiers in scopes if (change := tiers.undoable(change_id))]
            if not found:
                return scopes[0].undo(now, change_id)  # says why there is nothing
            last = max((change for change, _ in found), key=lambda change: change.id)
            together = [
                (c, tiers)
                for c, tiers in found
                if c is last or (c.at, c.kind) == (last.at, "tidy") == (c.at, last.kind)
            ]
            return sum((tiers.undo(now, change.id) for change, tiers in together), Changes())

    def apply_ticks(self, now: datetime) -> None:
        """Act on ticks in heartbeat reports and conflict pages. Unchanged files are not read again."""
        pages = markdown_files(conflicts.folder(self.main))
        for path in [*markdown_files(self._outbox.root / "heartbeat"), *pages]:
            version = stamp(path)
            if version is None or self._ticks_read.get(path) == version:
                continue
            settled = version.settled()
            try:
                text = read_text(path)
                if path in pages and conflicts.settle(self.tiers(conflicts.persona_of(text)), text, now):
                    path.unlink(missing_ok=True)
                elif wanted := review.tickets(text):
                    self._decay_ticked(wanted, now)
                    edit_text(path, partial(review.without_tickets, done=wanted))
            except BeckmannError as error:
                logger.warning("The ticks in {} were not applied: {}", path, error)
            self._ticks_read[path] = version if settled else None

    def find_copies(self, text: str, persona: str | None = None) -> Forgotten:
        """What `forget` would remove, and the copies that it would leave."""
        return forgetting.survey(self.settings, Needle(text), persona)

    def forget(
        self, text: str, *, persona: str | None = None, cleaners: Iterable[Callable[[str], object]] = ()
    ) -> Forgotten:
        """Remove a text for good. `cleaners` are given it first, to do the same in other rooms' stores."""
        found = self.find_copies(text, persona)
        needle = Needle(text, (copy.text for copy in found.copies))
        self._journal.drop_records()
        for clean in cleaners:
            clean(text)
        with self.lock:  # the journal goes first, or it would restore the entries as lost
            self._journal.purge(needle)
            for path in forgetting.snapshot_files(self.settings, persona):
                with suppress(UndecodableError):
                    data = path.read_bytes()
                    if (cleaned := with_text(data, partial(forgetting.without, needle, path))) != data:
                        write_atomic(path, cleaned or b"")
            files = forgetting.own_files(self.settings, persona)
            for path in files:
                with suppress(BeckmannError):  # what cannot be edited is listed as left
                    edit_text(path, partial(forgetting.without, needle, path))
            for folder in {Path(os.path.realpath(path)).parent for path in files}:
                finish_folder(folder, scrub=True)
            self._ledger.forget(key_of(copy.text) for copy in found.copies)
        self._index.purge()
        after = self.find_copies(text, persona)
        return replace(found, left=list(dict.fromkeys([*(copy.file for copy in after.copies), *after.left])))

    def close(self) -> None:
        self._journal.database.close()
        self._ledger.database.close()

    def _decay_ticked(self, wanted: set[str], now: datetime) -> None:
        with self.lock:
            for tiers in self.every_tiers():
                tiers.reconcile(now)
                if shifts := review.ticked_shifts(tiers, wanted):
                    tiers.shift("decay", shifts, now)


def _is_absent(path: Path) -> bool:
    """Missing, and not just for the moment of an editor's save."""
    return not os.path.lexists(path) and not (being_saved(path) and read_bytes(path) is not None)
