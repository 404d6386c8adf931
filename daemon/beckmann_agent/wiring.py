"""The one place where the parts are built from the settings. Each is imported and built on first use."""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from loguru import logger

from beckmann_agent.clock import Clock, system_clock
from beckmann_agent.faults import Faults
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.working import Working
from beckmann_agent.scope import Scope, Store
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import make_dirs

if TYPE_CHECKING:
    from beckmann_agent.candidates.desk import CandidateDesk
    from beckmann_agent.graph.finding.retrieval import Retriever
    from beckmann_agent.graph.loading.source import GraphSource
    from beckmann_agent.graph.model import Graph
    from beckmann_agent.hosts.hooks import Hooks
    from beckmann_agent.memory.analyses.shelf import Shelf
    from beckmann_agent.memory.markdown.entries import Entry
    from beckmann_agent.memory.store import Memories, Memory
    from beckmann_agent.memory.tiers.policy import Policy
    from beckmann_agent.models.hub import Models
    from beckmann_agent.models.protocol import LanguageModel
    from beckmann_agent.personas.roster import Personas
    from beckmann_agent.pipeline.client_written import ClientWritten
    from beckmann_agent.pipeline.delivery.claims import Claims
    from beckmann_agent.pipeline.delivery.courier import Courier
    from beckmann_agent.pipeline.heartbeat import WeeklyReview
    from beckmann_agent.pipeline.question import Question
    from beckmann_agent.pipeline.retries import RetryQueue
    from beckmann_agent.pipeline.run import Run
    from beckmann_agent.pipeline.steps import Pipeline
    from beckmann_agent.pipeline.triage.classify import Triage
    from beckmann_agent.pipeline.triage.examples import Kind
    from beckmann_agent.proactive.partner import Proactive
    from beckmann_agent.screening.screen import Screen
    from beckmann_agent.search.index import SearchIndex
    from beckmann_agent.search.records import Hit
    from beckmann_agent.sources.census import Census
    from beckmann_agent.sources.library import Library


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T")
C = TypeVar("C", bound=_Closable)

logger.disable("beckmann_agent")  # loguru's default sink prints variables, keys included; our own commands enable it


class _part(Generic[T]):
    """Built once, whichever thread asks."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build = build

    def __get__(self, parts: "Parts", _: type) -> T:
        with parts._building:
            if self._build.__name__ not in vars(parts):
                vars(parts)[self._build.__name__] = self._build(parts)
            part: T = vars(parts)[self._build.__name__]
            return part


class Parts:
    def __init__(self, settings: Settings, clock: Clock = system_clock, *, daemon: bool = False) -> None:
        self.settings = settings
        self.now = clock
        self.main = Scope.of(settings, self._stores)
        self.outbox = Outbox(settings.outbox_dir)
        self.faults = Faults(settings, clock)
        self.working = Working(settings.state_dir)
        self._daemon = daemon
        self._building = threading.RLock()
        self._to_close = ExitStack()

    def close(self) -> None:
        self._to_close.close()

    def scope(self, persona: str | None) -> Scope:
        return self.main if persona is None else self.personas.scope(persona)

    def make_folders(self) -> list[Path]:
        """Create the folders and starter files that are missing. A question can be answered without them."""
        created = []
        with self.faults.tolerated("prepare the memory folder"):
            created += self.memory.ensure_layout(self.now())
        with self.faults.tolerated("prepare the workspace"):
            created += self.proactive.ensure_workspace(self.now())
        return created

    def triage(self, question: str) -> "Triage":
        from beckmann_agent.pipeline.triage.classify import triage

        return triage(question, self.models.embedder(), self.settings.cache_dir, self.models.graph_embedder)

    def same_question(self, first: str, second: str) -> bool:
        from beckmann_agent.meaning.questions import Reviewers, same_question

        reviewers = Reviewers(self.models.verifier, self.models.graph_embedder)
        return same_question(first, second, self.models.embedder(), reviewers)

    def search(
        self, query: str, limit: int, persona: str | None, *, rerank: bool, project: str | None, history: bool
    ) -> "list[Hit]":
        from beckmann_agent.pipeline.question import clean_text
        from beckmann_agent.search.recency import COMPARED, current_first

        scope, query = self.scope(persona), clean_text(query)
        with self.faults.tolerated("withdraw the analyses that are marked as wrong"):
            for each in scope.visible:
                if each.analyses.is_dir():
                    from beckmann_agent.memory.analyses.insights import follow_statuses

                    follow_statuses(self.memories.of(each).tiers, self.now())
        wanted = limit if limit < 1 else max(limit, COMPARED)
        hits = self.index.search(query, scope, limit=wanted, rerank=rerank, project=project, history=history)
        return current_first(query, hits, self.now().date(), self._differ)[:limit]

    def survey(self, unembedded: int = 0) -> "Census":
        """Count the notes as the index has them, and keep the result for `status` and home.md."""
        from beckmann_agent.home.trouble import Indexed
        from beckmann_agent.sources.census import take_census

        census = take_census(self.library, self.index)
        summary = census.summary() + f"; {unembedded:,} still to embed" * bool(unembedded)
        has_any = census.folders or census.read
        with self.faults.tolerated("keep the count of the notes"):
            unread, busy = [[each.file, each.reason] for each in census.unread], bool(census.waiting or unembedded)
            Indexed(self.settings.state_dir).save(summary if has_any else "", unread, busy=bool(busy and has_any))
        return census

    def census(self) -> "Census":
        """Without a daemon to do so, it reads what has changed first."""
        from beckmann_agent.sources.census import take_census

        if self.index.is_helped():
            return take_census(self.library, self.index)
        self.index.read()
        return self.survey()

    def show_home(self) -> None:
        from beckmann_agent.home.page import Home

        with self.faults.tolerated("write home.md"):
            Home(self.settings, self.outbox, self.memory, self.screen.flagged, self.now).refresh()

    def language_at_hand(self) -> "LanguageModel | None":
        """For work that can do without, and so never waits for a download."""
        from beckmann_agent.models.profile import local_models

        missing = any(stored.kind == "language" and not stored.ready() for stored in local_models(self.settings))
        return None if missing or self.settings.model.backend == "none" else self.models.language

    def begin(self, question: "Question") -> "Run":
        from beckmann_agent.pipeline.insights.follow_ups import FollowUps
        from beckmann_agent.pipeline.run import Run

        scope = self.scope(question.persona)
        turns = self.proactive.threads.turns(scope, question.thread) if question.thread else []
        if turns and turns[-1].project and question.project is None:
            question = replace(question, project=turns[-1].project)
        readers = self.pipeline.lessons.lesson_in, FollowUps(self.models.embedder, self.settings.cache_dir, self.faults)
        return Run(question, scope, self.triage, self.same_question, *readers, self.now, turns)

    @_part
    def models(self) -> "Models":
        from beckmann_agent.models.hub import Models

        return self._closing(Models(self.settings, daemon=self._daemon, notice=self.outbox.notice))

    @_part
    def library(self) -> "Library":
        from beckmann_agent.sources.library import Library

        return Library(self.settings, self.main)

    @_part
    def index(self) -> "SearchIndex":
        from beckmann_agent.memory.passages import Splitter
        from beckmann_agent.memory.tiers.uses import Uses
        from beckmann_agent.proactive.workspace.daily import RECORD
        from beckmann_agent.search.index import SearchIndex
        from beckmann_agent.sources.reading import Reader

        models, sources = self.models, self.library.sources
        uses = Uses(self.settings.state_dir)
        self._closing(uses.database)
        split = Reader(Splitter(self.main, uses, RECORD.match, self.now))
        index = SearchIndex(self.settings, models.embedder, models.reranker, sources, split, self._daemon, self.now)
        return self._closing(index)

    @_part
    def screen(self) -> "Screen":
        from beckmann_agent.screening.screen import Screen

        return Screen(self.settings)

    @_part
    def memories(self) -> "Memories":
        from beckmann_agent.meaning.changes import Judge
        from beckmann_agent.memory.rivals import Rivals
        from beckmann_agent.memory.store import Memories

        flagged = self.screen.flagged
        judge = Judge(lambda: self.models.embedder(), lambda: self.models.verifier(), self.language_at_hand, flagged)
        rivals = Rivals(self._statements_near, judge)
        return self._closing(Memories(self.settings, self.outbox, flagged, self._policy, self._outranked, rivals))

    @property
    def memory(self) -> "Memory":
        return self.memories.of(self.main)

    @_part
    def personas(self) -> "Personas":
        from beckmann_agent.personas.roster import Personas

        return Personas(self.main, self.memories, self.faults)

    @_part
    def shelf(self) -> "Shelf":
        from beckmann_agent.memory.analyses.shelf import Shelf

        return self._closing(Shelf(self.settings.state_dir, self.models.embedder))

    @_part
    def graphs(self) -> "GraphSource":
        from beckmann_agent.graph.loading.source import GraphSource

        return GraphSource(self.settings)

    @_part
    def retriever(self) -> "Retriever":
        from beckmann_agent.graph.finding.retrieval import Retriever

        return Retriever(self.models.embedder, self.settings.cache_dir, self.models.graph_embedder)

    @_part
    def _quick_retriever(self) -> "Callable[[Graph], Retriever]":
        """Offers never wait for the graph's encoder, and match words while the daemon is embedding a new graph."""
        from beckmann_agent.graph.finding.retrieval import Retriever
        from beckmann_agent.models.lexical import LexicalEmbedder

        lexical, cache = LexicalEmbedder(), self.settings.cache_dir
        light, by_words = Retriever(self.models.embedder, cache), Retriever(lambda: lexical, cache)

        def quickest(graph: "Graph") -> Retriever:
            if self.models.graph_embedder_loaded() and self.retriever.ready(graph):
                return self.retriever
            return by_words if self._daemon and not light.ready(graph) else light

        return quickest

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

        return Proactive(
            self.settings,
            self.main,
            memories=self.memories,
            differ=self._differ,
            index=self.index,
            documents=self.library.documents,
            screen=self.screen,
            model=self.models.language,
            embedder=self.models.embedder,
            outbox=self.outbox,
            faults=self.faults,
        )

    def _kinds(self, question: str) -> "dict[Kind, float]":
        from beckmann_agent.pipeline.triage.form import kinds_of

        return kinds_of(question, self.models.embedder(), self.settings.cache_dir)

    def _outranked(self, scope: Scope, path: Path, entry: "Entry") -> bool:
        from beckmann_agent.proactive.workspace.outranking import is_outranked

        return is_outranked(entry, path, scope, self.index, self._differ)

    def _statements_near(self, scope: Scope, text: str) -> "list[Hit]":
        from beckmann_agent.proactive.workspace.evidence import statements_near

        with self.faults.tolerated("search the notes for what a correction corrects"):
            return statements_near(self.index, scope, text)
        return []

    def _differ(self, earlier: str, later: str) -> bool:
        from beckmann_agent.meaning.changes import differ
        from beckmann_agent.memory.markdown.entries import statement

        return differ(statement(earlier), statement(later), self.models.embedder(), self.models.verifier())

    @_part
    def claims(self) -> "Claims":
        from beckmann_agent.pipeline.delivery.claims import Claims

        claims = Claims(self.settings.state_dir)
        self._closing(claims.database)
        return claims

    @_part
    def retries(self) -> "RetryQueue":
        from beckmann_agent.pipeline.retries import RetryQueue

        return RetryQueue(self.settings.inbox_dir)

    @_part
    def pipeline(self) -> "Pipeline":
        from beckmann_agent.pipeline import deep, lessons, offer, steps
        from beckmann_agent.pipeline.insights import filing, reuse
        from beckmann_agent.pipeline.notes import briefing, free_text, recall, standard, unindexed

        memories, models, graphs, faults = self.memories, self.models, self.graphs, self.faults
        flagged = self.screen.flagged
        background = briefing.Briefing(memories, self.proactive, faults)
        filed = filing.Filing(memories, self.shelf, faults)
        reused = reuse.Reuse(filed, memories, graphs, flagged, faults)
        elsewhere = unindexed.Unindexed(memories, self.proactive, models.embedder, flagged, faults)
        notes = recall.Recall(self.index, memories, elsewhere, models.embedder, flagged, faults, models.profile.slow)
        left_out = self.settings.state_dir / "hot-left-out"
        writer = free_text.FreeText(models.language, background, left_out, models.profile.slow)
        return steps.Pipeline(
            lessons.Lessons(memories, self.personas, self.proactive, models.embedder, models.graph_embedder),
            reused,
            offer.Offers(reused, graphs, self._quick_retriever, models, flagged, faults),
            deep.Deep(
                graphs,
                self.retriever,
                self.candidates,
                models,
                background,
                notes,
                flagged,
                memories,
                self.retries,
                faults,
            ),
            filed,
            standard.Standard(notes, writer, models.language, self._kinds, self._differ),
        )

    @_part
    def client_written(self) -> "ClientWritten":
        from beckmann_agent.pipeline.client_written import ClientWritten

        return ClientWritten(self.pipeline.deep, self.pipeline.filing)

    @_part
    def courier(self) -> "Courier":
        from beckmann_agent.pipeline.delivery.courier import Courier

        steps = self.begin, self.pipeline.answer, self.pipeline.lessons.take_back
        return Courier(self.settings, self.outbox, self.claims, *steps, self.proactive, self.faults, self.working)

    @_part
    def weekly_review(self) -> "WeeklyReview":
        from beckmann_agent.pipeline.heartbeat import WeeklyReview

        reviewed = self.memory, self.personas, self.proactive, self.candidates, self.graphs
        return WeeklyReview(*reviewed, self.outbox.root, self.faults)

    @_part
    def hooks(self) -> "Hooks":
        from beckmann_agent.hosts import capture, conversations, hearing, hooks, recall, relevance
        from beckmann_agent.proactive.context.projects import Projects

        def show() -> None:
            make_dirs(self.outbox.root)
            self.show_home()

        settings, models, flagged = self.settings, self.models, self.screen.flagged
        known, projects = conversations.Conversations(settings.state_dir), Projects(self.main)
        self._closing(known.database)
        bearing = relevance.Relevance(models.embedder, models.graph_embedder)
        recalled = recall.Recall(self.memory, self.index, bearing, self._differ, flagged, known, settings.recall_budget)
        listeners = lambda: self._listeners().embedder(), lambda: self._listeners().graph_embedder()
        heard = hearing.Hearing(*listeners, flagged)
        captured = capture.Capture(projects, self.memory, heard, known, show)
        return hooks.Hooks(projects, recalled, captured, known, self.faults, self.now)

    def _listeners(self) -> "Models":
        """Whose encoders tell what is worth capturing."""
        return self.models

    def _policy(self, scope: Scope) -> "Policy":
        from beckmann_agent.memory.tiers.policy import Policy

        limit, decay_all = self.settings.hot_limit, self.settings.decay == "all"
        if not scope.persona:
            return Policy(scope, limit, decay_all=decay_all)
        from beckmann_agent.personas.policy import PersonaPolicy

        return PersonaPolicy(scope, limit, decay_all=decay_all, embedder=lambda: self.models.embedder())

    def _stores(self) -> list[Store]:
        """All that keeps a user's words. The journal is first, or it would restore them as lost; the index is last."""
        from beckmann_agent.memory.forgetting import Cache, Disposable, Notes, Snapshots, Untouched
        from beckmann_agent.proactive import healing
        from beckmann_agent.proactive.forgetting import excerpts
        from beckmann_agent.sources.left import OnlyRead

        state = self.settings.state_dir
        return [
            self.memories,
            self.candidates,
            self.proactive,
            self.personas,
            Snapshots(state, excerpts),
            Notes(self.settings, excerpts),
            Disposable(
                [
                    self.faults.file,
                    state / healing.RECORD,
                    *state.glob("*.corrupt"),
                    *self.working.folder.glob("*.json"),
                ]
            ),
            Cache(self.show_home),
            Untouched([self.settings.inbox_dir, self.settings.outbox_dir]),
            OnlyRead(self.library, self.index),
            *map(Cache, (self.models.forget, self.shelf.forget, self.claims.database.scrub, self.index.purge)),
        ]

    def _closing(self, part: C) -> C:
        self._to_close.callback(part.close)
        return part


class HookParts(Parts):
    """For a hook with no daemon: it searches by words, leaves long reading undone, and downloads nothing."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self._wanted = settings
        super().__init__(_with_only(settings, ()), clock, daemon=True)

    def _listeners(self) -> "Models":
        return self._downloaded

    @_part
    def _downloaded(self) -> "Models":
        from beckmann_agent.models.hub import Models
        from beckmann_agent.models.profile import local_models

        ready = [stored.kind for stored in local_models(self._wanted) if stored.ready()]
        return self._closing(Models(_with_only(self._wanted, ready), daemon=True))


def _with_only(settings: Settings, encoders: Collection[str]) -> Settings:
    others = (name for name in ("embedder", "graph_embedder", "reranker", "verifier") if name not in encoders)
    no_model = {"model": settings.model.model_copy(update={"backend": "none"})}
    return settings.model_copy(update=dict.fromkeys(others, "none") | no_model)
