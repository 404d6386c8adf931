"""What a daemon shows of itself to other processes: its locks, its status and its job times. Light to import."""

import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.settings import Settings
from beckmann_agent.storage.locks import is_locked, lock_descriptor, still_locks
from beckmann_agent.storage.records import load_record, read_record, save_record

JOBS = {"heartbeat": "heartbeat_interval", "flush": "flush_interval", "check-in": "checkin_interval"}


def daemon_dir(settings: Settings) -> Path:
    return settings.state_dir / "daemon"


def read_json(path: Path) -> dict[str, Any]:
    """The daemon's report on itself. Empty if it cannot be read: nothing in it is worth failing for."""
    with suppress(OSError, BeckmannError):
        return load_record(path)
    return {}


def is_running(settings: Settings) -> bool:
    """Whether a daemon is reading this inbox."""
    return is_locked(settings.inbox_dir)


class InstanceLock:
    """On both the inbox and the state folder, so that one still holds when the other is deleted."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._held: dict[Path, int] = {}

    def hold(self) -> None:
        """Take the locks, or take them again on folders that were replaced."""
        for folder in (daemon_dir(self._settings), self._settings.inbox_dir):
            if folder in self._held and still_locks(self._held[folder], folder):
                continue
            if folder in self._held:
                os.close(self._held.pop(folder))
            self._held[folder] = self._take(folder)

    def release(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])

    def _take(self, folder: Path) -> int:
        for _ in range(10):  # `status` holds it for an instant to look
            with suppress(BlockingIOError):
                return lock_descriptor(folder, wait=False)
            time.sleep(0.05)
        pid = read_json(daemon_dir(self._settings) / "status.json").get("pid")
        raise BeckmannError(
            f"Another beckmann daemon{f' (process {pid})' if pid else ''} is already running on {folder}.",
            "Use that one, or stop it first; for the service: `systemctl --user stop beckmann`.",
        )


class JobTimes:
    """When each job last ran. One file per job, so that processes never overwrite each other's."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def last(self, job: str) -> datetime | None:
        with suppress(OSError):
            return read_record(self._path(job), lambda fields: datetime.fromisoformat(fields["last"]).astimezone())
        return None

    def interval(self, job: str) -> timedelta:
        return timedelta(seconds=getattr(self._settings, JOBS[job]))

    def record(self, job: str, now: datetime) -> None:
        save_record(self._path(job), {"last": now.isoformat()})

    def _path(self, job: str) -> Path:
        return self._settings.state_dir / "jobs" / f"{job}.json"
