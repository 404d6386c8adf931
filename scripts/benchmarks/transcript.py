"""The CPU time of flushing a long transcript, beside the first release's."""

import json
import random
import resource
import subprocess
import sys
from pathlib import Path

from benchmarks.common import report, scratch_home, shared
from benchmarks.release import release_python

SIZE = 11_000_000


def main(arguments: list[str]) -> None:
    with scratch_home(model__backend="none", embedder="none") as home:
        file = write_transcript(home / "long.jsonl")
        ours = flush_time(file)
    with scratch_home(model__backend="none", embedder="none") as home:
        file = write_transcript(home / "long.jsonl")
        theirs = float(release_python(f"from benchmarks.transcript import *; print(flush_time(Path({str(file)!r})))"))
    report("CPU seconds for 11 MB: now / at the first release", f"{ours:.1f} / {theirs:.1f}")
    report("times as fast", theirs / ours, "5")


def write_transcript(file: Path) -> Path:
    """All of it is speech, which is the costly kind: sentences from LoCoMo's conversations, shuffled."""

    def texts(value: object) -> list[str]:
        if isinstance(value, dict):
            return [value["text"]] if "speaker" in value else texts([*value.values()])
        return [text for part in value for text in texts(part)] if isinstance(value, list) else []

    said, chance = texts(json.loads(shared("evals/locomo5.json").read_bytes())), random.Random(1)
    with file.open("w", encoding="utf-8") as opened:
        number = 0
        while opened.tell() < SIZE:
            number += 1
            role, count = ("user", 2) if number % 2 else ("assistant", 8)
            text = f"Step {number}: " + " ".join(chance.sample(said, count))
            message = {"role": role, "id": str(number), "content": text, "usage": {"input_tokens": number * 10}}
            opened.write(json.dumps({"type": role, "message": message}) + "\n")
    return file


def flush_time(file: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "beckmann_agent", "flush", "--transcript", str(file)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
