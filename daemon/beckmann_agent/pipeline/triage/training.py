"""Fitting a head: softmax regression by accelerated gradient descent, with no randomness."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.triage.examples import CATEGORIES, examples, examples_hash
from beckmann_agent.pipeline.triage.features import features, prose
from beckmann_agent.pipeline.triage.head import RECIPE, Floats, Head, softmax, word_scale

PENALTY = 0.03
WORD_SHARE = 1.0
STEPS = 300


def fingerprint() -> str:
    return f"{RECIPE}-{examples_hash()}"


def train(embedder: Embedder | None) -> Head:
    """Learn from all the examples; without an embedder, from their words alone."""
    texts = [text for text, _ in examples()]
    labels = [CATEGORIES.index(category) for _, category in examples()]
    vectors = embedder.embed([prose(text) for text in texts]) if embedder else np.zeros((len(texts), 0), np.float32)
    return fit([features(text) for text in texts], vectors, labels, embedder.name if embedder else "")


def fit(found: Sequence[set[str]], vectors: Floats, labels: Sequence[int], embedder: str) -> Head:
    counts = Counter(feature for own in found for feature in own)
    vocabulary = {feature: row for row, feature in enumerate(sorted(f for f, count in counts.items() if count > 1))}
    words = np.zeros((len(found), len(vocabulary)), np.float32)
    for row, own in enumerate(found):
        words[row, [vocabulary[feature] for feature in own if feature in vocabulary]] = word_scale(len(own))
    words *= WORD_SHARE
    dual = _solve(words @ words.T + vectors @ vectors.T + 0.1, np.eye(len(CATEGORIES), dtype=np.float32)[list(labels)])
    return Head(
        embedder, fingerprint(), vocabulary, WORD_SHARE * words.T @ dual, vectors.T @ dual, 0.1 * dual.sum(axis=0)
    )


def _solve(kernel: Floats, targets: Floats) -> Floats:
    """A weight per example and category. There are fewer examples than features, so this form is the smaller."""
    probe = np.ones(len(kernel), np.float32)
    for _ in range(10):
        probe = kernel @ (probe / np.linalg.norm(probe))
    step = 3 / float(np.linalg.norm(probe))
    dual = previous = np.zeros_like(targets)
    for count in range(STEPS):
        ahead = dual + count / (count + 3) * (dual - previous)
        previous, dual = dual, ahead - step * (softmax(kernel @ ahead) - targets + PENALTY * ahead)
    return dual
