"""Corrections: whether an entry is retired, asked about or left, with each set of models."""

import csv
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from beckmann_agent.agent import Agent
from beckmann_agent.meaning.changes import differ
from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings
from benchmarks.common import MissingInputError, percentile, report, scratch_home

PAIRS = Path(__file__).parent / "data" / "corrections.tsv"
LABELS = ("replaces", "both", "unrelated")
SETUPS: dict[str, dict[str, str]] = {
    "all": {},
    "encoders": {"model__backend": "none"},
    "none": {"model__backend": "none", "embedder": "none"},
}
Pair = dict[str, str]


def main(arguments: list[str]) -> None:
    """`--fit` takes the half that was tuned on, `-v` lists the misses, and names from SETUPS choose among them."""
    half = "fit" if "--fit" in arguments else "test"
    lines = [line for line in PAIRS.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    pairs = [pair for pair in csv.DictReader(lines, delimiter="\t") if pair["half"] == half]
    for name in [name for name in SETUPS if name in arguments] or SETUPS:
        print(f"  models: {name}")
        with scratch_home(**SETUPS[name]):
            _correct(pairs, verbose="-v" in arguments)
            if name == "encoders":
                _read(pairs)


def _correct(pairs: list[Pair], *, verbose: bool) -> None:
    """Each pair alone in memory, through `memory add`."""
    outcomes: Counter[tuple[str, str]] = Counter()
    times = []
    with Agent.open() as agent:
        for pair in pairs:
            agent.remember(pair["entry"])
            start = time.perf_counter()
            kept = agent.remember(f"No, {pair['correction']}")
            times.append(time.perf_counter() - start)
            outcome = "retired" if kept.superseded else "asked" if kept.conflict else "left"
            outcomes[pair["label"], outcome] += 1
            if verbose and outcome != ("retired" if pair["label"] == "replaces" else "left"):
                print(f"    {pair['label']}, {outcome}: {pair['entry']} | {pair['correction']}", flush=True)
            for _ in range(1 if kept.repeat else 2):
                agent.parts.memory.undo(agent.now())
    for label in LABELS:
        counts = (str(outcomes[label, outcome]) for outcome in ("retired", "asked", "left"))
        report(f"{label}: retired / asked / left", " / ".join(counts))
    report("seconds a correction, median", percentile(times, 0.5))


def _read(pairs: list[Pair]) -> None:
    with closing(Models(load_settings())) as models:
        if (verifier := models.verifier()) is None:
            raise MissingInputError("needs the default embedder and verifier")
        for label in LABELS:
            own = [pair for pair in pairs if pair["label"] == label]
            found = sum(differ(pair["entry"], pair["correction"], models.embedder(), verifier) for pair in own)
            report(f"{label}: `differ` says that the value changed", f"{found} of {len(own)}")
