"""Deep or routine, and which kind of deep, with no call to a language model."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.models.protocol import Embedder, EnglishSource, ModelUnavailableError
from beckmann_agent.outbox.result import Category, Confidence
from beckmann_agent.pipeline.triage.examples import CATEGORIES, ROUTINE
from beckmann_agent.pipeline.triage.features import features, has_paste, may_be_english, prose

OFFER_FROM = 0.35  # under a half: on a borderline question the user is the better judge
OFFER_FROM_WORDS_ALONE = 0.45  # less sure of everything, this head would otherwise interrupt too often
PASTE_WEIGHT = 4.0  # log odds: whoever pastes code or a log nearly always wants it fixed
HIGH, MEDIUM = 0.9, 0.65
SURE = 0.95  # from here on a second opinion changes nothing, and the larger encoder stays unloaded


@dataclass(frozen=True)
class Triage:
    category: Category
    confidence: Confidence
    probability: float  # that `category` is right
    depth: float = 0.0  # the probability of any deep category


def triage(
    question: str, embedder: Embedder, cache_dir: Path | None = None, english: EnglishSource | None = None
) -> Triage:
    """`cache_dir` keeps the head that is trained for an embedder other than the default. `english` settles doubts."""
    from beckmann_agent.pipeline.triage.head import softmax
    from beckmann_agent.pipeline.triage.heads import head_for, shipped

    text = prose(question)
    lesson = parse_lesson(text)  # it only hands over something to remember, however deep its subject
    if (lesson and not lesson.correction) or not any(character.isalpha() for character in text):
        return Triage("none", "high", 1.0)
    try:
        head, vector = head_for(embedder, cache_dir), embedder.embed([text])[0] if embedder.semantic else None
    except ModelUnavailableError:
        head, vector = shipped("words"), None
    found, pasted = features(question), PASTE_WEIGHT * has_paste(question)
    scores = head.scores(found, vector)
    scores[ROUTINE] += pasted
    in_doubt = vector is not None and softmax(scores).max() < SURE
    encoder = english() if in_doubt and english and may_be_english(text) else None
    if encoder and encoder.name == shipped("english").embedder:
        with suppress(ModelUnavailableError):
            second = shipped("english").scores(found, encoder.embed([text])[0])
            second[ROUTINE] += pasted
            scores = (scores + second) / 2
    return decide(softmax(scores).tolist(), OFFER_FROM_WORDS_ALONE if vector is None else OFFER_FROM)


def decide(probabilities: list[float], offer_from: float = OFFER_FROM) -> Triage:
    depth = 1 - probabilities[ROUTINE]
    deepest = max((at for at in range(len(CATEGORIES)) if at != ROUTINE), key=probabilities.__getitem__)
    chosen = deepest if depth >= offer_from else ROUTINE
    probability = probabilities[chosen]
    confidence: Confidence = "high" if probability >= HIGH else "medium" if probability >= MEDIUM else "low"
    return Triage(CATEGORIES[chosen], confidence, probability, depth)
