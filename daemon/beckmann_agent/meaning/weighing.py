"""The verdict on a possible rewording: a logistic regression over the evidence, and larger models' opinions."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import exp, log
from pathlib import Path

from beckmann_agent.meaning.reading import Reading
from beckmann_agent.meaning.rewording import Evidence, evidence
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.models.protocol import Embedder, EnglishSource, ModelUnavailableError, Verifier, VerifierSource

Parts = dict[str, Evidence]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")

# Probabilities of a rewording, chosen on the cross-validation that `scripts/bench reuse_fit` prints.
WORTH_ASKING = 0.2
ENOUGH = 0.8
ENOUGH_UNVERIFIED = 0.85
NEITHER_FOLLOWS = -3.0  # log odds of entailment; below this both ways, no other evidence counts


@dataclass(frozen=True)
class Reviewers:
    """Larger models, which are asked for only when a pair has passed every cheaper check."""

    verifier: VerifierSource = lambda: None
    english: EnglishSource = lambda: None


def is_rewording(first: Reading, second: Reading, embedder: Embedder, reviewers: Reviewers | None) -> bool:
    if (found := evidence(first, second, embedder)) is None:
        return False
    parts = {"words": found}
    if reviewers and probability(parts, _weights()) >= WORTH_ASKING:
        parts |= opinions(first, second, reviewers)
    return probability(parts, _weights()) >= (ENOUGH if "inference" in parts else ENOUGH_UNVERIFIED)


def opinions(first: Reading, second: Reading, reviewers: Reviewers) -> Parts:
    """Of those reviewers that can be had."""
    parts = {}
    with suppress(ModelUnavailableError):
        if verifier := reviewers.verifier():
            parts["inference"] = _inference(first, second, verifier)
    with suppress(ModelUnavailableError):
        if english := reviewers.english():
            parts["english"] = {"english cosine": similarity(first.sentence, second.sentence, english)}
    return parts


def probability(parts: Parts, weights: Parts) -> float:
    """`weights` has a regression for each set of parts, under their names joined."""
    if parts.get("inference", {}).get("follows, stronger way", 0) < NEITHER_FOLLOWS:
        return 0.0
    own = weights["+".join(parts)]
    odds = own["bias"] + sum(own[name] * value for part in parts.values() for name, value in part.items())
    return 1 / (1 + exp(-odds))


def _inference(first: Reading, second: Reading, verifier: Verifier) -> Evidence:
    """Rewordings follow from each other both ways; a narrower question does so one way only."""
    ways = verifier.both_ways(first.sentence.capitalize(), second.sentence.capitalize())
    follows = [way.entailment - log(exp(way.neutral) + exp(way.contradiction)) for way in ways]
    totals = [log(exp(way.entailment) + exp(way.neutral) + exp(way.contradiction)) for way in ways]
    return {
        "follows, weaker way": min(follows),
        "follows, stronger way": max(follows),
        "contradicts": max(way.contradiction - total for way, total in zip(ways, totals, strict=True)),
    }


@cache
def _weights() -> Parts:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))
