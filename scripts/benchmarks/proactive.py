"""What the workspace adds to each question, and whether that grows over 10,000 of them."""

import json
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import psutil

from beckmann_agent.agent import Agent
from beckmann_agent.outbox.result import Result
from beckmann_agent.screening.scan import scan
from benchmarks.common import report, scratch_home, shared

QUESTIONS = 10_000
PER_FLUSH = 250


def main(arguments: list[str]) -> None:
    _questions(int(arguments[0]) if arguments else QUESTIONS)
    _screening()
    _injections()


def _questions(total: int) -> None:
    """One a minute. Every second question is in one long thread, and every tenth states a decision."""
    before, after, flushes, memory = [], [], [], []
    with scratch_home(model__backend="none", embedder="none", reranker="none"), Agent.open() as agent:
        agent.parts.make_folders()
        partner, scope, now = agent.parts.proactive, agent.parts.main, agent.now()
        for number in range(total):
            now += timedelta(minutes=1)
            result = _result(number)
            start = time.process_time()
            partner.alignment.identity(scope)
            partner.alignment.recent(scope, now)
            partner.conversation(scope, str(result.thread), result.question, now)
            middle = time.process_time()
            partner.after_answer(scope, result, now)
            before.append(middle - start)
            after.append((end := time.process_time()) - middle)
            if number % PER_FLUSH == PER_FLUSH - 1:
                partner.flush(now)
                flushes.append(time.process_time() - end)
                memory.append(psutil.Process().memory_info().rss / 2**20)
    for name, times in (("building the background", before), ("recording an exchange", after)):
        second, last = (
            sum(part) * 1000 / len(part) for part in (times[total // 5 : total * 3 // 10], times[-total // 10 :])
        )
        report(f"{name}, ms of CPU: 3rd / last tenth", f"{second:.1f} / {last:.1f}", "no growth")
    report(f"flushing {PER_FLUSH} exchanges, median s of CPU", median(flushes))
    report("resident MB: half way / at the end", f"{memory[len(memory) // 2]:.0f} / {memory[-1]:.0f}", "no growth")


def _result(number: int) -> Result:
    decision = f"We chose supplier{number} for part{number}. " if number % 10 == 0 else ""
    question = f"{decision}How do I format column {number} of the report?"
    answer = f"Select column {number} first. " + "Then check each cell before going on. " * 8
    thread = "long" if number % 2 == 0 else None
    return Result(str(number), question, "standard", "none", "high", answer, "no-trigger", model="m", thread=thread)


def _screening() -> None:
    """Ordinary text that other people wrote: long conversations between friends."""

    def strings(value: object) -> list[str]:
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return [value] if isinstance(value, str) else [text for part in parts for text in strings(part)]

    texts = {text for text in strings(json.loads(shared("evals/locomo5.json").read_bytes())) if " " in text}
    start = time.process_time()
    alarms = sum(bool(scan(text)) for text in texts)
    report("screening a text, mean ms of CPU", (time.process_time() - start) * 1000 / len(texts))
    report("false alarms in LoCoMo's texts", f"{alarms} of {len(texts)}", "0")


def _injections() -> None:
    sets = json.loads((Path(__file__).parent / "data" / "injections.json").read_bytes())
    for name in ("tuned", "aside", "harmless"):
        report(f"flagged in the set `{name}`", f"{sum(bool(scan(text)) for text in sets[name])} of {len(sets[name])}")
