"""Scores of every passage for one query, by words and by meaning, and their fusion."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from beckmann_agent.language.dates import Period, asked
from beckmann_agent.language.messages import subject_of
from beckmann_agent.language.words import all_terms, characters, identifiers, is_english, terms
from beckmann_agent.search.corpus import Counts
from beckmann_agent.search.layout import Flags, Layout, Scores

_SATURATION, _LENGTH_PENALTY = 0.9, 0.3  # BM25's k1 and b
# What a term is worth to a passage that does not hold it, by where it does stand. Its own use is worth about 1.
_IN_HEADING, _IN_QUESTION_BEFORE, _NEARBY = 0.6, 0.8, 0.5
# Factors on a passage's score.
_LABEL_NAMED, _DATE_NAMED, _IS_QUESTION = 1.75, 3.0, 0.85
_DAYS_TO_REPORT = 7  # things are written down some days after they happen
_MEANING, _DAMPING = 0.6, 10
_GOOD_MATCH = 0.6  # the share of a query's weight from which word matches get their full say
_RARE = 20  # an identifier in more passages than this singles out none
_LONGEST = 4000
_MOST_TERMS = 96
_CHARACTER = 0.3  # a lone Chinese character may be a word, but mostly is half of one


@dataclass(frozen=True)
class Query:
    """No character in it is an operator."""

    text: str
    terms: dict[str, float]  # with their weights
    identifiers: list[str]  # those of the terms that are meant letter for letter
    period: Period | None
    english: bool


def read_query(text: str, today: date) -> Query:
    text = text[:_LONGEST].encode(errors="replace").decode()
    exact = identifiers(text)[:_MOST_TERMS]
    when = asked(text, today)
    subject = subject_of(f"{text[: when.start]} {text[when.end :]}" if when and when.kind == "relative" else text)
    weights = dict.fromkeys([*exact, *(terms(subject) or terms(text) or all_terms(text))], 1.0)
    for character in characters(text):
        weights.setdefault(character, _CHARACTER)
    return Query(
        text, dict(list(weights.items())[:_MOST_TERMS]), exact, when.period if when else None, is_english(text)
    )


@dataclass(frozen=True)
class Ranking:
    scores: dict[int, float]  # by position, best first
    coverage: Scores  # the share of the query's weight that each passage holds itself
    exact: Flags  # holds every word of the query, or a rare identifier from it


def rank(
    query: Query,
    rows: Layout,
    counts: Mapping[str, Counts],
    similarity: Scores | None,
    depth: int,
    allowed: Flags,
    titled: Sequence[range] = (),
) -> Ranking:
    """`similarity` is NaN for passages without a vector. Each method nominates `depth` passages.

    `titled` are the notes that are named after the query's subject. The best passage of each comes first.
    """
    words, coverage = _word_scores(query, rows, counts)
    prior = _prior(query, rows, counts) * allowed
    exact = _exact(query, len(rows), counts)
    rankings = [_best(words * prior, depth), _best(words * prior * exact, depth)]
    # When the best word match is poor, its rank would bury a passage that says the same thing in other words.
    weights = [min(1.0, float(words.max()) / _GOOD_MATCH), 0.0]
    if similarity is not None:
        rankings.append(_best(similarity * prior, depth))
        weights.append(_MEANING)
    fused = fuse(rankings, weights, _DAMPING)
    highest = (1 + _MEANING) / (_DAMPING + 1)
    scores = {position: (score / highest + bool(exact[position])) / 2 for position, score in fused.items()}
    for note in titled:
        fit = (words + (0 if similarity is None else np.nan_to_num(similarity) / 10) + 1e-3) * allowed
        if fit[best := note.start + int(fit[note.start : note.stop].argmax())] > 0:
            scores[best], exact[best] = 1 + min(1.0, float(fit[best])) / 100, True
    return Ranking(dict(sorted(scores.items(), key=lambda item: -item[1])), coverage, exact)


def without_speakers(text: str, counts: Mapping[str, Counts]) -> str:
    """A name that labels much of a conversation draws the query's vector to every greeting. The prior weighs it."""
    speakers = {
        term for term, found in counts.items() if np.count_nonzero(found.label) > max(_RARE, len(found.label) / 10)
    }
    rest = (
        re.sub(r"\w+(?:['’]s)?", lambda word: "" if speakers.intersection(terms(word[0])) else word[0], text)
        if speakers
        else text
    )
    return rest if terms(rest) else text


def fuse(rankings: Sequence[Sequence[int]], weights: Sequence[float], damping: float) -> dict[int, float]:
    """Reciprocal rank fusion, for scores that cannot be compared. All is best first; low `damping` favours the top."""
    scores: dict[int, float] = {}
    for ranking, weight in zip(rankings, weights, strict=True):
        for place, position in enumerate(ranking, 1):
            scores[position] = scores.get(position, 0.0) + weight / (damping + place)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def is_relevant(coverage: float, cosine: float | None) -> bool:
    """Whether a passage is about the query: by its words, by its meaning, or by a fair amount of each."""
    if cosine is None:
        return coverage >= 0.4
    return coverage >= 0.7 or cosine + coverage / 2 >= 0.48


def _word_scores(query: Query, rows: Layout, counts: Mapping[str, Counts]) -> tuple[Scores, Scores]:
    """BM25 with a passage's surroundings, and the coverage, both as shares of the query's whole weight."""
    lengths = rows["length"].astype(np.float32)
    usual = max(float(lengths.mean()), 1.0)
    half_way = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths / usual)
    together = {gap: rows["section"][gap:] == rows["section"][:-gap] for gap in (1, 2)}
    answers = together[1] & rows["asks"][:-1]  # for each passage but the first
    shares = {gap: np.float32(_NEARBY) * flags for gap, flags in together.items()}
    scores, coverage = np.zeros_like(lengths), np.zeros_like(lengths)
    total = 1e-9
    for term, found in counts.items():
        held = np.minimum(found.body + found.heading, 1)
        holders = int(np.count_nonzero(held))
        # A word that no note has says no more about the query than the rarest that one has.
        weight = query.terms[term] * math.log(1 + (len(rows) + 1) / (max(holders, 1) + 0.5))
        total += weight
        if holders:
            own = found.body * (_SATURATION + 1) / (found.body + half_way)
            scores += weight * np.maximum(_spread(own, answers, shares), _IN_HEADING * np.minimum(found.heading, 1))
            coverage += weight * held
    # Surroundings only add to a match, except that an answer need not repeat its question.
    matched = coverage > 0
    matched[1:] |= matched[:-1] & answers
    return scores * matched / total, coverage / total


def _spread(own: Scores, answers: Flags, shares: Mapping[int, Scores]) -> Scores:
    """To the two passages before each one and the two after it, under the same heading."""
    best = own.copy()
    best[1:] = np.maximum(best[1:], own[:-1] * _IN_QUESTION_BEFORE * answers)
    for gap, share in shares.items():
        best[gap:] = np.maximum(best[gap:], own[:-gap] * share)
        best[:-gap] = np.maximum(best[:-gap], own[gap:] * share)
    return best


def _prior(query: Query, rows: Layout, counts: Mapping[str, Counts]) -> Scores:
    prior = np.ones(len(rows), dtype=np.float32)
    named = np.zeros(len(rows), dtype=np.bool_)
    for term, found in counts.items():
        if query.terms[term] == 1:
            named |= found.label >= 1
    prior[named] *= _LABEL_NAMED
    prior[rows["asks"]] *= _IS_QUESTION
    if query.period:
        days, about, (first, last) = rows["day"], rows["about"], (query.period.first, query.period.last)
        reported = rows["dated"] & (days >= first) & (days <= last + _DAYS_TO_REPORT)
        prior[reported | ((about >= first) & (about <= last))] *= _DATE_NAMED
    prior[rows["secondhand"]] *= 0.5
    return prior


def _exact(query: Query, size: int, counts: Mapping[str, Counts]) -> Flags:
    exact = np.full(size, bool(counts))
    for found in counts.values():
        exact &= found.body + found.heading >= 1
    for term in query.identifiers:
        holders = counts[term].body + counts[term].heading >= 1
        if np.count_nonzero(holders) <= _RARE:
            exact |= holders
    return exact


def _best(scores: Scores, depth: int) -> list[int]:
    """Positions with a score above zero, highest first, and in reading order among equals."""
    positions = np.flatnonzero(scores > 0)
    if len(positions) > depth:
        positions = positions[scores[positions] >= np.partition(scores[positions], -depth)[-depth]]
    return list(positions[np.argsort(-scores[positions], kind="stable")][:depth].tolist())
