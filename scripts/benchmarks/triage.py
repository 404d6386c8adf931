"""Triage: deep against routine, categories, calibration and speed."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from beckmann_agent.language.surface import surface_key
from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.triage.classify import Triage, triage
from beckmann_agent.pipeline.triage.examples import examples
from beckmann_agent.settings import load_settings
from benchmarks.common import ROOT, MissingInputError, percentile, read_jsonl, report, scratch_home, shared

_FIRST_CALL = """
import time
from beckmann_agent.pipeline.triage.heads import shipped
start = time.perf_counter()
shipped("default")
print(1000 * (time.perf_counter() - start))
"""


@dataclass(frozen=True)
class Case:
    question: str
    category: str
    hard: bool = False
    lang: str = ""


Judged = list[tuple[Case, Triage]]


def main(arguments: list[str]) -> None:
    """With `--development`, measure on the project's own development sets and list the mistakes."""
    own = "--development" in arguments
    cases = _development() if own else [Case(**row) for row in read_jsonl(shared("evals/triage.jsonl"))]
    learnt = {surface_key(text) for text, _ in examples()}
    unseen = [case for case in cases if surface_key(case.question) not in learnt]
    report("training examples", len(examples()))
    report("questions", len(cases))
    report("questions that equal a training example, left out", len(cases) - len(unseen), "0")
    with scratch_home(model__backend="none"), closing(Models(load_settings())) as models:
        embedder = models.embedder()
        if not embedder.semantic:
            raise MissingInputError("needs the default embedder")
        if (english := models.graph_embedder()) is None:
            raise MissingInputError("needs the default graph embedder")
        judged = [(case, triage(case.question, embedder, english=lambda: english)) for case in unseen]
        _report_quality(judged, targets=True)
        _report_languages(judged)
        _report_calibration(judged)
        _report_speed(unseen, embedder, english)
        print("  with no second opinion:")
        _report_quality([(case, triage(case.question, embedder)) for case in unseen], targets=False)
    print("  with no embedder:")
    _report_quality([(case, triage(case.question, LexicalEmbedder())) for case in unseen], targets=False)
    for case, found in judged:
        if own and found.category != case.category:
            print(f"  {case.category} taken for {found.category}: {case.question!r}")


def sections(path: Path) -> Iterator[tuple[str, str]]:
    """The lines of a development set, each with the name in brackets above it."""
    name = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            name = line.strip("[]")
        elif not line.startswith("#"):
            yield name, line


def _development() -> list[Case]:
    lines = [line for name in ("development.txt", "second.txt") for line in sections(ROOT / "tests/triage" / name)]
    return [Case(line.replace("\\n", "\n"), name.split()[0], name.endswith("hard")) for name, line in lines]


def share(outcomes: Sequence[bool]) -> str:
    return f"{fmean(outcomes):.3f} ({sum(outcomes)}/{len(outcomes)})" if outcomes else "none"


def _report_quality(judged: Judged, *, targets: bool) -> None:
    deep = [(case, found) for case, found in judged if case.category != "none"]
    hard = [found for case, found in judged if case.hard and case.category == "none"]
    for measure, outcomes, target in [
        ("precision", [case.category != "none" for case, found in judged if found.category != "none"], "0.97"),
        ("recall", [found.category != "none" for _, found in deep], "0.97"),
        ("right category, of deep questions", [found.category == case.category for case, found in deep], "0.90"),
        ("false offers on routine questions that sound deep", [found.category != "none" for found in hard], "0.05"),
    ]:
        report(measure, share(outcomes), target if targets else "")


def _report_languages(judged: Judged) -> None:
    for lang in sorted({case.lang for case, _ in judged} - {""}):
        own = [(case.category, found.category) for case, found in judged if case.lang == lang]
        report(f"{lang}: deep or routine", share([(a == "none") == (b == "none") for a, b in own]), "0.90")
        report(f"{lang}: exact category", share([a == b for a, b in own]))


def _report_calibration(judged: Judged) -> None:
    gap = 0.0
    for level in ("high", "medium", "low"):
        if own := [(case, found) for case, found in judged if found.confidence == level]:
            right = [found.category == case.category for case, found in own]
            claimed = fmean(found.probability for _, found in own)
            report(f"right at {level} confidence, which claims {claimed:.3f}", share(right))
            gap += abs(fmean(right) - claimed) * len(own) / len(judged)
    report("expected calibration error over the three levels", gap)


def _report_speed(cases: Sequence[Case], embedder: Embedder, english: Embedder) -> None:
    times = []
    for case in cases:
        start = time.perf_counter()
        triage(case.question + " ...", embedder, english=lambda: english)  # a text that no cache holds
        times.append(1000 * (time.perf_counter() - start))
    report("ms a question with its embedding, median", percentile(times, 0.5))
    report("ms a question with its embedding, 95th percentile", percentile(times, 0.95))
    loading = subprocess.run([sys.executable, "-c", _FIRST_CALL], capture_output=True, text=True, check=True)
    report("ms to load the head in a new process", float(loading.stdout))
