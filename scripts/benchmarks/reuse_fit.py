"""Fits the weights that judge rewordings, on the project's own pairs, and cross-validates them."""

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np

from beckmann_agent.meaning import weighing
from beckmann_agent.meaning.questions import side_by_side, word_difference
from beckmann_agent.meaning.rewording import Evidence, evidence
from beckmann_agent.meaning.weighing import Parts, Reviewers
from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.settings import load_settings
from benchmarks.common import ROOT, MissingInputError, report, scratch_home
from benchmarks.triage import sections, share

FOLDS = 8
PENALTY = 2.0
SETS = ("words+inference+english", "words+inference", "words+english", "words")


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    same: bool
    family: str  # pairs about one question stay in one fold
    crossed: bool = False  # a paraphrase set against another relative of its question, so that both are reworded


@dataclass(frozen=True)
class Example:
    pair: Pair
    accepted: bool  # by the strict comparison
    parts: Parts | None = None  # None when a rule refuses the pair


def main(arguments: list[str]) -> None:
    """Prints the cross-validation. With `--write`, also replaces the shipped weights."""
    with scratch_home(model__backend="none"), closing(Models(load_settings())) as models:
        embedder, reviewers = models.embedder(), Reviewers(models.verifier, models.graph_embedder)
        if not (embedder.semantic and models.verifier() and models.graph_embedder()):
            raise MissingInputError("needs the default embedders and verifier")
        examples = [example(pair, embedder, reviewers) for pair in own_pairs()]
    cross_validate(examples)
    if "--write" in arguments:
        write_weights(examples)


def own_pairs() -> Iterator[Pair]:
    folder = ROOT / "tests/meaning"
    for name in ("pairs.txt", "reworded.txt"):
        for kind, line in sections(folder / name):
            a, b = line.split(" | ")
            if kind != "surface":
                yield Pair(a, b, kind == "paraphrase", a)
    for question, lines in groupby(sections(folder / "families.txt"), lambda entry: entry[0]):
        relatives = [line.split(": ", 1) for _, line in lines]
        yield from (Pair(question, text, kind == "paraphrase", question) for kind, text in relatives)
        for (kind, a), (other, b) in combinations(relatives, 2):
            if kind == "paraphrase":
                yield Pair(a, b, other == "paraphrase", question, crossed=True)


def example(pair: Pair, embedder: Embedder, reviewers: Reviewers) -> Example:
    readings = side_by_side(pair.a, pair.b)
    if not isinstance(readings, tuple):
        return Example(pair, readings is None)
    found = evidence(*readings, embedder)
    parts = {"words": found} | weighing.opinions(*readings, reviewers) if found else None
    return Example(pair, word_difference(*readings, embedder) is None, parts)


def fit(examples: Sequence[Example], names: str) -> Evidence:
    """Logistic regression by Newton's method, on standardised evidence."""
    usable = [
        ({name: value for part in _only(each.parts, names).values() for name, value in part.items()}, each.pair.same)
        for each in examples
        if each.parts
    ]
    table = np.array([list(found.values()) for found, _ in usable], dtype=float)
    labels = np.array([same for _, same in usable])
    centre, spread = table.mean(axis=0), table.std(axis=0) + 1e-9
    rows = np.c_[(table - centre) / spread, np.ones(len(table))]
    weights = np.zeros(rows.shape[1])
    for _ in range(15):
        guess = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * guess * (1 - guess)) @ rows + PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (guess - labels) + PENALTY * weights)
    raw = weights[:-1] / spread
    return dict(zip([*usable[0][0], "bias"], np.r_[raw, weights[-1] - raw @ centre].round(3).tolist(), strict=True))


def _only(parts: Parts, names: str) -> Parts:
    return {name: parts[name] for name in names.split("+")}


def held_out_probabilities(examples: Sequence[Example], names: str) -> list[float]:
    folds = [zlib.crc32(each.pair.family.encode()) % FOLDS for each in examples]
    weights = [fit([x for x, own in zip(examples, folds, strict=True) if own != fold], names) for fold in range(FOLDS)]
    return [
        weighing.probability(_only(each.parts, names), {names: weights[fold]}) if each.parts else 0.0
        for each, fold in zip(examples, folds, strict=True)
    ]


def cross_validate(examples: Sequence[Example]) -> None:
    asked = [score >= weighing.WORTH_ASKING for score in held_out_probabilities(examples, "words")]
    for name in SETS:
        scores = [score * gate for score, gate in zip(held_out_probabilities(examples, name), asked, strict=True)]
        for threshold in (0.75, 0.8, 0.85):
            reused = [(x.pair, x.accepted or score >= threshold) for x, score in zip(examples, scores, strict=True)]
            for crossed in (False, True):
                same, other = (
                    share([verdict for pair, verdict in reused if (pair.same, pair.crossed) == (label, crossed)])
                    for label in (True, False)
                )
                report(f"{name}, from {threshold}{', crossed' * crossed}: same, different", f"{same}, {other}")


def write_weights(examples: Sequence[Example]) -> None:
    weights = {names: fit(examples, names) for names in SETS}
    weighing.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")
