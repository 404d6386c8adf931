"""Whether a message stays with the case that has just been discussed."""

from collections.abc import Sequence
from contextlib import suppress
from math import log
from pathlib import Path

from beckmann_agent.language.words import term_set
from beckmann_agent.models.protocol import Embedder, ModelUnavailableError
from beckmann_agent.pipeline.triage.examples import TURN
from beckmann_agent.pipeline.triage.form import shares_of

# What nearness to the case adds to the log odds that a message leans on something, and from where it counts.
_BY_MEANING, _BY_WORDS = (14.0, 0.35), (8.0, 0.2)
# Chosen on `scripts/bench deep --follow-ups`. A false yes would go deep unasked.
ENOUGH, ENOUGH_BY_WORDS = -1.0, 1.0


def is_same_case(message: str, said: Sequence[str], embedder: Embedder, cache_dir: Path | None = None) -> bool:
    return continuity(message, said, embedder, cache_dir) > (ENOUGH if embedder.semantic else ENOUGH_BY_WORDS)


def continuity(message: str, said: Sequence[str], embedder: Embedder, cache_dir: Path | None = None) -> float:
    """ "Why fifty?" shares nothing with its case but cannot stand alone; a full sentence must be near it."""
    shares = shares_of(message, embedder, cache_dir, TURN)
    words = term_set(message)
    odds = log((shares["leaning"] + 1e-9) / (shares["alone"] + 1e-9))
    odds += _worth(len(words & term_set(" ".join(said))) / max(1, len(words)), *_BY_WORDS)
    with suppress(ModelUnavailableError):
        if embedder.semantic:
            vectors = embedder.embed([message, *said])
            odds += _worth(float((vectors[1:] @ vectors[0]).max()), *_BY_MEANING)
    return odds


def _worth(nearness: float, weight: float, start: float) -> float:
    return weight * max(0.0, nearness - start)
