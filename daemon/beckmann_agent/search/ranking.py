"""Scores of every passage for one query, by words and by meaning, and their fusion. Pure functions of arrays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beckmann_agent.search.corpus import Counts
from beckmann_agent.search.fusion import fuse
from beckmann_agent.search.layout import Layout, Scores
from beckmann_agent.search.query import Query

Flags = NDArray[np.bool_]

_SATURATION, _LENGTH_PENALTY = 0.9, 0.3  # BM25's k1 and b
# What a term is worth to a passage that does not hold it, by where it does stand. Its own use is worth about 1.
_IN_HEADING, _IN_QUESTION_BEFORE, _NEARBY = 0.6, 0.8, 0.5
# Factors on a passage's score.
_LABEL_NAMED, _DATE_NAMED, _IS_QUESTION = 1.75, 3.0, 0.85
_DAYS_TO_REPORT = 7  # things are written down some days after they happen
_MEANING, _DAMPING = 0.6, 10
_GOOD_MATCH = 0.6  # the share of a query's weight from which word matches get their full say
_RARE = 20  # an identifier in more passages than this singles out none


@dataclass(frozen=True)
class Ranking:
    scores: dict[int, float]  # by position, best first
    coverage: Scores  # the share of the query's weight that each passage holds itself
    exact: Flags  # holds every word of the query, or a rare identifier from it


def rank(query: Query, rows: Layout, counts: Mapping[str, Counts], similarity: Scores | None, depth: int) -> Ranking:
    """`similarity` is NaN for passages without a vector. Each method nominates `depth` passages."""
    words, coverage = _word_scores(query, rows, counts)
    prior = _prior(query, rows, counts)
    exact = _exact(query, len(rows), counts)
    rankings = [_best(words * prior, depth), _best(words * prior * exact, depth)]
    # When the best word match is poor, its rank would bury a passage that says the same thing in other words.
    weights = [min(1.0, float(words.max()) / _GOOD_MATCH), 0.0]
    if similarity is not None:
        rankings.append(_best(similarity * prior, depth))
        weights.append(_MEANING)
    fused = fuse(rankings, weights, damping=_DAMPING)
    highest = (1 + _MEANING) / (_DAMPING + 1)
    scores = {position: (score / highest + bool(exact[position])) / 2 for position, score in fused.items()}
    return Ranking(dict(sorted(scores.items(), key=lambda item: -item[1])), coverage, exact)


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
    surroundings = _Surroundings(rows)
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
            scores += weight * np.maximum(surroundings.spread(own), _IN_HEADING * np.minimum(found.heading, 1))
            coverage += weight * held
    # Surroundings only add to a match, except that an answer need not repeat its question.
    matched = coverage > 0
    matched[1:] |= matched[:-1] & surroundings.answers
    return scores * matched / total, coverage / total


class _Surroundings:
    """The two passages before each one and the two after it, under the same heading."""

    def __init__(self, rows: Layout) -> None:
        sections = rows["section"]
        together = {gap: sections[gap:] == sections[:-gap] for gap in (1, 2)}
        self._shares = {gap: np.float32(_NEARBY) * flags for gap, flags in together.items()}
        self.answers: Flags = together[1] & rows["asks"][:-1]  # for each passage but the first

    def spread(self, own: Scores) -> Scores:
        best = own.copy()
        best[1:] = np.maximum(best[1:], own[:-1] * _IN_QUESTION_BEFORE * self.answers)
        for gap, share in self._shares.items():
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
        days = rows["day"]
        prior[(days >= query.period.first) & (days <= query.period.last + _DAYS_TO_REPORT)] *= _DATE_NAMED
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
