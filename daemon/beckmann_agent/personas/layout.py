"""A persona's files as the upstream skill lays them out, and the lines of its history."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from beckmann_agent.clock import aware
from beckmann_agent.personas.pattern import MemoryTier
from beckmann_agent.scope import Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import make_dirs, write_new

HISTORY_HEADER = "# Weight History\n\n"


def file_for(scope: Scope, tier: MemoryTier) -> Path:
    """Where a pattern goes when it enters the tier."""
    return {MemoryTier.HOT: scope.hot, MemoryTier.WARM: scope.index}.get(tier, scope.archive / "general.md")


def title_for(scope: Scope, tier: str) -> str:
    return f"{tier.upper()} Memory — {scope.persona}"


def create_missing(scope: Scope) -> None:
    make_dirs(scope.archive)
    starts = {file_for(scope, tier): f"# {title_for(scope, tier)}\n" for tier in (MemoryTier.HOT, MemoryTier.WARM)}
    for path, text in (starts | {scope.weight_history: HISTORY_HEADER}).items():
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_new(path, text)


def history_line(now: datetime, *fields: str) -> str:
    """The last field is free text. A space after DECAYED HOT lines it up with PROMOTED."""
    *fixed, reason = fields
    fixed = [markup.one_line(field) + " " * field.startswith("DECAYED HOT") for field in fixed]
    return " | ".join([f"- {aware(now).isoformat(timespec='seconds')}", *fixed, markup.inline(reason)]) + "\n"
