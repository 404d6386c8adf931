"""Waits until a file has stopped changing, because writers close and reopen."""

import heapq
import threading
from collections.abc import Callable
from pathlib import Path

from beckmann_agent.service.inbox.folder import is_ordinary_file, signature
from beckmann_agent.service.inbox.typing import UNFINISHED
from beckmann_agent.storage.shared.leases import has_writers
from beckmann_agent.storage.stamps import Stamp

EMPTY_GRACE = 3  # times the settle time: editors and uploads create the file first, and fill it later
OPEN_GRACE = 30.0  # seconds to wait for a writer that keeps the file open


class Settler:
    """Times are seconds on a monotonic clock, passed in."""

    def __init__(self, settle_time: float, pause: Callable[[Path, Stamp], float | None]) -> None:
        """`pause` tells how much longer a file's writer may need, or None if there is nothing to wait for yet."""
        self._pause = pause
        self._settle_time = settle_time
        self._lock = threading.Lock()
        self._waiting: dict[Path, tuple[Stamp, float, float]] = {}  # signature, since, due
        self._order: list[tuple[float, Path]] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def note(self, path: Path, now: float, delay: float | None = None) -> None:
        """Start the wait, unless the file is already waiting as it is."""
        current = signature(path)
        with self._lock:
            if current is None:
                self._waiting.pop(path, None)
            elif path not in self._waiting or self._waiting[path][0] != current:
                is_empty = current.size == 0 and is_ordinary_file(path)
                wait = self._settle_time * (EMPTY_GRACE if is_empty else 1) if delay is None else delay
                self._wait(path, current, now, now + wait)

    def next_due(self) -> float | None:
        with self._lock:
            return self._order[0][0] if self._order else None

    def settled(self, now: float) -> list[tuple[Path, Stamp]]:
        ready = []
        for path, known, since in self._pop_due(now):
            if signature(path) != known:
                self.note(path, now)
            elif now - since < OPEN_GRACE and is_ordinary_file(path) and has_writers(path, follow_links=False):
                with self._lock:
                    self._wait(path, known, since, now + 0.25)
            elif (pause := self._pause(path, known)) == 0 or (pause and now - since >= UNFINISHED):
                ready.append((path, known))
            elif pause:
                with self._lock:
                    self._wait(path, known, since, now + pause)
        return ready

    def _wait(self, path: Path, current: Stamp, since: float, due: float) -> None:
        self._waiting[path] = (current, since, due)
        heapq.heappush(self._order, (due, path))

    def _pop_due(self, now: float) -> list[tuple[Path, Stamp, float]]:
        popped = []
        with self._lock:
            while self._order and self._order[0][0] <= now:
                due, path = heapq.heappop(self._order)
                if path in self._waiting and self._waiting[path][2] == due:
                    popped.append((path, *self._waiting.pop(path)[:2]))
        return popped
