"""Search over Markdown files."""

from collections.abc import Callable, Iterable

from beckmann_agent.models.protocol import EmbedderSource, RerankerSource
from beckmann_agent.search.records import Hit, Passage, Source
from beckmann_agent.search.words import terms
from beckmann_agent.settings import Settings

__all__ = ["Hit", "Passage", "SearchIndex", "Source"]


class SearchIndex:
    def __init__(
        self,
        settings: Settings,
        embedder: EmbedderSource,
        reranker: RerankerSource,
        sources: Callable[[], Iterable[Source]],
        split: Callable[[Source], list[Passage]],
        *,
        background: bool = False,
    ) -> None:
        self._sources = sources
        self._split = split

    def refresh(self) -> None:
        """Nothing is stored yet: each search reads the files."""

    purge = close = refresh

    def check(self) -> bool:
        return True

    def search(self, query: str, *, limit: int = 10, persona: str | None = None, rerank: bool = True) -> list[Hit]:
        wanted = set(terms(query))
        hits = [
            Hit(
                p.text,
                str(s.path),
                p.line,
                s.tier,
                len(shared) / len(wanted),
                p.context,
                0.0,
                True,
                s.persona,
                s.project,
            )
            for s in self._sources()
            if s.persona in (None, persona)
            for p in self._split(s)
            if (shared := wanted.intersection(terms(p.text)))
        ]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]
