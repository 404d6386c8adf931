"""A persona's pattern, whatever stores it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from beckmann_agent.clock import aware, system_clock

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
