"""One graph, made ready for questions: words and meaning joined into one ranking, and the evidence for coverage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beckmann_agent.graph.finding.meaning_index import LikeWords, MeaningIndex, best_first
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
# One weight for each of `Evidence.measures`, fitted to three graphs by `scripts/bench retrieval --fit`.
_BY_ENGLISH = (24.49, -15.43, -9.72, 0.46, 0.96, -0.30, 0.61)
_BY_MEANING = (23.12, -15.58, -12.62, 0.95, 1.34, -0.47, 2.39)
_BY_WORDS = (9.23, -2.33, -1.20, 2.30, 2.89, -0.34, -2.57)


@dataclass(frozen=True)
class Evidence:
    """Whether a graph covers a question is a logistic score over these."""

    closeness: float  # of the best nodes: a chance match usually stands alone
    other_subject: float  # how strongly the question is about something else
    gap: float  # the most central word that the best nodes have nothing for
    dead_end: float  # 1 for a strategic question: the method nodes are its subject, whatever its setting
    naming: float  # how nearly the question is some node's id
    words: int  # a long question matches any one node less closely
    nodes: int  # a large graph has more chance matches

    def measures(self) -> tuple[float, ...]:
        """Counts are held to the range that the weights were fitted on, or a little beyond."""
        length, size = math.log(min(12, max(1, self.words))), math.log(min(1000, max(120, self.nodes)))
        return self.closeness, self.other_subject, self.gap, self.dead_end, length, size, 1.0

    def covers(self, weights: tuple[float, ...]) -> bool:
        """A node named after the question covers it, however little has been written there yet."""
        score = sum(weight * measure for weight, measure in zip(weights, self.measures(), strict=True))
        return self.words > 0 and (self.naming >= _NAMED or score > 0)


@dataclass(frozen=True)
class Match:
    scores: dict[str, float]  # of every node, best first, from 0 to 1
    evidence: Evidence
    covered: bool
    missing_concepts: list[str]


class GraphIndex:
    """Words are compared by `embedder`, and whole texts by `english` if there is one. `match` takes the same two."""

    def __init__(self, graph: Graph, file: Database, embedder: Embedder, english: Embedder | None = None) -> None:
        self.network = Network(graph)
        self._ids = list(graph.nodes)
        self._words = WordIndex(graph)
        if embedder.semantic:
            self._like_words = LikeWords(graph, RememberingEmbedder(embedder, file))
            self._meaning = MeaningIndex(graph, RememberingEmbedder(english or embedder, file))

    def match(self, question: str, category: str, embedder: Embedder, english: Embedder | None = None) -> Match:
        question = focus(question)
        dead_end = float(category == "strategic")
        if not embedder.semantic:
            return self._by_words(question, dead_end)
        query, reading = terms(question), self._like_words.read(question, embedder)
        vector = english.embed([question])[0] if english else reading.vector
        similarity, naming = self._meaning.similarity(vector), self._words.naming(query)
        scores = (
            _MEANING * similarity
            + _LIKE_WORDS * reading.word_match()
            + _SAME_WORDS * self._words.match(query)
            + _NAMING * naming
        )
        evidence = Evidence(
            closeness=float(similarity.max() + np.sort(similarity)[-5:].mean()) / 2,
            other_subject=self._meaning.other_subject(vector),
            gap=float(reading.gaps(best_first(scores)[:5]).max()),
            dead_end=dead_end,
            naming=float(naming.max()),
            words=len(query),
            nodes=len(self._ids),
        )
        gaps = zip(reading.words, reading.gaps(slice(None)), strict=True)
        missing = self._missing(question, [word for word, gap in gaps if gap >= _CONCEPT_GAP])
        covered = bool(scores.max() > 0) and evidence.covers(_BY_ENGLISH if english else _BY_MEANING)
        return Match(self._ranked(self._meaning.diversified(scores)), evidence, covered, missing)

    def _by_words(self, question: str, dead_end: float) -> Match:
        query, general = terms(question), term_set(" ".join(subjects()))
        same_words, naming = self._words.match(query), self._words.naming(query)
        absent = {term for term in query if term not in self._words}
        evidence = Evidence(
            closeness=float(same_words.max()),
            other_subject=float(bool(absent & general)),
            gap=len(absent) / len(set(query)) if query else 1.0,
            dead_end=dead_end,
            naming=float(naming.max()),
            words=len(query),
            nodes=len(self._ids),
        )
        scores = ((_SAME_WORDS * same_words + _NAMING * naming) / (_SAME_WORDS + _NAMING)).astype(np.float32)
        topical = [word for word in question_words(question) if general.intersection(terms(word))]
        covered = evidence.closeness > 0 and evidence.covers(_BY_WORDS)
        return Match(self._ranked(scores), evidence, covered, self._missing(question, topical))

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
