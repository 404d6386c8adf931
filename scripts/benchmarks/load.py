"""The daemon under load: offer latency, bursts, concurrency and memory. Name parts to run only those.

Each daemon has a note folder of 1,000 notes, and a coding agent that sends it a prompt every five seconds.
"""

import statistics
import sys
import time
from collections.abc import Callable

import psutil

from benchmarks.common import ROOT, percentile, report, shared
from benchmarks.daemon_process import Running, busy_daemon, wait_until

SETTLE = 0.3
SUBJECTS = ("consciousness", "time", "dark energy", "free will", "dark matter", "meaning", "life", "causality")
TASKS = ("list hidden files in", "compress", "rename", "back up", "change the owner of", "search inside", "delete")


def main(arguments: list[str]) -> None:
    parts: dict[str, Callable[[], None]] = {
        "offer": offer,
        "burst": burst,
        "concurrency": concurrency,
        "memory": memory,
    }
    for name in arguments or parts:
        parts[name]()


def offer() -> None:
    with busy_daemon(model__backend="none", settle_time=SETTLE, graph=shared("graph/graph.json")) as running:
        waits = []
        for number in range(45):
            running.drop(f"q{number}.txt", f"What is the true nature of {SUBJECTS[number % 8]}, {number} years on?")
            waits.append(wait_until(running.result(f"q{number}.offer.md").exists, timeout=60) - SETTLE)
        report("file to offer, beyond the settle time, median (ms)", round(statistics.median(waits[5:]) * 1000))
        report("file to offer, beyond the settle time, p95 (ms)", round(percentile(waits[5:], 0.95) * 1000), "100")


def burst() -> None:
    costs = []
    for count in (500, 5000):
        with busy_daemon(model__backend="none", settle_time=SETTLE) as running:
            costs.append(_answer(running, count) / count)
        report(f"burst of {count}, per question (ms)", round(costs[-1] * 1000, 1))
    report("cost at 5,000 over cost at 500", costs[1] / costs[0], "1.2 or less")


def concurrency() -> None:
    sys.path.insert(0, str(ROOT))
    server_module = __import__("tests.support.model_server", fromlist=["ModelServer"])
    rates = []
    for workers, count in ((1, 12), (8, 96)):
        with server_module.ModelServer(server_module.Reply("Use ls -a.", delay=2)) as server:
            model = {f"model__{key}": value for key, value in server.model_settings(concurrency=workers).items()}
            with busy_daemon(settle_time=SETTLE, **model) as running:
                rates.append(count / _answer(running, count))
        report(f"answers a second at model.concurrency={workers}, 2 s a call", rates[-1])
    report("throughput at 8 over throughput at 1", rates[1] / rates[0], "7")


def memory() -> None:
    with busy_daemon(model__backend="none", settle_time=SETTLE) as running:
        for done in range(500, 10_001, 500):
            _answer(running, 500)
            if done in (1000, 2500, 5000, 10_000):
                report(
                    f"resident after {done} questions (MiB)",
                    psutil.Process(running.pid).memory_info().rss >> 20,
                    "flat",
                )


def _answer(running: Running, count: int) -> float:
    """Seconds from the first drop to the last answer, less the settle time."""
    first, started = running.finished(), time.monotonic()
    for number in range(first, first + count):
        running.drop(f"q{number}.txt", f"How do I {TASKS[number % 7]} the folder batch{number}?")
    wait_until(lambda: running.finished() >= first + count, step=0.1)
    seconds = time.monotonic() - started - SETTLE
    assert all(running.result(f"q{number}.answer.md").exists() for number in range(first, first + count))
    return seconds
