"""Finds the candidate that a gap belongs to, without comparing it with each one in turn."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from beckmann_agent.candidates.drafting.style import name_key, spoken
from beckmann_agent.candidates.finding.gaps import written_part
from beckmann_agent.candidates.finding.likeness import fit
from beckmann_agent.candidates.keeping.book import CandidateBook
from beckmann_agent.candidates.model import Candidate, Draft, Sighting
from beckmann_agent.graph.model import spelling_key
from beckmann_agent.language.words import key
from beckmann_agent.models.protocol import Embedder, Vectors

MAX_PHRASINGS = 5
_SIGHTINGS_READ = 50
_SHORTLIST = 6
_UNRELATED = 0.35  # cosine
_KEY_WORDS_FIT = -0.5  # bare key words resemble each other less than their questions do


def draft_key(draft: Draft) -> str:
    return name_key(draft.entity_id) if draft.entity_id else "\0".join(sorted(map(key, draft.relations[0].ends)))


def label(draft: Draft) -> str:
    """What stands for a gap when its questions are not known."""
    topic = written_part(draft.description) if draft.described_by == "nobody" else ""
    return topic or spoken(draft.entity_id)


def phrasings(sightings: Iterable[Sighting]) -> list[str]:
    """The first few distinct questions. A cap keeps a candidate from drifting, link by link, to another topic."""
    questions = (question for each in islice(sightings, _SIGHTINGS_READ) for question in each.questions)
    return list({key(question): question for question in questions}.values())[:MAX_PHRASINGS]


class Matcher:
    """An index of the book. Gaps in the starter graph never match those in another. Hold the memory lock."""

    def __init__(self, book: CandidateBook, english: Callable[[], Embedder | None]) -> None:
        self._english = english
        self._book = book
        self._built_for = (0, "")
        self._clear()

    def _clear(self) -> None:
        self._cursor = 0
        self._keys: dict[tuple[bool, str], str] = {}
        self.names: set[tuple[bool, str]] = set()  # this and `texts` are as of the last look-up
        self.texts: dict[str, list[str]] = {}  # what each candidate is known by
        self._rows: dict[tuple[str, str], bool] = {}  # for a candidate's id and text, whether it is the starter's
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self._embedded = 0

    def unembedded(self, embedder: Embedder) -> list[str]:
        """Texts that the next match will need, for a caller to embed without the lock."""
        self._catch_up(embedder)
        return [text for _, text in islice(self._rows, self._embedded, None)]

    def by_key(self, key: str, starter: bool, embedder: Embedder) -> Candidate | None:
        self._catch_up(embedder)
        return self._book.current(self._keys.get((starter, key), ""))

    def by_meaning(
        self, texts: Sequence[str], starter: bool, embedder: Embedder, *, key_words: bool = False
    ) -> list[Candidate]:
        """Every candidate that the texts rephrase, the likest first."""
        near = self.near(texts, starter, embedder)
        english = self._english() if near else None
        fits = {each.id: fit(texts, self.texts[each.id], embedder, english) for each in near}
        least = _KEY_WORDS_FIT if key_words and embedder.semantic else 0
        return sorted((each for each in near if fits[each.id] > least), key=lambda each: -fits[each.id])

    def near(self, texts: Sequence[str], starter: bool, embedder: Embedder) -> list[Candidate]:
        """The few that are worth comparing."""
        if waiting := self.unembedded(embedder):
            fresh = embedder.embed(waiting)
            if len(self._rows) > len(self._vectors):  # doubling, so that a burst does not copy it all each time
                self._vectors = np.resize(self._vectors, (2 * len(self._rows), fresh.shape[1]))
            self._vectors[self._embedded : len(self._rows)] = fresh
            self._embedded = len(self._rows)
        if not texts or not self._rows:
            return []
        cosines = (self._vectors[: self._embedded] @ embedder.embed(texts).T).max(axis=1)
        cosines[np.array(list(self._rows.values())) != starter] = -1
        near = (row for row in np.argsort(-cosines, kind="stable")[:_SHORTLIST] if cosines[row] > _UNRELATED)
        rows = list(self._rows)
        shortlist = {each.id: each for row in near if (each := self._book.current(rows[row][0]))}
        return [each for each in shortlist.values() if self.texts.get(each.id)]

    def _catch_up(self, embedder: Embedder) -> None:
        if self._built_for != (wanted := (self._book.epoch, embedder.name)):
            self._built_for = wanted
            self._clear()
        for candidate_id in dict.fromkeys(self._book.touched[self._cursor :]):
            if (candidate := self._book.candidates.get(candidate_id)) and candidate.kind != "new_type":
                self._index(candidate)
        self._cursor = len(self._book.touched)

    def _index(self, candidate: Candidate) -> None:
        draft, starter, sightings = candidate.draft, candidate.graph.starter, self._book.sightings_of(candidate.id)
        names = [candidate.concept, *(candidate.logged_as if draft.entity_id else ())]
        for known in (draft_key(draft), *(name_key(name) for name in names if name)):
            self._keys.setdefault((starter, known), candidate.id)
        self.names.add((starter, spelling_key(draft.entity_id)))
        # A concept's questions are mostly about something that the graph has.
        texts = phrasings(sightings) if draft.entity_id and candidate.cause != "concept" else []
        if draft.entity_id and not candidate.private and not texts:
            sent = (each.topic for each in islice(sightings, _SIGHTINGS_READ))
            texts = list(dict.fromkeys(filter(None, [candidate.concept or label(draft), *sent])))[:MAX_PHRASINGS]
        self.texts[candidate.id] = texts
        self._rows |= {(candidate.id, text): starter for text in texts}
