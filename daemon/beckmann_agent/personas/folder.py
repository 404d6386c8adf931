"""One persona's folder. Every path that is read or written for a persona comes from here."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.memory.passages import markdown_files, persona_warm_files
from beckmann_agent.personas.pattern import MemoryTier, aware
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import checked_name, make_dirs, write_new

HISTORY_HEADER = "# Weight History\n\n"
_FILES = {MemoryTier.HOT: "memory.md", MemoryTier.WARM: "index.md", MemoryTier.COLD: "archive/general.md"}


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def checked(cls, personas_dir: Path, slug: str) -> "Folder":
        """Refuses a slug that leads out of its folder, and a link from there into another persona's."""
        root = personas_dir / checked_name(slug, "persona")
        links = [root] if root.is_symlink() else _links_to_siblings(root)
        if links:
            raise UsageError(
                f"{links[0]} is a link that leads out of the folder of the persona {slug!r}.",
                "Replace it with a real file or folder. The `personas` folder as a whole may be a link.",
            )
        return cls(root)

    @property
    def slug(self) -> str:
        return self.root.name

    @property
    def history(self) -> Path:
        return self.root / "weight-history.md"

    def file(self, tier: MemoryTier) -> Path:
        """Where a pattern goes when it enters the tier."""
        return self.root / _FILES[tier]

    def files(self) -> list[tuple[Path, MemoryTier]]:
        """Hot first."""
        return [
            (self.file(MemoryTier.HOT), MemoryTier.HOT),
            *((path, MemoryTier.WARM) for path in persona_warm_files(self.root)),
            *((path, MemoryTier.COLD) for path in markdown_files(self.root / "archive")),
        ]

    def title(self, tier: MemoryTier) -> str:
        return f"{tier} Memory — {self.slug}"

    def create(self) -> None:
        """Whatever of the layout is missing."""
        make_dirs(self.root / "archive")
        starts = {self.file(tier): f"# {self.title(tier)}\n" for tier in (MemoryTier.HOT, MemoryTier.WARM)}
        for path, text in (starts | {self.history: HISTORY_HEADER}).items():
            if not os.path.lexists(path):
                with suppress(FileExistsError):
                    write_new(path, text)


def history_line(now: datetime, *fields: str) -> str:
    """The last field is free text."""
    *fixed, reason = fields
    fixed = [
        markup.one_line(field) + " " * field.startswith("DECAYED HOT") for field in fixed
    ]  # lines up with PROMOTED
    return " | ".join([f"- {aware(now).isoformat(timespec='seconds')}", *fixed, markup.inline(reason)]) + "\n"


def _links_to_siblings(root: Path) -> list[Path]:
    own = Path(os.path.realpath(root))
    links = []
    for folder in (root, root / "archive"):
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as items:
            links += [Path(item.path) for item in items if item.is_symlink()]
    targets = {link: Path(os.path.realpath(link)) for link in links}
    return [link for link, real in targets.items() if real.is_relative_to(own.parent) and not real.is_relative_to(own)]
