"""The verdict on a possible rewording: a logistic regression over the evidence, with a verifier's opinion if any."""

import json
from contextlib import suppress
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from math import exp, log

from beckmann_agent.models.protocol import Embedder, Inference, ModelUnavailableError, Verifier, VerifierSource
from beckmann_agent.search.meaning.reading import Reading
from beckmann_agent.search.meaning.rewording import Evidence, evidence

# Probabilities of a rewording, chosen on the cross-validation that `scripts/bench reuse_fit` prints.
WORTH_VERIFYING = 0.2
ENOUGH_VERIFIED = 0.8
ENOUGH_UNVERIFIED = 0.8


def is_rewording(first: Reading, second: Reading, embedder: Embedder, source: VerifierSource | None) -> bool:
    if (found := evidence(first, second, embedder)) is None:
        return False
    unverified = probability(found, _weights()["unverified"])
    if unverified >= WORTH_VERIFYING and source and (verifier := source()):
        with suppress(ModelUnavailableError):
            return probability(found | opinion(first, second, verifier), _weights()["verified"]) >= ENOUGH_VERIFIED
    return unverified >= ENOUGH_UNVERIFIED


def opinion(first: Reading, second: Reading, verifier: Verifier) -> Evidence:
    """Rewordings follow from each other both ways; a narrower question does so one way only."""
    ways = verifier.both_ways(first.sentence.capitalize(), second.sentence.capitalize())
    follows = [_log_share(way, way.entailment) - log(1 - exp(_log_share(way, way.entailment)) + 1e-9) for way in ways]
    return {
        "follows, weaker way": min(follows),
        "follows, stronger way": max(follows),
        "contradicts": max(_log_share(way, way.contradiction) for way in ways),
    }


def probability(found: Evidence, weights: Evidence) -> float:
    return 1 / (1 + exp(-weights["bias"] - sum(weights[name] * value for name, value in found.items())))


def weights_file() -> Traversable:
    return resources.files(__package__) / "weights.json"


def _log_share(way: Inference, score: float) -> float:
    return score - log(exp(way.entailment) + exp(way.neutral) + exp(way.contradiction))


@cache
def _weights() -> dict[str, Evidence]:
    return dict(json.loads(weights_file().read_bytes()))
