"""What the desk's parts share: the ledger, its index, and the copy of each candidate in corrections.md."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import reduce
from itertools import count
from pathlib import Path

from loguru import logger

from beckmann_agent.candidates.drafting.style import Style
from beckmann_agent.candidates.finding.likeness import embed_ahead
from beckmann_agent.candidates.finding.matching import MAX_PHRASINGS, Matcher, draft_key
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.ledger import Ledger
from beckmann_agent.candidates.model import Candidate, Case, Draft, Sighting
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Graph
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.protocol import Embedder, EmbedderSource
from beckmann_agent.models.vectors import RememberingEmbedder, vector_file
from beckmann_agent.settings import Settings
from beckmann_agent.storage.shared.file import edit_text


class Store:
    def __init__(
        self, settings: Settings, memory: Memory, embedder: EmbedderSource, english: Callable[[], Embedder | None]
    ) -> None:
        self.memory = memory
        self.ledger = Ledger(memory.scope)
        self.matcher = Matcher(self.ledger, self._remembered_english)
        self.database = vector_file(settings.state_dir / "candidates.db")
        self._embedder = embedder
        self._english = english
        self._style: tuple[str, Style] | None = None

    @property
    def corrections_file(self) -> Path:
        return self.memory.corrections.path

    @contextmanager
    def locked(self) -> Iterator[Ledger]:
        with self.memory.scope.lock:
            self.ledger.sync()
            yield self.ledger

    def cases(self) -> list[Case]:
        with self.locked() as ledger:
            return ledger.cases()

    def embedder(self, *texts: str, starter: bool = False) -> Embedder:
        """With these texts and the ledger's embedded ahead, so that nobody waits on the lock for a model."""
        embedder = RememberingEmbedder(self._embedder(), self.database)
        if embedder.semantic and texts:
            with self.locked():
                waiting = self.matcher.unembedded(embedder)
            embedder.embed([*texts, *waiting])
            with self.locked():
                near = self.matcher.near(texts, starter, embedder)
                known = [text for candidate in near for text in self.matcher.texts(candidate.id)]
            if known:
                embed_ahead([*texts, *known], embedder, self._remembered_english())
        return embedder

    def _remembered_english(self) -> Embedder | None:
        english = self._english()
        return english and RememberingEmbedder(english, self.database)

    def style(self, graph: Graph) -> Style:
        known = self._style
        if known is None or known[0] != graph.content_hash:
            known = self._style = graph.content_hash, Style.of(graph)
        return known[1]

    def new_id(self, now: datetime) -> str:
        """Free in the ledger too: other agents trim corrections.md, and imports are not logged there."""
        day, _, first = self.memory.corrections.next_id(now).rpartition("-")
        ids = (f"{day}-{number:03d}-EXT" for number in count(int(first)))
        return next(each for each in ids if each not in self.ledger.candidates)

    def add(self, candidate: Candidate, sighting: Sighting, now: datetime) -> None:
        """Keep a new candidate of our own, and log it for other agents."""
        self.ledger.write(candidate.but(logged_as=(records.logged_name(candidate),)), sighting)
        self.memory.corrections.append(records.render(candidate), now)

    def join(self, likest: Candidate, other: Candidate) -> Candidate:
        """A phrasing that fits two candidates shows them to be one. A decision is never passed on that way."""
        if any(each.status != "open" or each.cause != "uncovered" for each in (likest, other)):
            return likest
        kept, merged = sorted((likest, other), key=lambda each: (each.private, each.id))
        if len(self.ledger.sightings_of(merged.id)) >= MAX_PHRASINGS:  # established in its own right
            return likest
        self.ledger.write(*(each.but(candidate=kept.id) for each in self.ledger.sightings_of(merged.id)))
        self.update([merged.but(merged_into=kept.id)])
        return kept

    def find(self, draft: Draft, texts: Sequence[str], starter: bool, embedder: Embedder) -> Candidate | None:
        """The candidate for a draft that was made elsewhere. The last of the texts is its key words."""
        namesake = self.matcher.by_key(draft_key(draft), starter, embedder)
        alike = self.matcher.by_meaning(texts, starter, embedder, key_words=len(texts) == 1)
        alike = [namesake, *(each for each in alike if each.id != namesake.id)] if namesake else alike
        return self.join(alike[0], alike[1]) if len(alike) > 1 else next(iter(alike), None)

    def update(self, candidates: Sequence[Candidate]) -> None:
        changed = [_with_logged_name(each) for each in candidates]
        self.ledger.write(*changed)
        if not (logged := [each for each in changed if each.logged_as]) or not self.corrections_file.exists():
            return
        try:
            edit_text(self.corrections_file, lambda text: reduce(records.updated, logged, text))
        except (BeckmannError, OSError) as error:  # the ledger has the decision; the record is a courtesy
            logger.warning("Could not update a candidate's record in corrections.md: {}", error)


def _with_logged_name(candidate: Candidate) -> Candidate:
    name = records.logged_name(candidate)
    if not candidate.logged_as or name in candidate.logged_as:
        return candidate
    return candidate.but(logged_as=(*candidate.logged_as, name))
