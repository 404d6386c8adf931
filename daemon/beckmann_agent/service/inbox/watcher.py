"""File events, which are only wake-ups: the daemon also rescans, so a lost event costs time and nothing else."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from loguru import logger
from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

# Our own reads must not wake us, so opening and closing are left out.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, folders: Callable[[], Mapping[Path, bool]], changed: Callable[[Path | None], None]) -> None:
        """`folders` says which to watch, and whether recursively. `changed` gets None when events were lost."""
        self._folders = folders
        self._changed = changed
        self._observer: BaseObserver | None = None
        self._watched: dict[Path, int] = {}
        self.died = False

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        if isinstance(event, events.EventsLostEvent) or any(path in self._watched for path in paths):
            if not isinstance(event, events.DirCreatedEvent):
                self._watched = {}  # a new folder can get the old one's inode number, so do not trust it
            self._changed(None)
        for path in paths:
            self._changed(path)

    def healthy(self) -> bool:
        """A watch on a folder that was deleted and made again stays alive, and deaf."""
        return self._is_alive() and self._watched == self._inodes()

    def acknowledge(self) -> None:
        """The check-in has recorded a death; it is over if the new watcher is alive."""
        self.died = not self._is_alive()

    def restart(self) -> None:
        if self._observer is not None and not self._is_alive():
            logger.warning("The file watcher had stopped, and is started again")
            self.died = True
        self.stop()
        self._watched = self._inodes()
        self._observer = observer = Observer()
        observer.start()
        for folder, recursive in self._folders().items():
            if folder in self._watched:
                try:
                    observer.schedule(self, str(folder), recursive=recursive, event_filter=_WANTED)
                except OSError as error:
                    logger.warning("Cannot watch {}, so it is only rescanned: {}", folder, error)

    def stop(self) -> None:
        if self._observer is not None:
            self._observer.stop()
            self._observer = None

    def _is_alive(self) -> bool:
        observer = self._observer
        return observer is not None and observer.is_alive() and all(each.is_alive() for each in observer.emitters)

    def _inodes(self) -> dict[Path, int]:
        return {folder: folder.stat().st_ino for folder in self._folders() if folder.is_dir()}
