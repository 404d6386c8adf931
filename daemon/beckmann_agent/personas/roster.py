"""The personas of a workspace, as the rest of the program uses them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.language.lessons import MAX_LENGTH, parse_lesson
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.forgetting import Needle
from beckmann_agent.memory.learning import Remembered, checked_text
from beckmann_agent.memory.passages import persona_folders
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.personas import crises, slugs, weights
from beckmann_agent.personas.blocks import pattern_of
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.folder import HISTORY_HEADER, Folder, history_line
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.log import QUESTION, Log, Record
from beckmann_agent.personas.promotion import WEIGHT_GATE
from beckmann_agent.settings import Settings
from beckmann_agent.storage import markup
from beckmann_agent.storage.shared.file import append_text

if TYPE_CHECKING:
    from beckmann_agent.memory.store import Memory

FIRST_WEIGHT = 0.5  # of a persona that a statement creates


@dataclass(frozen=True)
class Summary:
    slug: str
    name: str
    weight: float | None  # None if USER.md holds something else there
    gated: bool
    crisis: bool
    crisis_until: datetime | None
    hot: int  # entries
    warm: int
    cold: int


class Personas:
    """Modules that compare meanings are imported on use: a search for a persona needs none of them."""

    def __init__(
        self, settings: Settings, *, memory: "Memory", embedder: EmbedderSource, flagged: Callable[[str], bool]
    ) -> None:
        self._settings, self._memory, self._embedder, self._flagged = settings, memory, embedder, flagged
        self._root, self._user_file = settings.workspace_dir / "personas", settings.workspace_dir / "USER.md"

    def slugs(self) -> list[str]:
        """Those with a folder or an item in USER.md, as far as that can be read."""
        names = {folder.name for folder in persona_folders(self._settings)}
        with suppress(BeckmannError):
            names |= weights.listed_in(self._user_file).keys()
        usable = []
        for name in sorted(names):
            with suppress(UsageError):
                usable.append(Folder.checked(self._root, name).slug)
        return usable

    def require(self, slug: str) -> Folder:
        folder = Folder.checked(self._root, slug)
        if not folder.root.is_dir() and slug not in weights.listed_in(self._user_file):
            raise slugs.unknown(slug, self.slugs())
        return folder

    def summary(self, slug: str, now: datetime) -> Summary:
        until, tiers = crises.ends_at(self.require(slug), now), self._memory.tiers(slug)
        listed = weights.listed_in(self._user_file).get(slug, weights.Listed(slug, 0.0))
        counts = {"hot": 0, "warm": 0, "cold": 0}
        for path, entry in tiers.entries():
            tier = tiers.policy.tier_of(path)
            counts["warm" if tier == "hot" and not entry.is_hot else tier] += not entry.superseded
        gated = until is None and (listed.weight or 0) < WEIGHT_GATE
        return Summary(slug, listed.name, listed.weight, gated, until is not None, until, **counts)

    def summaries(self, now: datetime) -> list[Summary]:
        weights.listed_in(self._user_file)  # says so if it is broken, rather than list too few
        return [self.summary(slug, now) for slug in self.slugs()]

    def hot_entries(self, slug: str) -> list[str]:
        """For a prompt, which is cut from the end: pinned, then specific, then recent; habits last."""
        self.require(slug)
        patterns = [(entry, pattern_of(entry, slug)) for entry in self._memory.hot_entries(slug)]
        ranks = {e: (not is_habit(e.text), e.confirmed, p.specificity, p.updated_at, e.line) for e, p in patterns}
        entries = sorted(ranks, key=ranks.__getitem__, reverse=True)
        return [entry.for_prompt for entry in entries]

    def remember(self, slug: str, text: str, now: datetime, correction: bool = False) -> Remembered:
        """A repeat is an occurrence, and the third in a week promotes at once."""
        from beckmann_agent.personas import learning

        text, folder = markup.one_line(checked_text(text)), Folder.checked(self._root, slug)
        if not correction and (lesson := parse_lesson(text)) and lesson.correction:
            text, correction = lesson.text, True
        with self._memory.lock:
            if slug not in (known := self.slugs()):
                if slugs.looks_mistyped(slug, known):
                    raise slugs.unknown(slug, known)
                self.set_weight(slug, FIRST_WEIGHT, now, "Created by its first statement")
            self._create(folder, now)
            draft = self._draft(folder, now)
            return learning.remember(draft, text, correction=correction, is_crisis=self.in_crisis(slug, now))

    def note_question(self, slug: str, question_id: str, text: str, now: datetime) -> None:
        """One that holds a secret or an injected instruction is left out, so that it can become no pattern."""
        folder = self.require(slug)
        if not self._flagged(text):
            if not folder.root.is_dir():
                self._create(folder, now)
            Log(folder).add(Record(now.replace(microsecond=0), QUESTION, question_id, markup.shorten(text, MAX_LENGTH)))

    def note_uses(self, slug: str, texts: Sequence[str], now: datetime) -> None:
        """A habit is kept alive by asking, not by answers."""
        self._memory.tiers(self.require(slug).slug).note_uses([text for text in texts if not is_habit(text)], now)

    def set_weight(self, slug: str, weight: float, now: datetime, reason: str = "") -> Changes:
        """Creates the persona if need be, and promotes what the gate was holding back."""
        folder, weight = Folder.checked(self._root, slug), weights.checked_weight(weight)
        with self._memory.lock:
            before = weights.listed_in(self._user_file).get(slug)
            if before is None or before.weight != weight:
                weights.write_weight(self._user_file, slug, weight)
                self._create(folder, now)
                change = f"{(before and before.weight) or 0:.4f} → {weight:.4f}"
                line = history_line(now, change, markup.one_line(reason) or "Set by the user")
                append_text(folder.history, line, header=HISTORY_HEADER)
            return self._promote_waiting(folder, now)

    def begin_crisis(self, slug: str, now: datetime, duration: timedelta) -> Changes:
        """Promotes what the gate was holding back. A crisis that is under way gets the new end."""
        folder, moment = self.require(slug), now.replace(microsecond=0)
        with self._memory.lock:
            weights.current_weight(self._user_file, slug)  # if that fails, nothing has begun
            self._create(folder, now)
            crises.begin(folder, moment, moment + duration)
            return self._promote_waiting(folder, now)

    def end_crisis(self, slug: str, now: datetime) -> bool:
        """False if there was none."""
        folder = self.require(slug)
        was_on = crises.ends_at(folder, now) is not None
        crises.end(folder)
        return was_on

    def in_crisis(self, slug: str, now: datetime) -> bool:
        with suppress(UsageError):
            return crises.ends_at(Folder.checked(self._root, slug), now) is not None
        return False

    def review(self, now: datetime, *, dry_run: bool = False) -> Changes:
        """Each persona's weekly review, those in crisis first. One that fails does not stop the others."""
        changes = Changes()
        for slug in sorted(self.slugs(), key=lambda slug: not self.in_crisis(slug, now)):
            try:
                changes += self._review(Folder.checked(self._root, slug), now, dry_run)
            except (BeckmannError, OSError) as error:
                report = f"## Persona {slug}\n\n**Not reviewed:** {markup.inline(str(error))}\n"
                changes += Changes(report=report, warnings=[str(error)])
        return changes

    def forget(self, text: str, slug: str | None = None) -> None:
        """From the logs. The memory folder's `forget` cleans the Markdown files."""
        needle, whole = Needle(text), markup.one_line(text)

        def matches(logged: str) -> bool:
            return needle(logged) or (logged.endswith("…") and whole.startswith(logged[:-1]))

        for name in self.slugs() if slug is None else [slug]:
            Log(self.require(name)).remove(matches)

    def _create(self, folder: Folder, now: datetime) -> None:
        self._memory.tiers(folder.slug).before_write(now)
        folder.create()

    def _draft(self, folder: Folder, now: datetime, *, repair: bool = True) -> Draft:
        tiers = self._memory.tiers(folder.slug)
        tiers.reconcile(now, repair=repair)
        return Draft(tiers, folder, self._user_file, self._flagged, now.replace(microsecond=0))

    def _promote_waiting(self, folder: Folder, now: datetime) -> Changes:
        from beckmann_agent.personas import weekly

        draft = self._draft(folder, now)
        shifts = weekly.promotions(draft, self.in_crisis(folder.slug, now))
        return draft.tiers.apply_tiered(draft.plan("promote", shifts), now)

    def _review(self, folder: Folder, now: datetime, dry_run: bool) -> Changes:
        from beckmann_agent.personas import grouping, weekly

        if not folder.root.is_dir():
            return Changes()
        patterns = Draft(self._memory.tiers(folder.slug), folder, self._user_file, self._flagged, now).patterns()
        groups = grouping.grouped(Log(folder).latest(), patterns, self._embedder)
        with self._memory.lock:
            draft = self._draft(folder, now, repair=not dry_run)
            grouping.count_in(draft, groups)
            return weekly.run_review(draft, self.in_crisis(folder.slug, now), dry_run=dry_run)
