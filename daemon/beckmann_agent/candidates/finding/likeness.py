"""Whether two texts ask for the same addition. One node serves a wider spread of questions than one answer does."""

import math
import re
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from beckmann_agent.candidates.finding.phrases import topic_words
from beckmann_agent.language.frequency import frequency
from beckmann_agent.language.surface import surface_key
from beckmann_agent.language.words import is_english, key, stem
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.models.protocol import Embedder, Vectors


class _Weights(NamedTuple):
    """Log odds: a logistic fit to the tuning phrasings of `scripts/bench candidates`, moved towards keeping apart."""

    cosine: float
    overlap: float
    key_word: float
    bias: float


_IN_ENGLISH = _Weights(17.8, 2.9, 0.6, -14.6)
_IN_ANY_LANGUAGE = _Weights(12.5, 4.0, 0.4, -11.8)
_ONE_SWAP = -1.0
_SAME_FRAME = -4.0
_SURE = 4.0
_HALF = 0.5
# The cosine of two words, from merely related ("cat", "dog") to interchangeable ("bike", "bicycle").
_RELATED, _SYNONYMS = 0.55, 0.8
_DOUBLED = re.compile(r"([a-z])\1$")  # the stemmer drops it from "purring" but not from "purr"
_SAME_ROOT = 6  # letters: "anaesthesia", "anaesthetics"
_OVERLAP_BY_WORDS_ALONE = 0.6
_COMMONEST, _RARITY_SPAN = 17.0, 10.0  # logarithms of a word's count


def fit(texts: Sequence[str], known: Sequence[str], embedder: Embedder, english: Embedder | None) -> float:
    """Above 0 if the texts belong with a gap's known ones.

    The best pair counts half and the average half, so that one chance likeness does not join two topics.
    """
    scores = [likeness(text, other, embedder, english) for text in texts for other in known]
    return _SURE if max(scores) >= _SURE else (max(scores) + fmean(scores)) / 2


def likeness(a: str, b: str, embedder: Embedder, english: Embedder | None = None) -> float:
    """Above 0 for one gap. A sentence's vector barely moves for one swapped word, so the words are compared too."""
    first, second = topic_words(a), topic_words(b)
    if not first or not second:
        return _SURE if surface_key(a) == surface_key(b) else -_SURE
    matches = _matches(first, second, embedder)
    sides = _Side(first, matches.max(axis=1)), _Side(second, matches.max(axis=0))
    overlap = max(side.overlap for side in sides)
    one_swap = all(side.unmatched == 1 for side in sides) and len(first) == len(second)  # "cats purr", "cats knead"
    if not embedder.semantic:
        if not any(side.unmatched for side in sides):
            return _SURE
        enough = min(side.matched for side in sides) > 1 or (overlap == 1 and len(first) + len(second) <= 3)
        return 1 if enough and overlap >= _OVERLAP_BY_WORDS_ALONE and not one_swap else -_HALF
    if english and is_english(a) and is_english(b):
        weights, cosine = _IN_ENGLISH, similarity(a, b, english)
    else:
        weights, cosine = _IN_ANY_LANGUAGE, similarity(a, b, embedder)
    by_words = weights.overlap * overlap + weights.key_word * sum(side.key_word for side in sides)
    swap = _SAME_FRAME if _contrasted(a, b, embedder) else _ONE_SWAP * one_swap
    return weights.bias + weights.cosine * cosine + by_words + swap


def _contrasted(a: str, b: str, embedder: Embedder) -> bool:
    """Equal but for one word, which is then the point: "dark matter", "dark energy"."""
    first, second = (key(text).split() for text in (a, b))
    swapped = [(one, other) for one, other in zip(first, second, strict=False) if one != other]
    if len(first) != len(second) or len(swapped) != 1:
        return False
    [(one, other)] = swapped
    return one in topic_words(a) and other in topic_words(b) and _matches([one], [other], embedder).item() < _HALF


class _Side:
    """How well the other text matches this one's words."""

    def __init__(self, words: Sequence[str], found: Vectors) -> None:
        weights = np.array([_rarity(word) for word in words])
        self.overlap = round(float(found @ weights / weights.sum()), 6)  # rare words count most
        self.key_word = float(found[weights.argmax()])  # the rarest
        self.matched = int((found >= _HALF).sum())
        self.unmatched = len(words) - self.matched


def _rarity(word: str) -> float:
    """From 0.1 for the commonest English words to 1 for rare ones, names and other languages."""
    count = max(1, *map(frequency, {word, word.removesuffix("s")}))
    return max(0.1, min(1.0, (_COMMONEST - math.log(count)) / _RARITY_SPAN))


def _matches(first: Sequence[str], second: Sequence[str], embedder: Embedder) -> Vectors:
    """From 0 to 1, for each word of the first text and each of the second."""
    same = np.array([[_same_root(one, other) for other in second] for one in first], np.float32)
    if not embedder.semantic:
        return same
    rows = embedder.embed([*first, *second])
    cosines = rows[: len(first)] @ rows[len(first) :].T
    return np.maximum(same, np.clip((cosines - _RELATED) / (_SYNONYMS - _RELATED), 0, 1))


def _same_root(one: str, other: str) -> bool:
    """A compound matches its head: "honeybees", "bee"."""
    short, long = sorted((_DOUBLED.sub(r"\1", stem(word)) for word in (one, other)), key=len)
    is_head = len(short) > 2 and long.endswith(short) and len(long) - len(short) > 3
    return short == long or is_head or one[:_SAME_ROOT] == other[:_SAME_ROOT]
