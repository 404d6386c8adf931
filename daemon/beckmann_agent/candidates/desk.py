"""The graph author's desk: from unanswered questions to a reviewed patch."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from beckmann_agent.candidates.deciding import closing, review
from beckmann_agent.candidates.deciding.publishing import QueueFolder
from beckmann_agent.candidates.deciding.queue import Entry, entries
from beckmann_agent.candidates.drafting import describing
from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding import collecting, intake
from beckmann_agent.candidates.keeping import forgetting
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.sharing import export, importing
from beckmann_agent.candidates.sharing.bundle import bundle_text, read_bundle
from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.finding.retrieval import Retrieval, Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.store import Memory
from beckmann_agent.models.protocol import Embedder, EmbedderSource, LanguageModel
from beckmann_agent.models.vectors import forget_vectors
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.scope import Copy, Scope, holding
from beckmann_agent.settings import Settings
from beckmann_agent.storage.stamps import stamp


class CandidateDesk:
    def __init__(
        self,
        settings: Settings,
        *,
        memory: Memory,
        graphs: GraphSource,
        retriever: Retriever,
        embedder: EmbedderSource,
        model: LanguageModel,
        outbox: Outbox,
        english: Callable[[], Embedder | None] = lambda: None,
    ) -> None:
        self._store = Store(settings, memory, embedder, english)
        self._folder = QueueFolder(outbox.root)
        self._graphs = graphs
        self._retriever = retriever
        self._model = model
        self._outbox = outbox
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
        if self._model.name == "none" or not self._drafting.acquire(blocking=False):
            return
        try:
            graph, revision = self._graphs.peek(), self._revision()
            if (
                graph
                and revision != self._described
                and not describing.describe_pending(self._store, self._model, graph)
            ):
                self._described = revision
        finally:
            self._drafting.release()
        self.refresh(now)

    def refresh(self, now: datetime) -> None:
        """Take ticks and others' records, close what the graph now covers, and bring the queue's files up to date."""
        graph = self._graphs.peek()
        corrections = stamp(self._store.corrections_file), graph and graph.content_hash
        if (corrections, self._revision(), self._folder.stamps()) == self._published:
            return
        if graph and graph.nodes:
            coverage = self._coverage(graph)
            if corrections != self._collected:
                collecting.collect(self._store, coverage, now)
                self._collected = corrections
            closing.close_covered(self._store, coverage, self._outbox)
        revision = self._publish(graph)
        self._published = corrections, revision, self._folder.stamps()

    def entries(self, now: datetime, *, persona: str | None = None) -> list[Entry]:
        """The whole queue, ranked. A persona's questions are listed only for that persona."""
        self._catch_up(now)
        return entries(self._store.cases(), persona)

    def accept(self, ids: Sequence[str], now: datetime, edits: review.Edits | None = None) -> list[Entry]:
        graph = self._catch_up(now)
        accepted = review.accept(self._store, ids, edits or review.Edits(), self._coverage(graph) if graph else None)
        return [entry for entry in self.entries(now) if entry.id in accepted]

    def reject(self, ids: Sequence[str], now: datetime, reason: str = "") -> list[Entry]:
        self._catch_up(now)
        rejected = review.reject(self._store, ids, reason)
        return [entry for entry in self.entries(now) if entry.id in rejected]

    def export(self, now: datetime, *, starter: bool | None = None, with_questions: bool = False) -> export.Export:
        graph = self._graphs.load()
        self.refresh(now)
        return export.prepare(self._store.cases(), graph, starter=starter, with_questions=with_questions)

    def bundle(self, exported: Sequence[Entry]) -> str:
        """An export's entries as the file to send to the graph's author."""
        with self._store.locked() as ledger:
            return bundle_text(ledger.own_sender(), [(entry, ledger.candidates[entry.id]) for entry in exported])

    def import_bundles(self, paths: Sequence[Path], now: datetime) -> list[importing.Imported]:
        """If one file is unusable, none is imported."""
        bundles = [read_bundle(path) for path in paths]
        coverage = self._coverage(self._graphs.load())
        self.refresh(now)
        merged = [each for bundle in bundles for each in importing.merge(self._store, coverage, bundle, now)]
        self.refresh(now)
        return merged

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        with self._store.locked() as ledger:
            return holding(needle, (ledger.file_of(each).path for each in scope.reach))

    def forget(self, scope: Scope, needle: Needle) -> None:
        """Remove the questions and drafts that hold the text."""
        if forgetting.forget(self._store, scope, needle):
            forget_vectors(self._store.database)
            (self._folder.path / "index.html").unlink(missing_ok=True)  # without a graph, it would stay as it is
            self._publish(self._graphs.peek())

    def close(self) -> None:
        self._store.database.close()

    def _catch_up(self, now: datetime) -> Graph | None:
        """For commands, which may wait for a remote graph, and can review without any."""
        with suppress(BeckmannError):
            self._graphs.load()
        self.refresh(now)
        return self._graphs.peek()

    def _coverage(self, graph: Graph) -> Coverage:
        return Coverage(graph, self._retriever, self._store.style(graph))

    def _revision(self) -> object:
        with self._store.locked() as ledger:
            return ledger.revision

    def _publish(self, graph: Graph | None) -> object:
        """Returns the ledger's revision that the files now show."""
        with self._store.locked() as ledger:
            seen = self._folder.stamps()[0]
            review.take_ticks(self._store, self._folder.ticks())
            written = self._folder.write(entries(ledger.cases()), graph, seen)
            return ledger.revision if written else None
