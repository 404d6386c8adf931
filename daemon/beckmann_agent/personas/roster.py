"""The personas of a workspace, as the rest of the program uses them."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from rapidfuzz.distance import OSA

from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.faults import EXPECTED, Faults
from beckmann_agent.language.lessons import MAX_LENGTH
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.store import Memories
from beckmann_agent.personas import layout, standing, weights
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.log import QUESTION, Log, Record
from beckmann_agent.personas.promotion import WEIGHT_GATE
from beckmann_agent.scope import Copy, Scope, holding
from beckmann_agent.storage import markup
from beckmann_agent.storage.records import save_record
from beckmann_agent.storage.shared.file import append_text

_TYPO = 0.75  # similarity, by edits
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
    """Who there is, with weights and crises. As a `Store` it answers for their logs."""

    def __init__(self, main: Scope, memories: Memories, faults: Faults) -> None:
        self._main, self._memories, self._faults = main, memories, faults

    def slugs(self) -> list[str]:
        """Those with a folder or an item in USER.md, as far as that can be read."""
        names = {scope.root.name for scope in self._main.reach[1:]}
        with suppress(BeckmannError):
            names |= weights.listed_in(self._main.user_file).keys()
        usable = []
        for name in sorted(names):
            with suppress(UsageError):
                usable.append(self._main.for_persona(name).root.name)
        return usable

    def scope(self, slug: str) -> Scope:
        """Of a persona that exists."""
        scope = self._main.for_persona(slug)
        if not scope.root.is_dir() and slug not in weights.listed_in(scope.user_file):
            raise _unknown(slug, self.slugs())
        return scope

    def enrol(self, slug: str, now: datetime) -> None:
        """A first statement creates its persona, unless the slug looks like a typo."""
        with self._main.for_persona(slug).lock:
            if slug not in (known := self.slugs()):
                if _looks_mistyped(slug, known):
                    raise _unknown(slug, known)
                self.set_weight(slug, FIRST_WEIGHT, now, "Created by its first statement")

    def summary(self, slug: str, now: datetime) -> Summary:
        scope = self.scope(slug)
        until, tiers = weights.crisis_end(scope, now), self._memories.of(scope).tiers
        listed = weights.listed_in(scope.user_file).get(slug, weights.Listed(slug, 0.0))
        live = [tiers.policy.tier_of(path, entry) for path, entry in tiers.entries() if not entry.superseded]
        gated = until is None and (listed.weight or 0) < WEIGHT_GATE
        counts = live.count("hot"), live.count("warm"), live.count("cold")
        return Summary(slug, listed.name, listed.weight, gated, until is not None, until, *counts)

    def summaries(self, now: datetime) -> list[Summary]:
        weights.listed_in(self._main.user_file)  # says so if it is broken, rather than list too few
        return [self.summary(slug, now) for slug in self.slugs()]

    def note_question(self, scope: Scope, question_id: str, text: str, now: datetime) -> None:
        """One that holds a secret or an injected instruction is left out, so that it can become no pattern."""
        if not self._memories.of(scope).tiers.flagged(text):
            if not scope.root.is_dir():
                self._create(scope, now)
            Log(scope).add(Record(now, QUESTION, question_id, markup.shorten(text, MAX_LENGTH)))

    def set_weight(self, slug: str, weight: float, now: datetime, reason: str = "") -> Changes:
        """Creates the persona if need be, and promotes what the gate was holding back."""
        scope, weight = self._main.for_persona(slug), weights.checked_weight(weight)
        with scope.lock:
            before = weights.listed_in(scope.user_file).get(slug)
            if before is None or before.weight != weight:
                weights.write_weight(scope.user_file, slug, weight)
                self._create(scope, now)
                change = f"{(before and before.weight) or 0:.4f} → {weight:.4f}"
                line = layout.history_line(now, change, markup.one_line(reason) or "Set by the user")
                append_text(scope.weight_history, line, header=layout.HISTORY_HEADER)
            return self._promote_waiting(scope, now)

    def begin_crisis(self, slug: str, now: datetime, duration: timedelta) -> Changes:
        """Promotes what the gate was holding back. A crisis that is under way gets the new end."""
        scope, moment = self.scope(slug), now.replace(microsecond=0)
        with scope.lock:
            weights.current_weight(scope.user_file, slug)  # if that fails, nothing has begun
            self._create(scope, now)
            span = {"since": moment.isoformat(), "until": (moment + duration).isoformat()}
            save_record(scope.root / weights.CRISIS_FILE, span)
            return self._promote_waiting(scope, now)

    def end_crisis(self, slug: str, now: datetime) -> bool:
        """False if there was none."""
        was_on = self.in_crisis(slug, now)
        (self.scope(slug).root / weights.CRISIS_FILE).unlink(missing_ok=True)
        return was_on

    def in_crisis(self, slug: str, now: datetime) -> bool:
        with suppress(UsageError):
            return weights.crisis_end(self._main.for_persona(slug), now) is not None
        return False

    def review(self, now: datetime, *, dry_run: bool = False) -> Changes:
        """Each persona's weekly review, those in crisis first. One that fails does not stop the others."""
        changes = Changes()
        usable = sorted(self.slugs(), key=lambda slug: not self.in_crisis(slug, now))
        for slug in dict.fromkeys([*usable, *(scope.root.name for scope in self._main.reach[1:])]):
            try:
                if (scope := self._main.for_persona(slug)).root.is_dir():
                    changes += self._memories.of(scope).review(now, dry_run=dry_run)
            except EXPECTED as error:
                self._faults.keep(f"Could not review the persona {slug}: {error}")
                report = f"## Persona {markup.inline(slug)}\n\n**Not reviewed:** {markup.inline(str(error))}\n"
                changes += Changes(report=report, warnings=[str(error)])
        return changes

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        return holding(needle, (Log(each).path for each in scope.reach if each.persona))

    def forget(self, scope: Scope, needle: Needle) -> None:
        for log in (Log(each) for each in scope.reach if each.persona):
            if log.path.exists():
                log.remove(needle)

    def _create(self, scope: Scope, now: datetime) -> None:
        self._memories.of(scope).tiers.before_write(now)
        layout.create_missing(scope)

    def _promote_waiting(self, scope: Scope, now: datetime) -> Changes:
        tiers = self._memories.of(scope).tiers
        tiers.reconcile(now)
        draft = Draft(tiers, now)
        outdated = tiers.outdated(now)
        shifts = standing.promotions(draft, tiers.due(draft.entries(), now, outdated).shifts, outdated)
        return tiers.apply(draft.plan("promote", shifts), now)


def _unknown(slug: str, known: Collection[str]) -> UsageError:
    creation = f"`beckmann persona weight {slug} 0.5` creates it."
    if not known:
        return UsageError(f"There is no persona {slug!r}, nor any other.", creation)
    nearest = max(sorted(known), key=lambda other: _similarity(slug, other))
    return UsageError(f"There is no persona {slug!r}. The nearest is {nearest!r}.", f"If it is a new one, {creation}")


def _looks_mistyped(slug: str, known: Collection[str]) -> bool:
    """`client-2` beside `client-1` is no typo."""
    unnumbered = re.sub(r"\d+", "#", slug)
    return any(_similarity(slug, other) >= _TYPO and re.sub(r"\d+", "#", other) != unnumbered for other in known)


def _similarity(a: str, b: str) -> float:
    return OSA.normalized_similarity(a.casefold(), b.casefold())
