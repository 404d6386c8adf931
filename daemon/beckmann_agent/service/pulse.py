"""How the daemon reports on itself: to systemd, to `beckmann status`, and to its own check-in."""

import faulthandler
import os
from collections import deque
from contextlib import suppress
from typing import Any

import sdnotify

from beckmann_agent.clock import Clock
from beckmann_agent.faults import Faults
from beckmann_agent.service.setup.config import public_values
from beckmann_agent.service.state import daemon_dir, read_json
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import open_descriptor
from beckmann_agent.storage.records import save_record


class Pulse:
    def __init__(self, settings: Settings, clock: Clock, faults: Faults) -> None:
        self._folder = daemon_dir(settings)
        self.tell_systemd = sdnotify.SystemdNotifier().notify  # ASCII only: it drops any other message whole
        self.errors: deque[str] = deque(maxlen=50)
        self._said = ""
        self._unsaved = True
        self._status: dict[str, Any] = {
            "pid": os.getpid(),
            "started": clock().isoformat(timespec="seconds"),
            "settings": public_values(settings),
        }
        if earlier := read_json(self._folder / "status.json").get("last_error"):  # where the first release kept it
            faults.keep(earlier["message"], earlier["at"])
        self.watchdog_interval = min(1.0, int(os.environ.get("WATCHDOG_USEC") or 0) / 4e6) or 1.0

    def watch_for_crashes(self) -> bool:
        """Have a fatal signal leave a trace. Returns whether the last daemon left one."""
        path = self._folder / "crash.log"
        crashed = path.exists() and path.stat().st_size > 0
        if crashed:
            path.replace(path.with_name("crash-previous.log"))
        elif not path.is_file():
            path.unlink(missing_ok=True)
        faulthandler.enable(open_descriptor(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND))
        return crashed

    def beat(self, waiting: int) -> None:
        self.tell_systemd("WATCHDOG=1")
        status = f"STATUS=Working on {waiting} request(s)" if waiting else "STATUS=Idle, watching the inbox"
        if status != self._said:
            self.tell_systemd(status)
            self._said = status
        if self._unsaved:
            self.scanned()

    def scanned(self) -> None:
        """The file's modification time is the last scan, so an idle daemon writes no data."""
        path = self._folder / "status.json"
        with suppress(OSError):
            if self._unsaved or not path.exists():
                self._unsaved = False
                save_record(path, self._status)
            os.utime(path)

    def take_errors(self) -> list[str]:
        return [self.errors.popleft() for _ in range(len(self.errors))]
