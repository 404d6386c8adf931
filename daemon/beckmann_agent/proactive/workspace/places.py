"""Where things are in a workspace. A persona's folder has the same shape, which is what keeps it apart."""

import os
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from beckmann_agent.storage.files import checked_name
from beckmann_agent.storage.locks import FolderLock, folder_lock

_DAILY_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:-[^.]*)?\.md")


@dataclass(frozen=True)
class Places:
    workspace: Path
    persona: str | None = None

    @property
    def root(self) -> Path:
        return self.workspace / "personas" / self.persona if self.persona else self.workspace

    @property
    def private(self) -> Path:
        """Threads, exchanges not yet flushed and the record of what was suggested: they must outlive state_dir."""
        return self.root / ".beckmann"

    @property
    def lock(self) -> FolderLock:
        """One lock for the whole workspace. Never held over a model call, or while asking memory for anything."""
        return folder_lock(self.workspace / ".beckmann")

    def of(self, persona: str | None) -> "Places":
        return Places(self.workspace, checked_name(persona, "persona") if persona else None)

    def scopes(self) -> list["Places"]:
        """The workspace itself, then each persona."""
        folder = self.workspace / "personas"
        slugs = [name for name in names_in(folder) if not name.startswith(".") and (folder / name).is_dir()]
        return [Places(self.workspace), *(Places(self.workspace, slug) for slug in slugs)]

    def area(self, name: str) -> Path:
        return self.root / "notes" / "areas" / f"{name}.md"

    def daily(self, day: date) -> Path:
        return self.root / "memory" / f"{day}.md"

    def daily_notes(self) -> list[tuple[date, Path]]:
        """Oldest first, other agents' included."""
        folder = self.root / "memory"
        return [(day, folder / name) for name in names_in(folder) if (day := day_of(name))]


def day_of(file_name: str) -> date | None:
    found = _DAILY_NAME.fullmatch(file_name)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 - names are all that is needed, and much cheaper
    except OSError:
        return []
