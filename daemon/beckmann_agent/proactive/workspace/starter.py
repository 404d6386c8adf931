"""The files that a workspace starts with."""

import os
from contextlib import suppress
from pathlib import Path

from beckmann_agent.proactive.workspace.files import template
from beckmann_agent.proactive.workspace.places import Places
from beckmann_agent.storage.files import make_dirs, write_new

STARTER_FILES = ("SOUL.md", "USER.md", "AGENTS.md", "MEMORY.md", "HEARTBEAT.md", "TOOLS.md", "ONBOARDING.md")


def create_missing(places: Places) -> list[Path]:
    """Returns what it made. The workspace may be another agent's, so whatever exists is left as it is."""
    created = make_dirs(places.root / "memory") + make_dirs(places.root / "notes" / "areas")
    make_dirs(places.private)
    for name in STARTER_FILES:
        path = places.root / name
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_new(path, template(f"templates/starter/{name}"))
                created.append(path)
    return created
