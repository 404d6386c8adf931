"""How fast the quick commands start, and what a question costs besides the language model and memory search."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from beckmann_agent.agent import Agent
from benchmarks.common import percentile, read_jsonl, report, scratch_home, shared
from benchmarks.daemon_process import daemon, wait_until

RUNS = 21


def main(arguments: list[str]) -> None:
    _commands()
    _pipeline()


def _commands() -> None:
    program = str(Path(sys.executable).with_name("beckmann"))
    with daemon(model__backend="none", embedder="none", settle_time=0.05) as running:
        commands = {
            "import pydantic_settings": [sys.executable, "-c", "import pydantic_settings"],
            "--help": [program, "--help"],
            "status": [program, "status"],
            "reply": [program, "reply", "q", "no"],
        }
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(RUNS):  # in turns, so that the machine's moods fall on all alike
            running.result("q.answer.md").unlink(missing_ok=True)
            running.drop("q.txt", "What is consciousness?")
            wait_until(running.result("q.offer.md").exists)
            for name, command in commands.items():
                started = time.monotonic()
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.monotonic() - started)
            wait_until(lambda: not running.result("q.offer.md").exists())
    bare = statistics.median(times.pop("import pydantic_settings"))
    report("import pydantic_settings (ms)", round(bare * 1000))
    for name, taken in times.items():
        report(f"beckmann {name}, times that", statistics.median(taken) / bare, "1.5 or less")


def _pipeline() -> None:
    questions = [case["question"] for case in read_jsonl(shared("evals/graph-questions.jsonl"))]
    with scratch_home(model__backend="none", graph=shared("graph/graph.json")), Agent.open() as agent:
        agent.ask("What is time?", escalate=True)
        times = []
        with mock.patch.object(agent.parts.index, "search", return_value=[]):
            for question in questions:
                started = time.monotonic()
                agent.ask(question, escalate=True)
                times.append(time.monotonic() - started)
    report("deep question without model and memory search, median (ms)", round(statistics.median(times) * 1000), "100")
    report("the same, p95 (ms)", round(percentile(times, 0.95) * 1000))
