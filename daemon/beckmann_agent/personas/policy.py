"""How a persona's memory differs from the main one: pattern blocks, the weight gate, and `weight-history.md`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.memory.changes.plans import Edit, Move, Plan
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers.policy import Due, Filed, Policy, Review, Shift, Tier
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.personas import layout, standing
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.log import CORRECTION, REMEMBER, REVIEWED, Log, Record
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.listing import markdown_files


class PersonaPolicy(Policy):
    hot_days = 14
    gated = True

    def __init__(
        self, scope: Scope, limit: int, *, decay_all: bool = False, embedder: EmbedderSource = LexicalEmbedder
    ) -> None:
        super().__init__(scope, limit, decay_all=decay_all)
        self.overflow = scope.index
        self._embedder = embedder

    def warm_files(self) -> list[Path]:
        """`index-2.md`, … take what `index.md` cannot hold."""
        indexes = [path for path in markdown_files(self.root, deep=False) if path.name.startswith(self.overflow.stem)]
        return indexes + super().warm_files()

    def home(self, entry: Entry, path: Path) -> str:
        return "" if entry.kind == "pattern" else super().home(entry, path)

    def decays_unasked(self, entry: Entry) -> bool:
        """A pattern block records its own uses, whoever wrote it."""
        return entry.kind == "pattern" or super().decays_unasked(entry)

    def retires_unasked(self, entry: Entry, doubted: bool) -> bool:
        if entry.kind == "pattern":
            return not doubted and not is_habit(entry.text)
        return super().retires_unasked(entry, doubted)

    def rank(self, entry: Entry) -> tuple[object, ...]:
        """Pinned, then specific, then recent; habits last."""
        pattern = layout.pattern_of(entry, self.root.name)
        return not is_habit(entry.text), entry.confirmed, pattern.specificity, pattern.updated_at, entry.line

    def take_in(
        self, tiers: Tiers, text: str, same: Entry | None, retired: Sequence[Move], now: datetime
    ) -> tuple[Plan, Filed] | None:
        """A new warm pattern, or one more occurrence. The third in a week promotes at once."""
        if same and same.kind != "pattern":
            return None
        tiers.before_write(now)
        layout.create_missing(self.scope)
        draft = Draft(tiers, now, without=[move.entry for move in retired])
        pattern = standing.occurred(draft, same.pattern_id if same else None, markup.one_line(text))
        plan, file = draft.plan("add", others=retired), draft.file_of(pattern.id)
        counted = [f"Counted again in {self.name_of(file)}: “{markup.shorten(text, 80)}”."] if same else []
        return replace(plan, actions=[*counted, *plan.actions]), (file, draft.block(pattern))

    def told(self, kept: Entry, correction: bool, now: datetime) -> None:
        Log(self.scope).add(Record(now, CORRECTION if correction else REMEMBER, kept.pattern_id or kept.key))

    def reviewer(self, tiers: Tiers, now: datetime) -> Review:
        from beckmann_agent.personas import grouping  # compares meanings, which loads numpy

        groups = grouping.grouped(Log(self.scope).read()[-REVIEWED:], Draft(tiers, now).patterns(), self._embedder)
        outdated = tiers.outdated(now)

        def review(lines: Sequence[Move]) -> tuple[Plan, Due]:
            draft = Draft(tiers, now)
            grouping.count_in(draft, groups)
            due = tiers.due(draft.entries(), now, outdated)
            shifts = standing.decays(draft, due.shifts)
            try:
                shifts += standing.promotions(draft, due.shifts, outdated)
                lines = lines if standing.passes_gate(draft)[0] else []
            except BeckmannError as error:
                due.warnings.append(f"Nothing was promoted. {error}")
                lines = []
            return draft.plan("heartbeat", shifts, lines), due

        return review

    def decay_reason(self, idle_days: int, tier: Tier) -> str:
        return f"Pattern not accessed in {self.hot_days if tier == 'hot' else self.warm_days} days"

    def route(self, shift: Shift, now: datetime) -> Filed:
        path, entry = super().route(shift, now)
        if entry.kind == "pattern" and not (shift.tier == "warm" and entry.fields.get("Tier") == "COLD"):
            entry = replace(entry, raw=re.sub(r"(?m)^(- \*\*Tier\*\*: ).*$", rf"\g<1>{shift.tier.upper()}", entry.raw))
        return path, entry

    def title_of(self, path: Path) -> str:
        own = path.parent in (self.root, self.scope.archive)
        return layout.title_for(self.scope, self.tier_of(path)) if own else super().title_of(path)

    def log(self, shifts: Sequence[Shift], now: datetime, corrections: Corrections | None = None) -> list[Edit]:
        lines = ""
        for shift in shifts:
            old, new = shift.entry.fields.get("Tier") or self.tier_of(shift.source).upper(), shift.tier.upper()
            if old != new and (old, new) != ("COLD", "WARM"):
                action = f"{'PROMOTED' if new == 'HOT' else 'DECAYED'} {old} → {new}"
                name = f"pattern:{shift.entry.pattern_id or shift.entry.key}"
                lines += layout.history_line(now, action, name, shift.reason)
        return [Edit.appending(self.scope.weight_history, lines, layout.HISTORY_HEADER)] if lines else []
