"""Separate memories with weights and crisis priority."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from beckmann_agent.personas.adapter import FileSystemAdapter
    from beckmann_agent.personas.pattern import MemoryTier, Pattern
    from beckmann_agent.personas.promotion import (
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

_HOMES = {"FileSystemAdapter": "adapter", "MemoryTier": "pattern", "Pattern": "pattern"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'promotion')}"), name)
