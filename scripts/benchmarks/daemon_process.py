"""A real daemon in a scratch home, for the benchmarks that watch it from outside."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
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


@contextmanager
def busy_daemon(**settings: object) -> Iterator[Running]:
    """With an indexed note folder, and a coding agent's hook every five seconds; each fourth has a rule to capture."""
    with tempfile.TemporaryDirectory() as vault:
        for number in range(1000):
            Path(vault, f"{number}.md").write_text(f"Crate {number} was sent to depot {number % 31}.\n", "utf-8")
        with daemon(note_dirs=vault, **settings) as running:
            (folder := running.home / "shop").mkdir()
            indexed, done = running.home / ".local/state/beckmann/indexed.json", threading.Event()
            wait_until(lambda: indexed.exists() and not json.loads(indexed.read_bytes())["busy"], 0.5)
            (coder := threading.Thread(target=_code, args=(folder, done))).start()
            try:
                time.sleep(5)  # for its first prompt, which loads an encoder
                yield running
            finally:
                done.set()
                coder.join()


def _code(folder: Path, done: threading.Event) -> None:
    for number in count():
        prompt = f"why does report {number} come out empty" if number % 4 else f"From now on use tool{number} here."
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "1", "cwd": str(folder), "prompt": prompt}
        command = [sys.executable, "-m", "beckmann_agent", "hook", "claude"]
        subprocess.run(command, input=json.dumps(event), text=True, check=True, stdout=subprocess.DEVNULL)
        if done.wait(5):
            return
