"""Worker threads with a priority queue each."""

import threading
from collections.abc import Callable
from enum import IntEnum
from itertools import count
from queue import PriorityQueue

from loguru import logger


class Priority(IntEnum):
    CRISIS = 0
    NORMAL = 1
    SUSPECT = 2  # it was being worked on when something crashed
    CHORE = 3


class Pool:
    """Its threads never hold up the exit: whatever they leave undone is found again at the next start."""

    def __init__(self, name: str, workers: int, on_idle: Callable[[], None]) -> None:
        self._queue: PriorityQueue[tuple[Priority, int, str, Callable[[], object]]] = PriorityQueue()
        self._order = count()
        self._on_idle = on_idle
        self._lock = threading.Condition()
        self._queued_chores: set[str] = set()
        self._unfinished = 0
        self._running = 0
        self._stopped = False
        self.submitted = 0
        for number in range(workers):
            threading.Thread(target=self._work, name=f"{name}-{number}", daemon=True).start()

    def __len__(self) -> int:
        return self._unfinished

    def submit(self, work: Callable[[], object], priority: Priority, what: str = "finish a request") -> None:
        with self._lock:
            self._unfinished += 1
            self.submitted += 1
            self._queue.put((priority, next(self._order), what, work))

    def poke(self, what: str, chore: Callable[[], object]) -> None:
        """Run a chore soon; once, however often this is called meanwhile."""
        with self._lock:
            if what not in self._queued_chores:
                self._queued_chores.add(what)
                self.submit(chore, Priority.CHORE, what)

    def stop(self) -> None:
        self._stopped = True

    def join(self, timeout: float) -> bool:
        """After `stop`: wait for the work in hand."""
        with self._lock:
            return self._lock.wait_for(lambda: self._running == 0, timeout)

    def _work(self) -> None:
        while True:
            *_, what, work = self._queue.get()
            with self._lock:
                if self._stopped:
                    return
                self._running += 1
                self._queued_chores.discard(what)
            try:
                work()
            except Exception as error:
                if not self._stopped:
                    logger.opt(exception=error).error("Could not {}: {}", what, error)
            del work
            with self._lock:
                self._running -= 1
                self._unfinished -= 1
                self._lock.notify_all()
            if not self._unfinished:
                self._on_idle()
