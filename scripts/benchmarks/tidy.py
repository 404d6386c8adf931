"""How tidying, the weekly review and the calls behind every answer grow with the memory folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from beckmann_agent.agent import Agent
from beckmann_agent.memory.store import Memory
from benchmarks.common import percentile, report, scratch_home

NOW = datetime(2026, 12, 19, 9, tzinfo=UTC)
ROUNDS = 5
SHAPES = (
    "- For task {0}, check the {1} before the release (used {2}x)\n",
    "- Task {0} needs its {1} kept short\n  - and reviewed {2} times\n",
    "- Run task {0} on the {1} like this:\n  ```sh\n  make check-{2}\n  ```\n",
)
WORDS = ("backup", "changelog", "budget", "schema", "agenda")


def entries(count: int, start: int) -> str:
    return "".join(
        (f"\n## Topic {n // 25}\n" if n % 25 == 0 else "") + SHAPES[n % 3].format(n, WORDS[n % 5], n % 7)
        for n in range(start, start + count)
    )


@contextmanager
def folder(scale: int) -> Iterator[Memory]:
    """At scale 1: 150 hot entries, five warm files of 50, and 200 records in `corrections.md`."""
    with scratch_home(model__backend="none", embedder="none", decay="all"), Agent.open() as agent:
        root = agent.settings.memory_dir
        (root / "domains").mkdir(parents=True)
        (root / "memory.md").write_text("# Memory\n" + entries(150 * scale, 0))
        for number in range(1, 5 * scale + 1):
            (root / "domains" / f"area-{number}.md").write_text(f"# Domain: {number}\n" + entries(50, number * 10_000))
        records = (f"[BKM-20261101-{n:03}]\nKey insight: number {n}\nStatus: tentative\n\n" for n in range(200 * scale))
        (root / "corrections.md").write_text("".join(records))
        yield agent.parts.memory


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(scale: int) -> dict[str, float]:
    with folder(scale) as memory:
        times = {"tidy, first sight of the folder": seconds(lambda: memory.tidy(NOW))}
        assert not memory.over_cap()
        times["review, nothing due"] = seconds(lambda: memory.review(NOW + timedelta(days=7)))
        times["review, every entry decays"] = seconds(lambda: memory.review(NOW + timedelta(days=100)))
        now = NOW + timedelta(days=101)
        calls: dict[str, Callable[[], object]] = {
            "hot_entries": memory.hot_entries,
            "note_uses": lambda: memory.note_uses(["Task 1 needs its changelog kept short"], now),
            "next_id and append": lambda: memory.corrections.append(f"[{memory.corrections.next_id(now)}]\nA: b", now),
            "reconcile, idle": lambda: memory.reconcile(now),
        }
        time.sleep(0.05)  # a file written this instant is read again on every call
        for name, call in calls.items():
            times[name] = percentile([seconds(call) for _ in range(21)], 0.5)
        return times


def main(arguments: list[str]) -> None:
    measure(1)  # imports
    usual, large = ([measure(scale) for _ in range(ROUNDS)] for scale in (1, 10))
    for name in usual[0]:
        small, big = (percentile([times[name] for times in rounds], 0.5) for rounds in (usual, large))
        report(f"{name}: ms at the usual size, at ten times", f"{small * 1000:.2f}, {big * 1000:.2f}")
        report(f"{name}: growth", f"{big / small:.1f}x", "at most 10x")
