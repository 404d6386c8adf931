"""Deep or routine, and which kind of deep, with no call to a language model."""

from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.models.protocol import Embedder, ModelUnavailableError
from beckmann_agent.outbox.result import Category, Confidence
from beckmann_agent.pipeline.triage.examples import CATEGORIES, ROUTINE
from beckmann_agent.pipeline.triage.features import features, has_paste, is_dictation, prose

OFFER_FROM = 0.35  # under a half: on a borderline question the user is the better judge
OFFER_FROM_WORDS_ALONE = 0.45  # less sure of everything, this head would otherwise interrupt too often
PASTE_WEIGHT = 4.0  # log odds: whoever pastes code or a log nearly always wants it fixed
HIGH, MEDIUM = 0.9, 0.65


@dataclass(frozen=True)
class Triage:
    category: Category
    confidence: Confidence
    probability: float  # that `category` is right
    depth: float = 0.0  # the probability of any deep category


def triage(question: str, embedder: Embedder, cache_dir: Path | None = None) -> Triage:
    """`cache_dir` keeps the head that is trained for an embedder other than the default."""
    from beckmann_agent.pipeline.triage.head import softmax
    from beckmann_agent.pipeline.triage.heads import head_for, shipped

    text = prose(question)
    if is_dictation(text) or not any(character.isalpha() for character in text):
        return Triage("none", "high", 1.0)
    try:
        head, vector = head_for(embedder, cache_dir), embedder.embed([text])[0] if embedder.semantic else None
    except ModelUnavailableError:
        head, vector = shipped("words"), None
    scores = head.scores(features(question), vector)
    scores[ROUTINE] += PASTE_WEIGHT * has_paste(question)
    return decide(softmax(scores).tolist(), OFFER_FROM_WORDS_ALONE if vector is None else OFFER_FROM)


def decide(probabilities: list[float], offer_from: float = OFFER_FROM) -> Triage:
    depth = 1 - probabilities[ROUTINE]
    deepest = max((at for at in range(len(CATEGORIES)) if at != ROUTINE), key=probabilities.__getitem__)
    chosen = deepest if depth >= offer_from else ROUTINE
    probability = probabilities[chosen]
    confidence: Confidence = "high" if probability >= HIGH else "medium" if probability >= MEDIUM else "low"
    return Triage(CATEGORIES[chosen], confidence, probability, depth)
