"""Patterns, with their promotion, decay and conflicts. These reach storage only through the port's four methods."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Protocol, runtime_checkable

from loguru import logger

from beckmann_agent.clock import aware, system_clock
from beckmann_agent.errors import UsageError
from beckmann_agent.memory.tiers.rules import PROMOTING_USES, busiest_week

WEIGHT_GATE = 0.3
KEPT = "KEPT"
KEPT_OCCURRENCES = 10
_NOT_GIVEN = datetime.min.replace(tzinfo=UTC)


class MemoryTier(StrEnum):
    HOT = "HOT"
    WARM = "WARM"
    COLD = "COLD"


@dataclass
class Pattern:
    """`promote_pattern` and `decay_pattern` change it in place. `updated_at` defaults to the last occurrence."""

    id: str
    persona_slug: str
    description: str
    tier: MemoryTier = MemoryTier.WARM
    specificity: int = 1
    persona_weight: float = 0.0
    occurrences: list[datetime] = field(default_factory=list)
    updated_at: datetime = _NOT_GIVEN

    def __post_init__(self) -> None:
        self.tier = MemoryTier(self.tier)
        if self.updated_at is _NOT_GIVEN:
            self.updated_at = max(self.occurrences, key=aware, default=None) or system_clock()


@runtime_checkable
class PromotionPersistenceProtocol(Protocol):
    def get_pattern(self, persona_slug: str, pattern_id: str) -> Pattern | None: ...

    def save_pattern(self, pattern: Pattern) -> None: ...

    def get_current_weight(self, persona_slug: str) -> float: ...

    def append_promotion_history(
        self, persona_slug: str, timestamp: datetime, pattern_id: str, action: str, justification: str
    ) -> None: ...


def promote_pattern(
    pattern: Pattern, adapter: PromotionPersistenceProtocol, is_crisis: bool = False, now: datetime | None = None
) -> bool:
    """Promote a pattern that has earned it, and say whether it is hot now."""
    now = aware(now or system_clock())
    count = busiest_week((aware(moment).timestamp() for moment in pattern.occurrences), now)
    return promote_counted(pattern, adapter, count, is_crisis, now)


def promote_counted(
    pattern: Pattern, adapter: PromotionPersistenceProtocol, count: int, is_crisis: bool, now: datetime
) -> bool:
    """As `promote_pattern`, for a caller who knows of uses beside the pattern's occurrences."""
    tier = _stored_tier(pattern, adapter)
    if tier != MemoryTier.HOT and count < PROMOTING_USES:
        return False
    weight = adapter.get_current_weight(pattern.persona_slug)
    passed, justification = verdict(count, weight, is_crisis)
    pattern.tier = MemoryTier.HOT if passed else tier
    pattern.persona_weight = weight
    if pattern.tier == MemoryTier.HOT:
        pattern.updated_at = now
    adapter.save_pattern(pattern)
    if tier != MemoryTier.HOT:
        action = f"PROMOTED {tier} → HOT" if passed else f"{KEPT} {tier}"
        adapter.append_promotion_history(pattern.persona_slug, now, pattern.id, action, justification)
    return pattern.tier == MemoryTier.HOT


def decay_pattern(
    pattern: Pattern,
    target_tier: MemoryTier,
    reason: str,
    adapter: PromotionPersistenceProtocol,
    now: datetime | None = None,
) -> None:
    """Move a pattern to a colder tier. One that is there already gets no second history line."""
    now, tier, target = aware(now or system_clock()), _stored_tier(pattern, adapter), MemoryTier(target_tier)
    order = list(MemoryTier)
    if order.index(target) < order.index(tier):
        raise UsageError(f"A {tier} pattern cannot decay to {target}.", "Name a colder tier, or use promote_pattern.")
    pattern.tier, pattern.updated_at = target, now
    adapter.save_pattern(pattern)
    if target != tier:
        adapter.append_promotion_history(pattern.persona_slug, now, pattern.id, f"DECAYED {tier} → {target}", reason)


def conflict_resolution(pattern_a: Pattern, pattern_b: Pattern, now: datetime | None = None) -> Pattern:
    """The more specific pattern, else the more recent, else the heavier, else the first. `now` dates the log record."""
    winner, criterion = precedence(pattern_a, pattern_b)
    logger.bind(at=now).debug("Of {} and {}, {} wins by {}", pattern_a.id, pattern_b.id, winner.id, criterion)
    return winner


def precedence(first: Pattern, second: Pattern) -> tuple[Pattern, str]:
    """The winner of a conflict, and the criterion that decided it."""
    leads = {
        "specificity": first.specificity - second.specificity,
        "recency": (aware(first.updated_at) - aware(second.updated_at)).total_seconds(),
        "weight": first.persona_weight - second.persona_weight,
    }
    return next(((first if lead > 0 else second, name) for name, lead in leads.items() if lead), (first, "order"))


def verdict(count: int, weight: float, is_crisis: bool) -> tuple[bool, str]:
    """Whether a pattern with enough occurrences passes the gate, and the justification for the history."""
    if is_crisis:
        return True, f"Crisis priority: {count} occurrences (crisis override — weight gate bypassed)"
    if weight >= WEIGHT_GATE:
        return True, f"Promotion criteria met: {count} occurrences in last 7 days, current_weight={weight:.4f}"
    return False, f"Weight gate: current_weight={weight:.4f} < {WEIGHT_GATE}"


def _stored_tier(pattern: Pattern, adapter: PromotionPersistenceProtocol) -> MemoryTier:
    """The store knows better than the caller's copy, which may be from before the last move."""
    return MemoryTier((adapter.get_pattern(pattern.persona_slug, pattern.id) or pattern).tier)
