"""One search, from the files on disk to ranked hits."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.dates import Period
from beckmann_agent.language.words import all_terms
from beckmann_agent.models.protocol import EmbedderSource, RerankerSource
from beckmann_agent.scope import Scope
from beckmann_agent.search import reranking
from beckmann_agent.search.corpus import Corpus
from beckmann_agent.search.hits import hits_at
from beckmann_agent.search.layout import Flags, Scores
from beckmann_agent.search.ranking import Query, Ranking, is_relevant, rank, read_query, without_speakers
from beckmann_agent.search.records import Hit, Source, View
from beckmann_agent.search.texts import Texts, revision
from beckmann_agent.search.vectors import VectorStore
from beckmann_agent.storage.database import Database

_EMBEDDED_IN_PASSING = 32
_NOMINEES = 100
_ATTEMPTS = 20  # another process may store an older reading of a file over ours, and then again


@dataclass
class Engine:
    database: Database
    texts: Texts
    embedder: EmbedderSource
    sources: Callable[[], Iterable[Source]]
    background: bool

    def __post_init__(self) -> None:
        self._vectors = VectorStore(self.database, background=self.background)
        self._updating = threading.Lock()
        self._loaded: tuple[int, list[Source]] | None = None
        self._corpora: dict[Scope | None, Corpus] = {}
        self._pruned: Corpus | None = None
        self.stopping = threading.Event()

    def refresh(self) -> None:
        corpus = self._corpus(None)
        embedder = self.embedder()
        if embedder.semantic:
            try:
                self._vectors.fill(corpus, embedder, self.stopping.is_set)
            except BeckmannError as error:
                logger.warning("New entries are searched by their words only, for now: {}", error)
        if corpus is not self._pruned and not self.stopping.is_set() and self._vectors.crowded(len(corpus)):
            self._vectors.prune()
            self._pruned = corpus

    def purge(self) -> None:
        self._corpus(None)
        self._vectors.prune()
        self.texts.purge()
        self.database.scrub()

    def check(self) -> None:
        if self.database.check():
            self.database.execute("INSERT INTO passages (passages) VALUES ('integrity-check')")

    def search(self, text: str, today: date, limit: int, view: View, reranker: RerankerSource | None) -> list[Hit]:
        query = read_query(text, today)
        hits = self._steadily(view, partial(self._ranked, query, max(limit, reranking.DEPTH)))
        if reranker and query.english and (model := reranker()):
            fixed = {place for place, hit in enumerate(hits) if set(query.identifiers) & set(all_terms(hit.text))}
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
        return hits

    def _ranked(self, query: Query, limit: int, corpus: Corpus, allowed: Flags) -> list[Hit]:
        counts = {term: corpus.counts(term) for term in query.terms}
        similarity = self._similarity(without_speakers(query.text, counts), corpus)
        ranking = rank(query, corpus.rows, counts, similarity, max(limit, _NOMINEES), allowed)
        best: dict[int, int] = {}
        for position in ranking.scores:
            best.setdefault(int(corpus.entries[position]), position)
        found = hits_at(corpus, list(best.values())[:limit], matched=True)
        return [_judged(hit, position, ranking, similarity) for position, hit in found.items()]

    def _corpus(self, scope: Scope | None) -> Corpus:
        """Bring the stored text up to date, and give the part of it that this scope sees, or all."""
        with self._updating:
            sources = self.texts.update(self.sources, self.stopping.is_set)
            now = (revision(self.database), sources)
            if now != self._loaded:
                self._loaded, self._corpora = now, {}
            if scope not in self._corpora:
                seen = [each.persona for each in scope.visible] if scope else None
                visible = [source for source in sources if seen is None or source.persona in seen]
                self._corpora[scope] = Corpus(self.database, visible)
            return self._corpora[scope]

    def _similarity(self, query: str, corpus: Corpus) -> Scores | None:
        """Each passage's cosine with the query, NaN where it has no vector yet; None without a semantic embedder."""
        embedder = self.embedder()
        if not embedder.semantic:
            return None
        try:
            self._vectors.fill(
                corpus, embedder, self.stopping.is_set, _EMBEDDED_IN_PASSING if self.background else None
            )
            matrix, rows = self._vectors.of(corpus, embedder.name)
            if not (rows >= 0).any():
                return None
            # Not `@`: BLAS threads would go on spinning, on the cores that the reranker needs next.
            cosines = np.einsum("ij,j->i", matrix, embedder.embed([query])[0])
        except BeckmannError as error:
            logger.warning("Searching by words only: {}", error)
            return None
        return np.where(rows >= 0, cosines[rows], np.nan).astype(np.float32)


def _judged(hit: Hit, position: int, ranking: Ranking, similarity: Scores | None) -> Hit:
    cosine = None if similarity is None or np.isnan(similarity[position]) else float(similarity[position])
    relevant = bool(ranking.exact[position]) or is_relevant(float(ranking.coverage[position]), cosine)
    return replace(hit, score=ranking.scores[position], similarity=cosine or 0.0, relevant=relevant)
