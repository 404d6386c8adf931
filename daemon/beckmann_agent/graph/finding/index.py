"""One graph, made ready for questions: words and meaning joined into one ranking, and the evidence for coverage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from beckmann_agent.graph.finding.kinds import kinds_of
from beckmann_agent.graph.finding.meaning_index import LikeWords, MeaningIndex, best_first
from beckmann_agent.graph.finding.roles import BY_METHOD, steps_of
from beckmann_agent.graph.finding.texts import focus, phrases_of, question_words, subjects
from beckmann_agent.graph.finding.tracing import Network
from beckmann_agent.graph.finding.word_index import WordIndex
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.words import is_english, term_set, terms
from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.models.vectors import RememberingEmbedder
from beckmann_agent.storage.database import Database

_MEANING, _LIKE_WORDS, _SAME_WORDS, _NAMING = 0.68, 0.1, 0.16, 0.06
_CONCEPT_GAP = 0.2
_MAX_CONCEPTS = 2
_NAMED = 0.5
_LIKENED = 20
_LONG = 16  # words; beyond this a question tells a story, and matches some node by chance more often
_A_FORECASTS_SUBJECT, _A_GENERAL_SUBJECT = 0.5, 0.4  # cosines
_A_DEAD_END = 0.45  # the cosine with an everyday phrasing of one, from which a puzzle is taken as one
# For short questions and for long ones, a weight for each of `Evidence.measures`: `scripts/bench retrieval --fit`.
Weights = tuple[tuple[float, ...], tuple[float, ...]]
_BY_ENGLISH = (24.49, -15.43, -9.72, -0.8, 0.96, -0.30, 0.41), (22.43, -7.09, -6.46, -2.74, -2.22, 0, 3.42)
_BY_MEANING = (23.12, -15.58, -12.62, -1.0, 1.34, -0.47, 2.39), (20.80, -11.44, 0.28, -1.86, -2.07, 0, 3.25)
_BY_WORDS = (9.23, -2.33, -1.20, -1.0, 2.89, -0.34, -2.57), (24.44, -0.89, -1.50, -1.25, -0.09, 0, 1.10)


@dataclass(frozen=True)
class Evidence:
    """Whether a graph covers a question is a logistic score over these."""

    closeness: float  # of the best nodes: a chance match usually stands alone
    other_subject: float  # how strongly the question is about something else
    gap: float  # the most central word that the best nodes have nothing for
    by_method: bool  # a dead end or a forecast, which the method can take if no subject fits
    naming: float  # how nearly the question is some node's id
    words: int  # a long question matches any one node less closely
    nodes: int  # a large graph has more chance matches

    def measures(self) -> tuple[float, ...]:
        """Counts are held to the range that the weights were fitted on, or a little beyond.

        Long questions were fitted on graphs of one size.
        """
        length, size = (
            math.log(min(40 if self.is_long else 12, max(1, self.words))),
            math.log(min(1000, max(120, self.nodes))),
        )
        return self.closeness, self.other_subject, self.gap, self.by_method, length, 0 if self.is_long else size, 1.0

    @property
    def is_long(self) -> bool:
        return self.words > _LONG

    def covers(self, weights: Weights) -> bool:
        """A node named after the question covers it, however little has been written there yet."""
        score = sum(weight * measure for weight, measure in zip(weights[self.is_long], self.measures(), strict=True))
        return self.words > 0 and (self.naming >= _NAMED or score > 0)


@dataclass(frozen=True)
class Match:
    scores: dict[str, float]  # of every node, best first, from 0 to 1
    evidence: Evidence
    covered: bool  # as a subject
    missing_concepts: list[str]
    likeness: dict[str, float]  # in meaning alone, of the best nodes; empty where only words are compared
    nearly_covered: bool = False


class GraphIndex:
    """Words are compared by `embedder`, and whole texts by `english` if there is one. `match` takes the same two."""

    def __init__(self, graph: Graph, file: Database, embedder: Embedder, english: Embedder | None = None) -> None:
        self.network = Network(graph)
        self.kinds = kinds_of(graph)
        self._ids = list(graph.nodes)
        self._words = WordIndex(graph)
        self.steps = steps_of(graph, self.kinds.method, self._words)
        self.general = set(self.kinds.method)  # the nodes that hold for any subject
        if embedder.semantic:
            self._like_words = LikeWords(graph, RememberingEmbedder(embedder, file))
            self._meaning = MeaningIndex(graph, RememberingEmbedder(english or embedder, file))
            self.general |= {self._ids[number] for number in self._meaning.lent_to} - self.kinds.case_of.keys()
        self._on_a_subject = np.array([name not in self.general for name in self._ids], dtype=np.float32)

    def match(self, question: str, category: str, embedder: Embedder, english: Embedder | None = None) -> Match:
        question, by_method = focus(question), category in BY_METHOD and bool(self.steps)
        if not embedder.semantic:
            return self._by_words(question, by_method=by_method)
        query, reading = terms(question), self._like_words.read(question, embedder)
        vector = english.embed([question])[0] if english else reading.vector
        own, lent = self._meaning.similarity(vector), self._meaning.in_other_words(vector)
        if category in ("paradox", "none") and self.steps:  # "Why does adding people make it later?"
            by_method = bool(lent.max() >= max(_A_DEAD_END, own.max()))
        similarity, naming, telling = (
            np.maximum(own, lent),
            self._words.naming(query),
            self._telling(by_method=by_method),
        )
        in_words = _LIKE_WORDS * reading.word_match() + _SAME_WORDS * self._words.match(query) + _NAMING * naming
        scores, close = _MEANING * similarity + in_words, (own if by_method else similarity) * telling
        evidence = Evidence(
            closeness=float(close.max() + np.sort(close)[-5:].mean()) / 2,
            other_subject=self._meaning.other_subject(vector),
            gap=float(reading.gaps(best_first(_MEANING * close + in_words * telling)[:5]).max()),
            by_method=by_method,
            naming=float(naming.max()),
            words=len(query),
            nodes=len(self._ids),
        )
        gaps = zip(reading.words, reading.gaps(slice(None)), strict=True)
        missing = self._missing(question, [word for word, gap in gaps if gap >= _CONCEPT_GAP])
        covered = bool(scores.max() > 0) and evidence.covers(_BY_ENGLISH if english else _BY_MEANING)
        nearly = False
        if covered and self.steps and evidence.naming < _NAMED / 2:
            # What shares only a word with a forecast, or is nearest to the method itself, is not the graph's subject.
            is_general = self._ids[int(scores.argmax())] in self.general and category in (*BY_METHOD, "paradox")
            if own.max() < (_A_FORECASTS_SUBJECT if category == "forecast" else _A_GENERAL_SUBJECT * is_general):
                is_a_dead_end = by_method or not evidence.is_long  # a long one would have been recognised
                covered, nearly, evidence = False, True, replace(evidence, by_method=is_a_dead_end)
        likeness = {self._ids[number]: float(similarity[number]) for number in best_first(scores)[:_LIKENED]}
        return Match(self._ranked(self._meaning.diversified(scores)), evidence, covered, missing, likeness, nearly)

    def _telling(self, *, by_method: bool) -> Vectors:
        """The method fits every dead end, so there its nodes are no sign that the graph knows the subject."""
        return self._on_a_subject if by_method else np.ones_like(self._on_a_subject)

    def _by_words(self, question: str, *, by_method: bool) -> Match:
        query, general = terms(question), term_set(" ".join(subjects()))
        same_words, naming = self._words.match(query), self._words.naming(query)
        absent = {term for term in query if term not in self._words}
        evidence = Evidence(
            closeness=float((same_words * self._telling(by_method=by_method)).max()),
            other_subject=float(bool(absent & general)),
            gap=len(absent) / len(set(query)) if query else 1.0,
            by_method=by_method,
            naming=float(naming.max()),
            words=len(query),
            nodes=len(self._ids),
        )
        scores = ((_SAME_WORDS * same_words + _NAMING * naming) / (_SAME_WORDS + _NAMING)).astype(np.float32)
        topical = [word for word in question_words(question) if general.intersection(terms(word))]
        covered = same_words.max() > 0 and evidence.covers(_BY_WORDS)
        return Match(self._ranked(scores), evidence, bool(covered), self._missing(question, topical), {})

    def _ranked(self, scores: Vectors) -> dict[str, float]:
        order = best_first(scores)
        return dict(zip((self._ids[number] for number in order), scores[order].clip(0, 1).tolist(), strict=True))

    def _missing(self, question: str, central: Sequence[str]) -> list[str]:
        """The central words, each with the absent ones that adjoin it. In another language, every word is absent."""
        if not central or not is_english(question):
            return []
        absent = [word for word in question_words(question) if not any(term in self._words for term in terms(word))]
        found = (run for run in phrases_of(question, absent) if any(word.lower() in central for word in run))
        return list(dict.fromkeys(map(" ".join, found)))[:_MAX_CONCEPTS]
