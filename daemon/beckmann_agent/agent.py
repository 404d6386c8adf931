"""The Python API, and the one place where the parts are wired together from settings."""

import re
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Generic, Protocol, Self, TypeVar

from loguru import logger

from beckmann_agent.clock import Clock, system_clock
from beckmann_agent.errors import UsageError
from beckmann_agent.models.protocol import OnText
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.question import Question, clean_text, consent_from, flag, new_id
from beckmann_agent.settings import Settings, load_settings

if TYPE_CHECKING:
    from datetime import datetime

    from beckmann_agent.candidates.desk import CandidateDesk
    from beckmann_agent.graph.finding.retrieval import Retriever
    from beckmann_agent.graph.loading.source import GraphSource
    from beckmann_agent.graph.model import Graph
    from beckmann_agent.memory.store import Memory, Remembered
    from beckmann_agent.models.hub import Models
    from beckmann_agent.personas.roster import Personas
    from beckmann_agent.pipeline.delivery.courier import Courier, Work
    from beckmann_agent.pipeline.delivery.ledger import Ledger
    from beckmann_agent.pipeline.heartbeat import Heartbeat
    from beckmann_agent.pipeline.rooms import Rooms
    from beckmann_agent.pipeline.triage.classify import Triage
    from beckmann_agent.proactive.partner import Proactive
    from beckmann_agent.screening.screen import Screen
    from beckmann_agent.search.index import SearchIndex
    from beckmann_agent.search.records import Hit


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
C = TypeVar("C", bound=_Closable)

logger.disable("beckmann_agent")  # loguru's default sink prints variables, keys included; our own commands enable it


class _part(Generic[T]):
    """A part that is imported and built on first use, once, whichever thread asks."""

    def __init__(self, build: Callable[["Agent"], T]) -> None:
        self._build = build

    def __get__(self, agent: "Agent", _: type) -> T:
        if agent is None:
            return self
        with agent._wiring:
            if self._build.__name__ not in vars(agent):
                vars(agent)[self._build.__name__] = self._build(agent)
            part: T = vars(agent)[self._build.__name__]
            return part


class Agent:
    """Use `with Agent.open() as agent:`. The methods are the API; the parts below them may change."""

    def __init__(self, settings: Settings, clock: Clock = system_clock, *, daemon: bool = False) -> None:
        self.settings = settings
        self.outbox = Outbox(settings.outbox_dir)
        self._clock = clock
        self._daemon = daemon
        self._wiring = threading.RLock()
        self._to_close = ExitStack()
        self._prepared = False

    @classmethod
    def open(cls, settings: Settings | None = None, *, clock: Clock = system_clock) -> Self:
        """Without `settings`, reads them as the command does."""
        return cls(settings or load_settings(), clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._to_close.close()

    def now(self) -> "datetime":
        return self._clock()

    def ask(
        self,
        question: str,
        *,
        escalate: bool | str | None = None,
        fresh: bool = False,
        project: str | None = None,
        persona: str | None = None,
        thread: str | None = None,
        on_text: OnText | None = None,
    ) -> Result:
        """Answer, or offer the graph. The result is also written to the outbox, under `Result.name`."""
        consent, fresh = consent_from(escalate), flag(fresh or False, "fresh")
        asked = Question(new_id(), clean_text(question), consent, fresh, project, persona, thread)
        return self.submit(asked, on_text=on_text)

    def reply(self, name: str, text: str, *, on_text: OnText | None = None) -> Result:
        """Say yes, no or maybe later to an offer; or go deep, redo, wrong or a follow-up to an answer."""
        from beckmann_agent.pipeline.delivery.jobs import for_reply
        from beckmann_agent.pipeline.steps import finish

        job = for_reply(self.outbox.document(name), clean_text(text), new_id(), self.outbox)
        self.prepare()
        result = (job and finish(self.courier.deliver(job, on_text=on_text))) or self.outbox.load(name)
        self._after_asking(result)
        return result

    def triage(self, question: str) -> "Triage":
        from beckmann_agent.pipeline.triage.classify import triage

        return triage(clean_text(question), self.models.embedder(), self.settings.cache_dir, self.models.graph_embedder)

    def same_question(self, first: str, second: str) -> bool:
        """Whether an analysis of the first may answer the second."""
        from beckmann_agent.meaning.questions import Reviewers, same_question

        reviewers = Reviewers(self.models.verifier, self.models.graph_embedder)
        return same_question(clean_text(first), clean_text(second), self.models.embedder(), reviewers)

    def search(self, query: str, limit: int = 10, persona: str | None = None, *, rerank: bool = False) -> "list[Hit]":
        if persona is not None:
            self.personas.require(persona)
        return self.index.search(clean_text(query), limit=limit, persona=persona, rerank=rerank)

    def remember(self, text: str, persona: str | None = None, *, project: str | None = None) -> "Remembered":
        """A repeat counts as a use, not as a second entry."""
        if not clean_text(text):
            raise UsageError("There is nothing to remember.", "Give the text of the note.")
        if persona is not None:
            return self.personas.remember(persona, clean_text(text), self.now())
        self.memory.ensure_layout(self.now())
        return self.memory.remember(clean_text(text), now=self.now(), project=project)

    def heartbeat(self, *, dry_run: bool = False) -> "Heartbeat":
        """Run the weekly review now."""
        from beckmann_agent.pipeline.heartbeat import review

        if not dry_run:
            self.prepare()
        return review(self.rooms, dry_run=dry_run)

    # The rest serves the daemon, the commands and the MCP server.

    def submit(self, question: Question, *, on_text: OnText | None = None, work: "Work | None" = None) -> Result:
        from beckmann_agent.pipeline import steps
        from beckmann_agent.pipeline.delivery.jobs import for_question

        self.prepare()
        name = "-".join(re.findall(r"[^\W_]+", question.text[:200].lower())[:6])[:40].strip("-") or "question"
        job = for_question(
            question, f"{name}-{question.id[-4:]}" if self.outbox.has(name, "answer") else name, self.outbox
        )
        result = steps.finish(self.courier.deliver(job, on_text=on_text, work=work or steps.answer))
        assert result is not None  # only a job that was done before has none
        self._after_asking(result)
        return result

    def cleaners(self, persona: str | None = None) -> list[Callable[[str], object]]:
        """For `memory forget`: each removes a text from a store that is not Markdown."""
        return [
            lambda text: self.candidates.forget(text, persona=persona),
            lambda text: self.proactive.forget(text, None if persona is None else [persona]),
            lambda text: self.personas.forget(text, persona),
            lambda _: self.rooms.shelf.forget(),
            lambda _: self.ledger.database.execute("PRAGMA wal_checkpoint(TRUNCATE)"),  # old rows name results
        ]

    def prepare(self) -> None:
        """Create the folders and starter files that are missing, once."""
        from beckmann_agent.pipeline.rooms import side_effect

        if not self._prepared:
            with side_effect("prepare the memory folder"):
                self.memory.ensure_layout(self.now())
            with side_effect("prepare the workspace"):
                self.proactive.ensure_workspace(self.now())
            self._prepared = True

    def draft_candidates(self) -> None:
        """Have the model describe the newest gaps, and publish the queue."""
        self.candidates.draft_pending(self.now())
        self.candidates.refresh(self.now())

    def _after_asking(self, result: Result) -> None:
        """What the daemon would do next, in case none is running."""
        from beckmann_agent.pipeline.rooms import side_effect

        if result.route == "graph" or result.reason == "no-coverage":
            with side_effect("draft the extension candidates"):
                self.candidates.refresh(self.now())
                if self.settings.model.backend != "embedded":  # too slow to keep a caller waiting
                    self.draft_candidates()

    def _closing(self, part: C) -> C:
        self._to_close.callback(part.close)
        return part

    @_part
    def models(self) -> "Models":
        from beckmann_agent.models.hub import Models

        return self._closing(Models(self.settings, daemon=self._daemon))

    @_part
    def index(self) -> "SearchIndex":
        from beckmann_agent.memory.passages import memory_sources, passages
        from beckmann_agent.search.index import SearchIndex

        models, settings = self.models, self.settings
        index = SearchIndex(
            settings,
            models.embedder,
            models.reranker,
            lambda: memory_sources(settings),
            passages,
            background=self._daemon,
        )
        return self._closing(index)

    @_part
    def screen(self) -> "Screen":
        from beckmann_agent.screening.screen import Screen

        return Screen(self.settings)

    @_part
    def memory(self) -> "Memory":
        from beckmann_agent.memory.store import Memory

        memory = Memory(self.settings, index=self.index, outbox=self.outbox, flagged=self.screen.flagged)
        return self._closing(memory)

    @_part
    def graphs(self) -> "GraphSource":
        from beckmann_agent.graph.loading.source import GraphSource

        return GraphSource(self.settings)

    @_part
    def retriever(self) -> "Retriever":
        from beckmann_agent.graph.finding.retrieval import Retriever

        return Retriever(self.models.embedder, self.settings.cache_dir, self.models.graph_embedder)

    @_part
    def _light_retriever(self) -> "Retriever":
        from beckmann_agent.graph.finding.retrieval import Retriever

        return Retriever(self.models.embedder, self.settings.cache_dir)

    @_part
    def _word_retriever(self) -> "Retriever":
        from beckmann_agent.graph.finding.retrieval import Retriever
        from beckmann_agent.models.lexical import LexicalEmbedder

        embedder = LexicalEmbedder()
        return Retriever(lambda: embedder, self.settings.cache_dir)

    def _quick_retriever(self, graph: "Graph") -> "Retriever":
        """Offers never wait for the graph's encoder, and match words while the daemon is embedding a new graph."""
        if self.models.graph_embedder_loaded() and self.retriever.ready(graph):
            return self.retriever
        light = self._light_retriever
        return self._word_retriever if self._daemon and not light.ready(graph) else light

    @_part
    def candidates(self) -> "CandidateDesk":
        from beckmann_agent.candidates.desk import CandidateDesk

        desk = CandidateDesk(
            self.settings,
            memory=self.memory,
            graphs=self.graphs,
            retriever=self.retriever,
            embedder=self.models.embedder,
            model=self.models.language,
            outbox=self.outbox,
            english=self.models.graph_embedder,
        )
        return self._closing(desk)

    @_part
    def proactive(self) -> "Proactive":
        from beckmann_agent.proactive.partner import Proactive

        proactive = Proactive(
            self.settings,
            memory=self.memory,
            index=self.index,
            screen=self.screen,
            model=self.models.language,
            embedder=self.models.embedder,
            outbox=self.outbox,
        )
        return self._closing(proactive)

    @_part
    def personas(self) -> "Personas":
        from beckmann_agent.personas.roster import Personas

        return Personas(self.settings, memory=self.memory, embedder=self.models.embedder, flagged=self.screen.flagged)

    @_part
    def ledger(self) -> "Ledger":
        from beckmann_agent.pipeline.delivery.ledger import Ledger

        ledger = Ledger(self.settings.state_dir)
        self._closing(ledger.database)
        return ledger

    @_part
    def rooms(self) -> "Rooms":
        from beckmann_agent.memory.analyses.shelf import Shelf
        from beckmann_agent.pipeline.retries import RetryQueue
        from beckmann_agent.pipeline.rooms import Rooms

        return Rooms(
            settings=self.settings,
            now=self.now,
            outbox=self.outbox,
            models=self.models,
            index=self.index,
            screen=self.screen,
            memory=self.memory,
            graphs=self.graphs,
            retriever=self.retriever,
            quick_retriever=self._quick_retriever,
            candidates=self.candidates,
            proactive=self.proactive,
            personas=self.personas,
            shelf=self._closing(Shelf(self.settings)),
            retries=RetryQueue(self.settings.inbox_dir),
        )

    @_part
    def courier(self) -> "Courier":
        from beckmann_agent.pipeline.delivery.courier import Courier

        return Courier(self.rooms, self.ledger)
