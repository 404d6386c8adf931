"""The folders that the daemon needs: making them, watching them, and the repairs that its check-in may try."""

import time
from contextlib import suppress
from pathlib import Path

from loguru import logger

from beckmann_agent.proactive.healing import Repair
from beckmann_agent.service.inbox.folder import Inbox
from beckmann_agent.service.inbox.watcher import Watcher
from beckmann_agent.storage.files import TEMPORARY_PREFIX, make_dirs
from beckmann_agent.wiring import Parts

STALE_AFTER = 60.0


class Folders:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._settings = parts, parts.settings
        self.inbox = Inbox(parts.settings)
        self._made_again: list[Path] = []
        self._started = False

    def ensure(self) -> None:
        created = [] if self._started or self.inbox.deep.exists() else [self.inbox.root]  # the lock has just made it
        created += self.inbox.ensure() + make_dirs(self._settings.outbox_dir)
        if not self._started or self._missing():
            created += self._parts.make_folders()
        tops = (self.inbox.root, self._settings.outbox_dir, self._settings.memory_dir, self._settings.workspace_dir)
        for path in dict.fromkeys(created):
            if path in tops or (self._started and path.is_dir()):
                logger.info("Created {}", path)
        self._made_again += created if self._started else []
        self._started = True

    def sweep(self) -> None:
        """Remove the temporary files that a kill left behind."""
        settings = self._settings
        for folder in (settings.outbox_dir, settings.memory_dir, settings.state_dir):
            for path in (*folder.glob(f"{TEMPORARY_PREFIX}*"), *folder.glob(f"*/{TEMPORARY_PREFIX}*")):
                with suppress(OSError):
                    if time.time() - path.lstat().st_mtime > STALE_AFTER:  # a command may be writing a newer one
                        path.unlink()

    def watched(self) -> dict[Path, bool]:
        """Of the workspace only the parts that we read: it may be a whole source tree."""
        settings, main = self._settings, self._parts.main
        return {
            **dict.fromkeys(settings.note_dirs, True),
            # With done/ too: a move out of sight makes watchdog hold all later events for half a second.
            self.inbox.root: True,
            settings.workspace_dir: settings.workspace_dir in settings.note_dirs,
            **dict.fromkeys((main.daily, main.notes, main.personas_dir), True),
            settings.outbox_dir: True,
            settings.memory_dir: True,
        }

    def repairs(self, watcher: Watcher) -> list[Repair]:
        """The rescan mends folders and the watcher at once. The check-in then tests and records what it did."""
        parts = self._parts
        return [
            Repair("missing folders", lambda: not self._made_again and not self._missing(), self._mend_folders),
            Repair("search index", parts.index.check, parts.index.refresh),
            Repair("question ledger", parts.claims.database.check, lambda: None),
            Repair("file watcher", lambda: not watcher.died, watcher.acknowledge),
            Repair("model files", lambda: not parts.models.repair(), lambda: None),
        ]

    def _mend_folders(self) -> None:
        self.ensure()
        self._made_again.clear()

    def _missing(self) -> bool:
        main = self._parts.main
        needed = (main.projects, main.domains, main.archive, main.workspace, self._settings.outbox_dir, self.inbox.deep)
        return not all(folder.is_dir() for folder in needed)
