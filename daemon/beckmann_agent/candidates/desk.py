"""The graph author's desk: from unanswered questions to a reviewed patch."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.candidates.deciding import closing, pictures, publishing, review
from beckmann_agent.candidates.deciding.queue import Entry, entries
from beckmann_agent.candidates.drafting import describing
from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.drafting.suggesting import Suggester
from beckmann_agent.candidates.finding import collecting, intake, suggestions
from beckmann_agent.candidates.keeping import forgetting
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.sharing import export
from beckmann_agent.candidates.sharing.bundle import Imported, bundle_text, merge, read_bundle
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.finding.retrieval import Retrieval, Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.graph.notes.vault import NotesDocument
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.protocol import Embedder, EmbedderSource, LanguageModel, VerifierSource
from beckmann_agent.models.vectors import forget_vectors
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result
from beckmann_agent.scope import Copy, Scope, holding
from beckmann_agent.settings import Settings
from beckmann_agent.storage.stamps import stamp


@dataclass(eq=False)
class CandidateDesk:
    settings: Settings
    memory: Memory
    graphs: GraphSource
    retriever: Retriever
    embedder: EmbedderSource
    model: LanguageModel
    outbox: Outbox
    english: Callable[[], Embedder | None]

    def __post_init__(self) -> None:
        self._store = Store(self.settings, self.memory, self.embedder, self.english)
        self._book = self._store.book
        self._folder = self.outbox.root / "extension-candidates"
        self._drafting = threading.Lock()
        self._collected: object = None
        self._described: object = None
        self._published: object = None

    def record_gaps(
        self,
        question_id: str,
        question: str,
        category: str,
        graph: Graph,
        retrieval: Retrieval,
        *,
        now: datetime,
        asker: str | None = None,
        scope: Scope,
    ) -> list[str]:
        """Note what a retrieval lacked, once per question id and with no model call. Returns candidates' ids."""
        asked = intake.Asked(question_id, question, category, graph, retrieval, now, asker, scope.persona)
        return intake.record(self._store, asked)

    def draft_pending(self, now: datetime) -> None:
        """Have the model describe a few of the most wanted candidates that lack a description, and publish."""
        if self.model.name == "none" or not self._drafting.acquire(blocking=False):
            return
        try:
            graph, revision = self.graphs.peek(), self._book.revision()
            due = revision != self._described
            if graph and due and not describing.describe_pending(self._store, self.model, graph):
                self._described = revision
        finally:
            self._drafting.release()
        self.refresh(now)

    def refresh(self, now: datetime) -> None:
        """Take ticks and others' records, close what the graph now covers, and bring the queue's files up to date."""
        graph = self.graphs.peek()
        corrections = stamp(self._store.corrections.path), graph and graph.content_hash
        if (corrections, self._book.revision(), publishing.stamps(self._folder)) == self._published:
            return
        if graph and graph.nodes:
            coverage = self._coverage(graph)
            if corrections != self._collected:
                collecting.collect(self._store, coverage, now)
                self._collected = corrections
            closing.close_covered(self._store, coverage, self.outbox)
        revision = publishing.publish(self._store, self._folder, graph)
        self._published = corrections, revision, publishing.stamps(self._folder)

    def entries(self, now: datetime, *, persona: str | None = None) -> list[Entry]:
        """The whole queue, ranked. A persona's questions are listed only for that persona."""
        self._catch_up(now)
        return entries(self._book.cases(), persona)

    def accept(self, ids: Sequence[str], now: datetime, edits: review.Edits | None = None) -> list[Entry]:
        graph = self._catch_up(now)
        accepted = review.accept(self._store, ids, edits or review.Edits(), graph)
        return [entry for entry in self.entries(now) if entry.id in accepted]

    def reject(self, ids: Sequence[str], now: datetime, reason: str = "") -> list[Entry]:
        self._catch_up(now)
        rejected = review.reject(self._store, ids, reason)
        return [entry for entry in self.entries(now) if entry.id in rejected]

    def merge(self, into: str, ids: Sequence[str], now: datetime) -> Entry:
        self._catch_up(now)
        kept = review.merge(self._store, into, ids)
        return next(entry for entry in self.entries(now) if entry.id == kept)

    def suggest(self, notes: GraphSource, verifier: VerifierSource, now: datetime) -> Iterator[Entry]:
        """Has the model read a graph's notes. Each proposal is in the queue by the time that it is yielded."""
        if self.model.name == "none":
            raise BeckmannError("Suggestions need a language model, and none is set.", "Set one in model.backend.")
        graph, document = notes.load(), notes.document()
        aliases = document.aliases() if isinstance(document, NotesDocument) else {}
        suggester = Suggester(graph, aliases, self._store.style(graph), self.model, verifier())
        try:
            for candidate_id in suggestions.queue(self._store, suggester, document, now):
                with self._book.locked() as book:
                    case = book.case(candidate_id)
                yield entries([case])[0]
        finally:
            self.refresh(now)

    def export(self, now: datetime, *, starter: bool | None = None, with_questions: bool = False) -> export.Export:
        graph = self.graphs.load()
        self.refresh(now)
        return export.prepare(self._book.cases(), graph, starter=starter, with_questions=with_questions)

    def picture(self, graph: Graph, result: Result) -> str:
        """The offline page of an answer, with the gaps that it met."""
        return pictures.answer_picture(graph, result, self._book.cases())

    def bundle(self, exported: Sequence[Entry]) -> str:
        """An export's gaps as the file to send to the graph's author."""
        with self._book.locked() as book:
            sent = [(entry, book.candidates[entry.id]) for entry in exported]
            return bundle_text(book.own_sender(), sent)

    def import_bundles(self, paths: Sequence[Path], now: datetime) -> list[Imported]:
        """If one file is unusable, none is imported."""
        sent = [(bundle.sender, item) for bundle in map(read_bundle, paths) for item in bundle.candidates]
        coverage = self._coverage(self.graphs.load())
        self.refresh(now)
        merged = [merge(self._store, coverage, sender, item, now) for sender, item in sent]
        self.refresh(now)
        return merged

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        with self._book.locked() as book:
            return holding(needle, (book.file_of(each).path for each in scope.reach))

    def forget(self, scope: Scope, needle: Needle) -> None:
        """Remove the questions and drafts that hold the text."""
        if forgetting.forget(self._store, scope, needle):
            forget_vectors(self._store.database)
            (self._folder / "index.html").unlink(missing_ok=True)  # without a graph, it would stay as it is
            publishing.publish(self._store, self._folder, self.graphs.peek())

    def close(self) -> None:
        self._store.database.close()

    def _catch_up(self, now: datetime) -> Graph | None:
        """For commands, which may wait for a remote graph, and can review without any."""
        with suppress(BeckmannError):
            self.graphs.load()
        self.refresh(now)
        return self.graphs.peek()

    def _coverage(self, graph: Graph) -> Coverage:
        return Coverage(graph, self.retriever, self._store.style(graph))
