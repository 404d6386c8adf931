"""A real daemon in a scratch home, for the benchmarks that watch it from outside."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import scratch_home


@dataclass(frozen=True)
class Running:
    home: Path
    pid: int

    def drop(self, name: str, text: str) -> None:
        (self.home / "beckmann/inbox" / name).write_text(text, encoding="utf-8")

    def result(self, file: str) -> Path:
        return self.home / "beckmann/outbox" / file

    def finished(self) -> int:
        return len(os.listdir(self.home / "beckmann/inbox/done"))  # noqa: PTH208 - polled beside the daemon


def wait_until(condition: Callable[[], object], step: float = 0.002, timeout: float = 1800) -> float:
    """Returns the seconds that it took."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > timeout:
            raise TimeoutError
        time.sleep(step)
    return time.monotonic() - started


@contextmanager
def daemon(**settings: object) -> Iterator[Running]:
    """Started, with its first jobs done and one question answered."""
    with scratch_home(log_level="warning", **settings) as home:
        process = subprocess.Popen([sys.executable, "-m", "beckmann_agent", "run"], stdout=subprocess.DEVNULL)
        running = Running(home, process.pid)
        try:
            wait_until((home / ".local/state/beckmann/jobs/check-in.json").exists, 0.05, 300)
            running.drop("warm.txt", "How do I rename a branch?")
            wait_until(running.finished, 0.05, 300)
            yield running
        finally:
            process.terminate()
            process.wait()
