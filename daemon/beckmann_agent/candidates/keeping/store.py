"""What the desk's parts share: the book, its index, and the copy of each candidate in corrections.md."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import reduce
from itertools import count

from loguru import logger

from beckmann_agent.candidates.drafting.style import Style
from beckmann_agent.candidates.finding.gaps import described
from beckmann_agent.candidates.finding.matching import MAX_PHRASINGS, Matcher, draft_key
from beckmann_agent.candidates.finding.phrases import topic_words
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.book import CandidateBook
from beckmann_agent.candidates.model import Candidate, Draft, Sighting
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.words import is_english
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.protocol import Embedder, EmbedderSource
from beckmann_agent.models.vectors import RememberingEmbedder, vector_file
from beckmann_agent.settings import Settings
from beckmann_agent.storage.shared.file import edit_text


class Store:
    def __init__(
        self, settings: Settings, memory: Memory, embedder: EmbedderSource, english: Callable[[], Embedder | None]
    ) -> None:
        self.corrections = memory.corrections
        self.book = CandidateBook(memory.scope)
        self.matcher = Matcher(self.book, self._remembered_english)
        self.database = vector_file(settings.state_dir / "candidates.db")
        self._embedder = embedder
        self._english = english
        self._style: Style | None = None

    def embedder(self, *texts: str, starter: bool = False) -> Embedder:
        """With these texts and the book's embedded ahead, so that nobody waits on the lock for a model."""
        embedder = RememberingEmbedder(self._embedder(), self.database)
        if not embedder.semantic or not texts:
            return embedder
        with self.book.locked():
            waiting = self.matcher.unembedded(embedder)
        embedder.embed([*texts, *waiting])
        with self.book.locked():
            near = self.matcher.near(texts, starter, embedder)
            known = [text for each in near for text in self.matcher.texts[each.id]]
        if known:
            compared = [*texts, *known]
            embedder.embed([*compared, *(word for text in compared for word in topic_words(text))])
            if (english := self._remembered_english()) and (in_english := list(filter(is_english, compared))):
                english.embed(in_english)
        return embedder

    def _remembered_english(self) -> Embedder | None:
        english = self._english()
        return english and RememberingEmbedder(english, self.database)

    def style(self, graph: Graph) -> Style:
        style = self._style
        if style is None or style.graph.content_hash != graph.content_hash:
            style = self._style = Style(graph)
        return style

    def new_id(self, now: datetime) -> str:
        """Free in the book too: other agents trim corrections.md, and imports are not logged there."""
        day, _, first = self.corrections.next_id(now).rpartition("-")
        ids = (f"{day}-{number:03d}-EXT" for number in count(int(first)))
        return next(each for each in ids if each not in self.book.candidates)

    def add_sent(self, candidate: Candidate, sighting: Sighting, offered: Draft) -> None:
        """Keep what someone else met. A known candidate that is still to be described takes their description."""
        if candidate.id not in self.book.candidates:
            self.book.write(candidate, sighting)
            return
        self.book.write(sighting)
        if candidate.wants_description and offered.described_by != "nobody":
            own = described(candidate.draft, offered.description, offered.described_by)
            self.update([candidate.but(draft=offered if candidate.private else own, private=False)])

    def join(self, alike: Sequence[Candidate]) -> Candidate | None:
        """The likest. A phrasing that fits two shows them to be one, but a decision is never passed on that way."""
        if len(alike) < 2 or any(each.status != "open" or each.cause != "uncovered" for each in alike[:2]):
            return next(iter(alike), None)
        kept, merged = sorted(alike[:2], key=lambda each: (each.private, each.id))
        if len(self.book.sightings_of(merged.id)) >= MAX_PHRASINGS:  # established in its own right
            return alike[0]
        self.merge(kept, [merged])
        return kept

    def merge(self, kept: Candidate, others: Sequence[Candidate]) -> None:
        self.update([kept])
        self.book.write(*(each.but(candidate=kept.id) for other in others for each in self.book.sightings_of(other.id)))
        # Undecided, so that an accepted one's name is free again.
        self.update([other.but(merged_into=kept.id, decision="open") for other in others])

    def find(self, draft: Draft, texts: Sequence[str], starter: bool, embedder: Embedder) -> Candidate | None:
        """The candidate for a draft that was made elsewhere. The last of the texts is its key words."""
        namesake = self.matcher.by_key(draft_key(draft), starter, embedder)
        alike = self.matcher.by_meaning(texts, starter, embedder, key_words=len(texts) == 1)
        return self.join([namesake, *(each for each in alike if each.id != namesake.id)] if namesake else alike)

    def update(self, candidates: Sequence[Candidate]) -> None:
        changed = [records.logged(each) if each.logged_as else each for each in candidates]
        self.book.write(*changed)
        if not (logged := [each for each in changed if each.logged_as]) or not self.corrections.path.exists():
            return
        try:
            edit_text(self.corrections.path, lambda text: reduce(records.updated, logged, text))
        except (BeckmannError, OSError) as error:  # the book has the decision; the record is a courtesy
            logger.warning("Could not update a candidate's record in corrections.md: {}", error)
