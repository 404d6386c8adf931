"""One search, from the files on disk to ranked hits."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.dates import Period
from beckmann_agent.language.words import all_terms
from beckmann_agent.models.protocol import EmbedderSource, RerankerSource, Vectors
from beckmann_agent.scope import Scope
from beckmann_agent.search import reranking
from beckmann_agent.search.corpus import Corpus
from beckmann_agent.search.hits import hits_at
from beckmann_agent.search.layout import Flags
from beckmann_agent.search.ranking import Query, Ranking, is_relevant, rank, read_query, without_speakers
from beckmann_agent.search.records import Hit, Source, View
from beckmann_agent.search.texts import Texts, revision
from beckmann_agent.search.vectors import Mirror, VectorStore
from beckmann_agent.storage import heap
from beckmann_agent.storage.database import Database

_EMBEDDED_IN_PASSING = 32
_NOMINEES = 100
_LARGE = 30_000  # passages; from here a search's scratch arrays are worth giving back
_ATTEMPTS = 20  # another process may store an older reading of a file over ours, and then again


@dataclass
class Engine:
    database: Database
    new_texts: Callable[[], Texts]
    embedder: EmbedderSource
    sources: Callable[[], Iterable[Source]]
    background: bool
    helped: Callable[[], bool]  # whether a daemon will do the long work

    def __post_init__(self) -> None:
        self._vectors = VectorStore(self.database, background=self.background)
        self.texts, self._updating = self.new_texts(), threading.Lock()
        self._thorough, self._reading = self.new_texts(), threading.Lock()  # apart, so that no search waits for it
        self._loaded: tuple[int, list[Source]] | None = None
        self._corpora: dict[frozenset[str | None], Corpus] = {}
        self._owners = frozenset[str | None]()
        self._pruned: Corpus | None = None
        self.stopping = threading.Event()

    def read(self) -> None:
        with self._reading:
            self._thorough.update(self.sources, self.stopping.is_set)

    def refresh(self, seconds: float | None = None) -> int:
        """Embeds for at most about that long, and returns how many passages are left."""
        self.read()
        corpus, embedder, left = self._corpus(None), self.embedder(), 0
        until = time.monotonic() + (seconds or float("inf"))
        if embedder.semantic:
            try:
                self._vectors.fill(corpus, embedder, lambda: self.stopping.is_set() or time.monotonic() > until)
                left = self._vectors.lacking(corpus, embedder) if time.monotonic() > until else 0
            except BeckmannError as error:
                logger.warning("New entries are searched by their words only, for now: {}", error)
        if corpus is not self._pruned and not self.stopping.is_set() and self._vectors.crowded(len(corpus)):
            self._vectors.prune()
            self._pruned = corpus
        return left

    def purge(self) -> None:
        self.read()
        self._vectors.prune()
        self.texts.purge()
        self.database.scrub()

    def check(self) -> None:
        if self.database.check():
            self.database.execute("INSERT INTO passages (passages) VALUES ('integrity-check')")
            self.texts.check()

    def search(self, text: str, today: date, limit: int, view: View, reranker: RerankerSource | None) -> list[Hit]:
        query = read_query(text, today)
        hits = self._steadily(view, partial(self._ranked, query, max(limit, reranking.DEPTH)))
        if reranker and query.english and (model := reranker()):
            fixed = {place for place, hit in enumerate(hits) if set(query.identifiers) & set(all_terms(hit.text))}
            fixed |= {place for place, hit in enumerate(hits) if hit.score > 1}  # a note named after the subject
            hits = reranking.reranked(query.text, hits, model, fixed)
        return hits[:limit]

    def around(self, hit: Hit, n: int, view: View) -> list[Hit]:
        def neighbours(corpus: Corpus, allowed: Flags) -> list[Hit]:
            if (at := corpus.find(hit.file, hit.line)) is None or n < 1:
                return []
            sections = corpus.rows["section"]
            starts = np.flatnonzero(allowed & (sections == sections[at]) & (corpus.rows["piece"] == 0))
            return list(
                hits_at(corpus, [*starts[starts < at][-n:].tolist(), *starts[starts > at][:n].tolist()]).values()
            )

        return self._steadily(view, neighbours)

    def during(self, period: Period, view: View) -> list[Hit]:
        def noted(corpus: Corpus, allowed: Flags) -> list[Hit]:
            rows, days = corpus.rows, corpus.rows["day"]
            within = rows["dated"] & (days >= period.first) & (days <= period.last)
            within |= (rows["about"] >= period.first) & (rows["about"] <= period.last)
            starts = np.flatnonzero(allowed & within & (rows["piece"] == 0))
            return list(hits_at(corpus, starts[np.argsort(days[starts], kind="stable")].tolist()).values())

        return self._steadily(view, noted)

    def _steadily(self, view: View, read: Callable[[Corpus, Flags], list[Hit]]) -> list[Hit]:
        for _ in range(_ATTEMPTS):
            corpus = self._corpus(view.scope)
            hits = read(corpus, corpus.allowed(view.project, history=view.history)) if len(corpus) else []
            if not corpus.outdated():  # otherwise an entry that was moved meanwhile could be missed
                break
        if len(corpus) > _LARGE:
            heap.give_back()
        return hits

    def _ranked(self, query: Query, limit: int, corpus: Corpus, allowed: Flags) -> list[Hit]:
        counts = {term: corpus.counts(term) for term in query.terms}
        mirror, vector = self._embedded(without_speakers(query.text, counts), corpus) or (None, None)
        similarity = None if mirror is None or vector is None else mirror.similarity(vector)
        titled = corpus.titled([term for term, weight in query.terms.items() if weight == 1])
        ranking = rank(query, corpus.rows, counts, similarity, max(limit, _NOMINEES), allowed, titled)
        best: dict[int, int] = {}
        for position in ranking.scores:
            best.setdefault(int(corpus.entries[position]), position)
        found = hits_at(corpus, list(best.values())[:limit], matched=True)
        cosines = (
            [np.nan] * len(found) if mirror is None or vector is None else mirror.cosines(vector, [*found]).tolist()
        )
        return [_judged(*each, ranking, cosine) for each, cosine in zip(found.items(), cosines, strict=True)]

    def _corpus(self, scope: Scope | None) -> Corpus:
        """Bring the stored text up to date, and give the part of it that this scope sees, or all."""
        with self._updating:
            sources = self.texts.update(self.sources, self.stopping.is_set, thorough=False, patient=not self.helped())
            now = (revision(self.database), sources)
            if now != self._loaded:
                self._loaded, self._corpora = now, {}
                self._owners = frozenset(source.persona for source in sources)
            seen = self._owners & {each.persona for each in scope.visible} if scope else self._owners
            if seen not in self._corpora:
                self._corpora[seen] = Corpus(self.database, [source for source in sources if source.persona in seen])
            return self._corpora[seen]

    def _embedded(self, query: str, corpus: Corpus) -> tuple[Mirror, Vectors] | None:
        """The corpus's vectors and the query's; None without a semantic embedder."""
        embedder = self.embedder()
        if not embedder.semantic:
            return None
        try:
            self._vectors.fill(corpus, embedder, self.stopping.is_set, _EMBEDDED_IN_PASSING if self.helped() else None)
            mirror = self._vectors.of(corpus, embedder.name)
            return (mirror, embedder.embed([query])[0]) if (mirror.rows >= 0).any() else None
        except BeckmannError as error:
            logger.warning("Searching by words only: {}", error)
            return None


def _judged(position: int, hit: Hit, ranking: Ranking, measured: float) -> Hit:
    cosine = None if np.isnan(measured) else measured
    relevant = bool(ranking.exact[position]) or is_relevant(float(ranking.coverage[position]), cosine)
    return replace(hit, score=ranking.scores[position], similarity=cosine or 0.0, relevant=relevant)
