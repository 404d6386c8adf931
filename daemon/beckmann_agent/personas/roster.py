"""The personas of a workspace."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from beckmann_agent.errors import UsageError
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import checked_name

if TYPE_CHECKING:
    from beckmann_agent.memory.store import Memory


@dataclass(frozen=True)
class Review:
    report: str = ""
    actions: list[str] = field(default_factory=list)
    diff: str = ""


class Personas:
    def __init__(
        self, settings: Settings, *, memory: "Memory", embedder: EmbedderSource, flagged: Callable[[str], bool]
    ) -> None:
        self._root = settings.workspace_dir / "personas"

    def require(self, slug: str) -> None:
        if not (self._root / checked_name(slug, "persona")).is_dir():
            raise UsageError(f"There is no persona {slug!r}.", "`beckmann persona list` shows them.")

    def review(self, now: datetime, *, dry_run: bool = False) -> Review:
        return Review()
