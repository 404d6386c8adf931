"""The daemon's work that no question asks for: the cap, the index, ticks, the candidate queue, home.md and the jobs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import InitVar, dataclass

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.model import release_name
from beckmann_agent.proactive.healing import Repair
from beckmann_agent.service.pools import Pool
from beckmann_agent.service.state import JobTimes
from beckmann_agent.service.timetable import Timetable
from beckmann_agent.wiring import Parts

WHOLE_MEMORY_EVERY = 6  # rescans: looking at every note is most of an idle daemon's cost, and a search looks anyway
EMBEDDED_FOR = 5.0  # seconds at a time, so that an edit is read while a first index is still being embedded


@dataclass
class Chores:
    parts: InitVar[Parts]
    model_pool: Pool
    once: bool
    on_idle: Callable[[], None]
    errors: Callable[[], list[str]]
    repairs: Sequence[Repair]

    def __post_init__(self, parts: Parts) -> None:
        self._settings, self._now, self._faults = parts.settings, parts.now, parts.faults
        self._memory, self._index, self._models = parts.memory, parts.index, parts.models
        self._graphs, self._retriever, self._candidates = parts.graphs, parts.retriever, parts.candidates
        self._proactive, self._review = parts.proactive, parts.weekly_review
        self._survey, self.show = parts.survey, parts.show_home
        # Apart, because the cap and the queue must not wait for a first indexing or for a job's model call.
        self.pools = [Pool(name, 1, self.on_idle) for name in ("keeper", "indexer", "desk", "jobs", "auditor")]
        self._keeper, self._indexer, self._desk, self._jobs, self._auditor = self.pools
        self.ran_jobs = False
        self._rescans = self._unembedded = 0
        self._desk_stale = self._home_stale = self._was_busy = self._indexing = False
        self._over_cap = False
        self._last_save: tuple[float | None, float] = (None, 0.0)
        self._timetable = Timetable(JobTimes(self._settings), self._now, self._jobs)
        self._timetable.add("flush", lambda: self._proactive.flush(self._now()))
        self._timetable.add("heartbeat", self._heartbeat, ready=self._may_review)
        self._timetable.add("check-in", self._check_in)

    def memory_changed(self) -> None:
        self._keeper.poke("keep the memory folder", self._keep)
        self.notes_changed()
        self._desk_stale = True

    def notes_changed(self) -> None:
        self._indexer.poke("update the search index", self._update_index)

    def home_changed(self) -> None:
        self._home_stale = True

    def outbox_changed(self) -> None:
        self._keeper.poke("read the ticks", self._apply_ticks)
        self._desk_stale = self._home_stale = True

    def gaps_recorded(self) -> None:
        self._desk_stale = True
        self.model_pool.poke("draft the candidates", lambda: self._candidates.draft_pending(self._now()))

    def rescan(self) -> None:
        self._indexer.poke("prepare the graph", self._prepare_graph)
        if self._rescans % WHOLE_MEMORY_EVERY == 0:
            self.memory_changed()
        else:
            self._keeper.poke("check the cap", self._check_cap)
        self._rescans += 1
        self.outbox_changed()
        self._keeper.poke("release idle models", self._models.release_idle)
        if self._settings.transcripts:
            self._jobs.poke("follow the transcripts", lambda: self._proactive.transcripts.follow(self._now()))

    def load_graph(self) -> None:
        """At start. A failure is left for a question to meet and to log."""

        def load() -> None:
            try:
                graph = self._graphs.load()
            except BeckmannError as error:
                logger.warning("{}", error)
            else:
                logger.info("Graph: {}, {} nodes", release_name(graph.name, graph.version), len(graph.nodes))

        self._indexer.poke("load the graph", load)

    def tick(self, *, jobs: bool, busy: bool = False) -> None:
        if self._indexing:
            self._desk.poke("count the notes", self._count_notes)
        if self._home_stale or busy or self._was_busy:
            self._home_stale, self._was_busy = False, busy
            self._desk.poke("write home.md", self.show)
        if self._over_cap and self._is_quiet():
            self._over_cap = False
            self._keeper.poke("keep the memory folder", self._keep)
        if self._desk_stale:  # once a tick, so that a burst of gaps does not rewrite the queue for each
            self._desk_stale = False
            self._desk.poke("refresh the candidate queue", lambda: self._candidates.refresh(self._now()))
        if jobs:
            self.ran_jobs = True
            self._timetable.run_pending()

    def _update_index(self) -> None:
        self._indexing = True
        try:
            self._unembedded = self._index.refresh(EMBEDDED_FOR)
        finally:
            self._indexing = False
        self._count_notes()
        if self._unembedded:
            self.notes_changed()
        else:
            self._auditor.poke("look for flags", self._look_for_flags)

    def _count_notes(self) -> None:
        self._survey(self._unembedded)
        self._home_stale = True

    def _look_for_flags(self) -> None:
        self._proactive.auditor.flags()
        self._home_stale = True

    def _check_cap(self) -> None:
        if self._memory.over_cap():
            self._keep()

    def _keep(self) -> None:
        memory, now = self._memory, self._now()
        memory.reconcile(now)
        if not memory.over_cap():
            return
        if not self._is_quiet():
            self._over_cap = True
            return
        for action in memory.tidy(now).actions[:20]:
            logger.info("{}", action)

    def _is_quiet(self) -> bool:
        """Also timed from when we first saw the save, because its own time may lie in the future."""
        saved, quiet = self._memory.last_outside_save(), self._settings.memory_quiet
        if saved != self._last_save[0]:
            self._last_save = (saved, time.monotonic())
        return saved is None or time.time() - saved >= quiet or time.monotonic() - self._last_save[1] >= quiet

    def _may_review(self) -> bool:
        """A single run cannot wait for quiet, so it holds back only where the review would tidy."""
        memory = self._memory
        return self._is_quiet() or (not memory.over_cap() and (self.once or not memory.hot_entries()))

    def _apply_ticks(self) -> None:
        with self._faults.tolerated("read the ticks"):
            self._memory.apply_ticks(self._now())
        self._proactive.suggestions.apply_ticks(self._now().date())

    def _prepare_graph(self) -> None:
        graph = self._graphs.peek()
        if graph is not None and not self._retriever.ready(graph):
            self._retriever.prepare(graph)

    def _heartbeat(self) -> None:
        logger.info("Weekly review: {}", self._review(self._now()).file)

    def _check_in(self) -> None:
        self._proactive.check_in(self._now(), errors=self.errors(), repairs=self.repairs)
        self.gaps_recorded()  # drafts that the model was down for
