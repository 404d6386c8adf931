"""Fitting a head: kernel softmax regression by accelerated gradient descent, with no randomness."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.triage.examples import DEPTH, Task, examples
from beckmann_agent.pipeline.triage.features import may_be_english, prose
from beckmann_agent.pipeline.triage.head import LEVELS, RECIPE, Floats, Head, Space, nearness, softmax, word_scale

# Chosen by cross-validation on the examples, for the lowest log loss, which also calibrates the probabilities.
PENALTY = 0.03
WORDS_ALONE_PENALTY = 0.08
WORD_SHARE, BIAS_SHARE = 2.0, 0.1
AXES = 160
STEPS = 200


def fingerprint(task: Task = DEPTH) -> str:
    return f"{RECIPE}-{hashlib.sha256(repr(examples(task)).encode()).hexdigest()[:16]}"


def train(embedder: Embedder | None, task: Task = DEPTH, *, english_only: bool = False) -> Head:
    """Learn from all the examples; without an embedder, from their words alone."""
    chosen = [(text, category) for text, category in examples(task) if not english_only or may_be_english(text)]
    labels = [task.labels.index(category) for _, category in chosen]
    vectors = embedder.embed([prose(text) for text, _ in chosen]) if embedder else None
    vocabulary, words = _word_table([task.features(text) for text, _ in chosen])
    kernel: Floats = (WORD_SHARE * (words @ words.T) + BIAS_SHARE).astype(np.float32)
    nothing = np.zeros(0, np.float32)
    space = Space(nothing, nothing)
    places: Floats = nothing
    if vectors is not None:
        centre = vectors.mean(axis=0)
        _, axes = np.linalg.eigh((vectors - centre).T @ (vectors - centre))
        space = Space(centre, axes[:, -AXES:].astype(np.float16).astype(np.float32))
        places = (np.rint(space.place(vectors) * LEVELS) / LEVELS).astype(np.float32)  # as they will be stored
        kernel += task.vector_share * nearness(places, places)
    targets = np.eye(len(task.labels), dtype=np.float32)[labels]
    weights = _solve(kernel, targets, WORDS_ALONE_PENALTY if vectors is None else PENALTY)
    votes = nothing if vectors is None else task.vector_share * weights
    name, bias = embedder.name if embedder else "", BIAS_SHARE * weights.sum(axis=0)
    return Head(name, fingerprint(task), vocabulary, WORD_SHARE * (words.T @ weights), bias, space, places, votes)


def _word_table(found: Sequence[set[str]]) -> tuple[dict[str, int], Floats]:
    counts = Counter(feature for own in found for feature in own)
    vocabulary = {feature: row for row, feature in enumerate(sorted(f for f, count in counts.items() if count > 1))}
    words = np.zeros((len(found), len(vocabulary)), np.float32)
    for row, own in enumerate(found):
        words[row, [vocabulary[feature] for feature in own if feature in vocabulary]] = word_scale(len(own))
    return vocabulary, words


def _solve(kernel: Floats, targets: Floats, penalty: float) -> Floats:
    """A weight per example and category."""
    probe = np.ones(len(kernel), np.float32)
    for _ in range(10):  # the largest eigenvalue bounds the step
        probe = kernel @ (probe / np.linalg.norm(probe))
    step = 2.5 / float(np.linalg.norm(probe))
    weights = previous = np.zeros_like(targets)
    for count in range(STEPS):
        ahead = weights + count / (count + 3) * (weights - previous)
        slope = softmax(kernel @ ahead) - targets + penalty * ahead
        previous, weights = weights, (ahead - step * slope).astype(np.float32)
    return weights
