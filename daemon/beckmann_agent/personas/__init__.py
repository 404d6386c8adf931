"""Separate memories with weights and crisis priority."""

from beckmann_agent.personas.adapter import FileSystemAdapter
from beckmann_agent.personas.promotion import (
    MemoryTier,
    Pattern,
    PromotionPersistenceProtocol,
    conflict_resolution,
    decay_pattern,
    promote_pattern,
)

__all__ = [
    "FileSystemAdapter",
    "MemoryTier",
    "Pattern",
    "PromotionPersistenceProtocol",
    "conflict_resolution",
    "decay_pattern",
    "promote_pattern",
]
