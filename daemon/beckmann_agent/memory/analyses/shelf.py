"""A scope's analyses, found again by the meaning of their questions."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from beckmann_agent.language.surface import surface_key
from beckmann_agent.memory.analyses.stored import StoredAnalysis, read_analysis
from beckmann_agent.models.protocol import EmbedderSource
from beckmann_agent.models.vectors import RememberingEmbedder, forget_vectors, vector_file
from beckmann_agent.scope import Scope
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.stamps import Stamp, stamp

NEAREST = 6
NEAR_FROM = 0.5


@dataclass(frozen=True)
class Match:
    file: Path
    stored: StoredAnalysis
    similarity: float


@dataclass(frozen=True)
class _Card:
    file: Path
    question_id: str
    question: str
    surface: str
    project: str


class Shelf:
    def __init__(self, state_dir: Path, embedder: EmbedderSource) -> None:
        self._embedder = embedder
        self._vectors = vector_file(state_dir / "analysis-vectors.db")
        self._card = cache(_read_card)
        for earlier in state_dir.glob("analyses.db*"):  # the first release's vectors, which `forget` would miss
            earlier.unlink(missing_ok=True)

    def nearest(self, scope: Scope, question_id: str, text: str, project: str | None) -> list[Match]:
        """The closest live analyses: the question's own, surface variants, then by cosine; newest first."""
        every = filter(None, (self._card(path, stamp(path)) for path in markdown_files(scope.analyses, deep=False)))
        cards = [card for card in every if card.project == (project or "").casefold()]
        if not cards:
            return []
        embedder, surface = self._embedder(), surface_key(text)
        known = RememberingEmbedder(embedder, self._vectors) if embedder.semantic else embedder
        cosines = known.embed([card.question for card in cards]) @ embedder.embed([text])[0]
        ranks = [
            (card.question_id == question_id, card.surface == surface, cosine, card.file)
            for card, cosine in zip(cards, cosines.tolist(), strict=True)
        ]
        matches: list[Match] = []
        for own, alike, cosine, file in sorted(ranks, reverse=True):
            if len(matches) == NEAREST or not (own or alike or cosine >= NEAR_FROM):
                break
            if (stored := read_analysis(file)) and not stored.status.withdrawn:
                matches.append(Match(file, stored, cosine))
        return matches

    def forget(self) -> None:
        self._card.cache_clear()
        forget_vectors(self._vectors)

    def close(self) -> None:
        self._vectors.close()


def _read_card(path: Path, _version: Stamp | None) -> _Card | None:
    if (stored := read_analysis(path)) is None:
        return None
    project = (stored.project or "").casefold()
    return _Card(path, stored.question_id, stored.question, surface_key(stored.question), project)
