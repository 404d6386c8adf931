"""The CPU time of a first `memory add` beside 20,000 notes, wherever in the memory folder they lie."""

import resource
import subprocess
import sys

from beckmann_agent.settings import load_settings
from benchmarks.common import percentile, report, scratch_home

FILES = 20_000
ROUNDS = 3
# The folder of note number n, and the lines in hot memory.
LAYOUTS = {
    "in domains/": ("domains", 10),
    "in domains/, hot memory over its cap": ("domains", 150),
    "in 500 folders of projects/": ("projects/p{folder}", 10),
    "in archive/": ("archive", 10),
    "loose in the folder": (".", 10),
    "in 500 other subfolders": ("vault/v{folder}", 10),
}


def cpu_of_add(text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "beckmann_agent", "memory", "add", text], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(place: str, hot_lines: int, files: int) -> tuple[float, float]:
    """The first add, and the next. An add that corrects nothing calls no model."""
    with scratch_home(model__backend="none", embedder="none", memory_quiet=0):
        root = load_settings().memory_dir
        root.mkdir()
        (root / "memory.md").write_text("".join(f"- Rule {n} of the house\n" for n in range(hot_lines)))
        for number in range(files):
            folder = root / place.format(folder=number % 500)
            folder.mkdir(parents=True, exist_ok=True)
            lines = "".join(f"- Fact {line} about thing {number * 7 + line}\n" for line in range(10))
            (folder / f"note-{number}.md").write_text(f"# Note {number}\n\n{lines}")
        return cpu_of_add("I use pnpm"), cpu_of_add("My shell is zsh")


def main(arguments: list[str]) -> None:
    for name, (place, hot_lines) in ({"none": (".", 10)} | LAYOUTS).items():
        rounds = [measure(place, hot_lines, 0 if name == "none" else FILES) for _ in range(ROUNDS)]
        first, second = (percentile(times, 0.5) for times in zip(*rounds, strict=True))
        report(f"notes {name}: CPU seconds, first and second", f"{first:.2f}, {second:.2f}", "under 2")
