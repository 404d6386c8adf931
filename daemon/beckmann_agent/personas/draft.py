"""The port over a persona's `Tiers`. What is saved becomes one plan, with the journal, undo, dry run and cap of any."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from beckmann_agent.memory.changes.plans import Edit, Move, Plan
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers.policy import Filed, Shift
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.personas import layout, weights
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.layout import Stored, block_of, pattern_of, with_block_replaced
from beckmann_agent.personas.promotion import KEPT, MemoryTier, Pattern
from beckmann_agent.storage import markup

NO_ROOM = "No room in hot memory"
_VERBS = {"PROMOTED": "Promoted to hot", "DECAYED": "Moved to {}", KEPT: "Kept {}"}


class _Event(NamedTuple):
    pattern_id: str
    action: str
    justification: str


class Draft:
    """Serves one persona at one moment. Hold the memory lock from here until the plan is applied."""

    def __init__(self, tiers: Tiers, now: datetime, without: Collection[Entry] = ()) -> None:
        """`without` are the blocks that the caller moves itself."""
        self.tiers, self.scope, self.now = tiers, tiers.scope, now.replace(microsecond=0)
        self.slug = tiers.scope.root.name
        self._stored: dict[str, Stored] = {}
        self._plain: list[Filed] = []
        self._events: list[_Event] = []
        for path, entry in tiers.entries():
            if entry.kind != "pattern":
                self._plain.append((path, entry))
            elif entry.pattern_id not in self._stored and entry not in without:
                tier = MemoryTier(tiers.policy.tier_of(path).upper())
                self._stored[entry.pattern_id] = (path, entry, pattern_of(entry, self.slug, tier))
        self._patterns = {name: stored[2] for name, stored in self._stored.items()}

    @cached_property
    def in_crisis(self) -> bool:
        return weights.crisis_end(self.scope, self.now) is not None

    def get_pattern(self, persona_slug: str, pattern_id: str) -> Pattern | None:
        return replace(self._patterns[pattern_id]) if pattern_id in self._patterns else None

    def save_pattern(self, pattern: Pattern) -> None:
        self._patterns[pattern.id] = replace(pattern)

    def get_current_weight(self, persona_slug: str) -> float:
        return weights.current_weight(self.scope.user_file, persona_slug)

    def append_promotion_history(
        self, persona_slug: str, timestamp: datetime, pattern_id: str, action: str, justification: str
    ) -> None:
        self._events.append(_Event(pattern_id, action, justification))

    def patterns(self) -> list[Pattern]:
        """To read; `get_pattern` gives a copy that may be changed."""
        return list(self._patterns.values())

    def entries(self) -> list[Filed]:
        """Of every tier, with the blocks as they now stand."""
        return [*((self.file_of(name), self.block(each)) for name, each in self._patterns.items()), *self._plain]

    def block(self, pattern: Pattern) -> Entry:
        _, entry, before = self._stored.get(pattern.id, (None, None, None))
        return entry if entry and pattern == before else block_of(pattern, entry)

    def file_of(self, pattern_id: str) -> Path:
        pattern, stored = self._patterns[pattern_id], self._stored.get(pattern_id)
        if stored and stored[2].tier == pattern.tier:
            return stored[0]
        wanted = layout.file_for(self.scope, pattern.tier)
        return wanted if pattern.tier == MemoryTier.HOT else self.tiers.policy.usable(wanted, pattern.description)

    def keep(self, pattern_id: str, tier: MemoryTier, justification: str) -> None:
        """Record why something that has the occurrences is not promoted."""
        self._events.append(_Event(pattern_id, f"{KEPT} {tier}", justification))

    def last_in_history(self, pattern_id: str) -> str:
        return next((line for line in reversed(self._history) if f"| pattern:{pattern_id} |" in line), "")

    def plan(self, kind: str, shifts: Sequence[Shift] = (), others: Sequence[Move] = ()) -> Plan:
        """With `shifts` of entries that are no pattern blocks, and `others`: moves that the caller has made."""
        while True:
            given = self._moves()
            plan = Plan(kind, moves=[*given, *others])
            if shifts or kind == "heartbeat" or any(move.destination == self.tiers.policy.hot for move in given):
                plan = self.tiers.plan(kind, shifts, self.now, plan.moves)
            if (crowded := self._crowded_out(given, plan)) is None:
                break
            self._hold_back(crowded)
        events = [event for event in self._events if not self._is_repeat(event)]
        lines = "".join(map(self._line, events))
        history = [Edit.appending(self.scope.weight_history, lines, layout.HISTORY_HEADER)] if lines else []
        edits = [*self._rewrites(plan), *history, *plan.edits]
        actions = [*map(self._sentence, events), *plan.actions]
        if kind != "add" and not actions and (edits or plan.moves):
            actions = [f"Brought occurrences and weights up to date in {self.slug}."]
        return replace(plan, actions=actions, edits=edits)

    @cached_property
    def _history(self) -> list[str]:
        return self.tiers.read(self.scope.weight_history).lines

    def _moves(self) -> list[Move]:
        moves = []
        for name, pattern in self._patterns.items():
            source, entry, before = self._stored.get(name, (None, None, None))
            if before is None or before.tier != pattern.tier:
                block, target, hot = self.block(pattern), self.file_of(name), self.tiers.policy.hot
                signpost = self.tiers.policy.name_of(target) if source == hot != target else ""
                title = layout.title_for(self.scope, pattern.tier)
                moves.append(Move(entry or block, source, target, block, title, signpost))
        return moves

    def _rewrites(self, plan: Plan) -> list[Edit]:
        """Changes to blocks that keep their tier, unless the cap takes them to another file first."""
        evicted = {move.entry.raw: move for move in plan.moves}
        edits = []
        for name, (path, entry, before) in self._stored.items():
            pattern = self._patterns[name]
            if pattern != before and pattern.tier == before.tier:
                if (move := evicted.get(entry.raw)) and move.destination:
                    path, entry = move.destination, move.arriving
                    pattern = replace(pattern, tier=pattern_of(entry, self.slug).tier)
                edits.append(Edit(path, partial(with_block_replaced, path, entry, block_of(pattern, entry))))
        return edits

    def _crowded_out(self, given: Sequence[Move], plan: Plan) -> str | None:
        """A promotion that the cap would take back, or a habit that would push out something that the user said."""
        leaving = [move.entry for move in plan.moves[len(given) :] if move.signpost]
        for wanted, made in reversed(list(zip(given, plan.moves, strict=False))):
            name = wanted.arriving.pattern_id
            pushes = is_habit(wanted.arriving.text) and any(e.is_hot and not is_habit(e.text) for e in leaving)
            if wanted.destination == self.tiers.policy.hot and (made.destination != wanted.destination or pushes):
                return name
        return None

    def _hold_back(self, pattern_id: str) -> None:
        pattern = self._patterns[pattern_id]
        before = self._stored[pattern_id][2] if pattern_id in self._stored else replace(pattern, tier=MemoryTier.WARM)
        self._patterns[pattern_id] = replace(pattern, tier=before.tier, updated_at=before.updated_at)
        self._events = [event for event in self._events if event.pattern_id != pattern_id]
        self.keep(pattern_id, before.tier, NO_ROOM)

    def _is_repeat(self, event: _Event) -> bool:
        """One reason for staying is recorded once, not at every review."""
        said = self._line(event).partition(" | ")[2].rstrip("\n")
        return event.action.startswith(KEPT) and self.last_in_history(event.pattern_id).endswith(said)

    def _line(self, event: _Event) -> str:
        return layout.history_line(self.now, event.action, f"pattern:{event.pattern_id}", event.justification)

    def _sentence(self, event: _Event) -> str:
        words, pattern = event.action.split(), self._patterns.get(event.pattern_id)
        name = f"“{markup.shorten(pattern.description, 80)}”" if pattern else f"entry {event.pattern_id}"
        return f"{_VERBS[words[0]].format(words[-1].lower())} in {self.slug}: {name} ({event.justification})."
