"""Reuse: whether the analysis of one question is handed back for another, and how quickly that is decided."""

import time
from contextlib import closing
from statistics import fmean

from beckmann_agent.meaning.questions import Reviewers, same_question
from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.settings import load_settings
from benchmarks.common import ROOT, MissingInputError, percentile, read_jsonl, report, scratch_home, shared
from benchmarks.triage import sections, share

SAME = ("surface", "paraphrase")
OWN_SETS = {"--development": "pairs.txt", "--held-out": "held_out.txt"}
Pair = tuple[str, str, str]  # kind, stored question, new question


def main(arguments: list[str]) -> None:
    """With `--development` or `--held-out`, measure on one of the project's own sets of pairs."""
    if arguments and arguments[0] in OWN_SETS:
        lines = sections(ROOT / "tests/meaning" / OWN_SETS[arguments[0]])
        pairs = [(kind, *line.partition(" | ")[::2]) for kind, line in lines]
    else:
        pairs = [(row["kind"], row["a"], row["b"]) for row in read_jsonl(shared("evals/same-question.jsonl"))]
    with scratch_home(model__backend="none"), closing(Models(load_settings())) as models:
        embedder = models.embedder()
        if not embedder.semantic:
            raise MissingInputError("needs the default embedder")
        same_question("Why do we sleep?", "How come humans sleep?", embedder)
        if (verifier := models.verifier()) is None or (english := models.graph_embedder()) is None:
            raise MissingInputError("needs the default verifier and graph embedder")
        verifier.both_ways("Why do we sleep?", "What is sleep for?")
        english.embed(["warm"])
        _measure(pairs, embedder, Reviewers(models.verifier, models.graph_embedder))
        print("  with no reviewers:")
        _measure(pairs, embedder)
    print("  with no embedder:")
    _measure(pairs, LexicalEmbedder())


def _measure(pairs: list[Pair], embedder: Embedder, reviewers: Reviewers | None = None) -> None:
    judged, times = [], []
    for kind, stored, new in pairs:
        start = time.perf_counter()
        judged.append((kind, same_question(stored, new, embedder, reviewers)))
        times.append(1000 * (time.perf_counter() - start))
    report("precision", share([kind in SAME for kind, reused in judged if reused]), "0.98")
    report("recall", share([reused for kind, reused in judged if kind in SAME]), "0.50" if reviewers else "")
    for name in dict.fromkeys(kind for kind, _ in judged):
        report(f"reused: {name}", share([reused for kind, reused in judged if kind == name]))
    report("ms a pair, median", percentile(times, 0.5))
    report("ms a pair, mean", fmean(times))
    report("ms a pair, 95th percentile", percentile(times, 0.95))
