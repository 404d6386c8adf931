"""The files that a workspace starts with."""

import os
from contextlib import suppress
from pathlib import Path

from beckmann_agent.scope import Scope
from beckmann_agent.storage.files import make_dirs, write_new
from beckmann_agent.storage.templates import fill

STARTER_FILES = ("SOUL.md", "USER.md", "AGENTS.md", "MEMORY.md", "HEARTBEAT.md", "TOOLS.md", "ONBOARDING.md")


def create_missing(scope: Scope) -> list[Path]:
    """Returns what it made. The workspace may be another agent's, so whatever exists is left as it is."""
    created = make_dirs(scope.daily) + make_dirs(scope.areas)
    make_dirs(scope.private)
    for name in STARTER_FILES:
        path = scope.workspace / name
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_new(path, fill(f"proactive/templates/starter/{name}"))
                created.append(path)
    return created
