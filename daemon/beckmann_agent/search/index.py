"""The search index over the notes: always current, and made again if it is lost."""

import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from beckmann_agent.clock import Clock, system_clock
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.models.protocol import EmbedderSource, RerankerSource
from beckmann_agent.scope import Scope
from beckmann_agent.search.records import Hit, Passage, Source, Stored, View
from beckmann_agent.search.schema import MIGRATIONS
from beckmann_agent.search.sightings import Sightings
from beckmann_agent.settings import Settings
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.locks import is_locked
from beckmann_agent.storage.records import DAMAGE

if TYPE_CHECKING:
    from beckmann_agent.language.dates import Period
    from beckmann_agent.search.engine import Engine

Outcome = TypeVar("Outcome")


@dataclass(eq=False)
class SearchIndex:
    """Shared by threads and processes.

    In the daemon (`background`) or beside it, a search leaves long reading and embedding to the daemon's `refresh`, and
    finds what is there so far.
    """

    settings: Settings
    embedder: EmbedderSource
    reranker: RerankerSource
    sources: Callable[[], Iterable[Source]]
    split: Callable[[Source], list[Passage]]
    background: bool = False
    now: Clock = system_clock

    def __post_init__(self) -> None:
        self._database = Database(self.settings.state_dir / "search.db", MIGRATIONS)
        self._sightings = Sightings(self.settings.state_dir)
        self._starting = threading.Lock()
        self._engine: Engine | None = None

    def search(
        self,
        query: str,
        scope: Scope,
        *,
        limit: int = 10,
        rerank: bool = False,
        today: date | None = None,
        project: str | None = None,
        history: bool = False,
    ) -> list[Hit]:
        """The best passages in the files that the scope sees, as they are now.

        `rerank` finds more and orders better, at many times the cost. "Yesterday" is counted from `today`, or from the
        clock. `project` leaves out other projects' passages, and `history` lets in those that a correction retired.
        """
        if limit < 0:
            raise UsageError(f"The limit {limit} is negative.", "Give the most hits that you want, such as 10.")
        if not limit or not query.strip():
            return []
        reranker, day = self.reranker if rerank else None, today or self.now().date()
        return self._run(lambda engine: engine.search(query, day, limit, View(scope, project, history), reranker))

    def around(self, hit: Hit, scope: Scope, n: int = 1) -> list[Hit]:
        """Up to `n` entries on either side under the same heading, in reading order and without the hit itself."""
        return self._run(lambda engine: engine.around(hit, n, View(scope, hit.project)))

    def during(self, period: "Period", scope: Scope, *, project: str | None = None, history: bool = False) -> list[Hit]:
        """All that is dated on those days, oldest first. When an entry was first seen does not count."""
        return self._run(lambda engine: engine.during(period, View(scope, project, history)))

    def refresh(self, seconds: float | None = None) -> int:
        """Read and embed what has changed, which is cheap when nothing has. Returns what `seconds` left unembedded."""
        return self._run(lambda engine: engine.refresh(seconds))

    def read(self) -> None:
        """As `refresh`, without embedding."""
        self._run(lambda engine: engine.read())

    def files(self) -> dict[Path, Stored]:
        from beckmann_agent.search.texts import stored_files

        return self._run(lambda engine: stored_files(engine.database))

    def entries(self, path: Path) -> list[tuple[int, str]]:
        """A file's passages as they were last read, each after its line."""
        from beckmann_agent.search.texts import stored_entries

        return self._run(lambda engine: stored_entries(engine.database, path))

    def put_off(self) -> int:
        """How many new or changed files the last search left to the daemon."""
        return self._started().texts.put_off

    def is_helped(self) -> bool:
        return self.background or is_locked(self.settings.inbox_dir)

    def purge(self) -> None:
        """Leave no trace on disk of text that has left the files."""
        self._run(lambda engine: engine.purge())

    def check(self) -> bool:
        """Read the whole index. Returns False if it was damaged; the next use then builds it again."""
        generation = self._database.generation
        self._run(lambda engine: engine.check())
        return generation == self._database.generation

    def close(self) -> None:
        """Also ends an embedding pass in another thread, after its current batch."""
        with self._starting:
            if self._engine is not None:
                self._engine.stopping.set()
            self._engine = None
        self._database.close()
        self._sightings.database.close()

    def _run(self, work: Callable[["Engine"], Outcome]) -> Outcome:
        generations = self._generations()
        try:
            try:
                return work(self._started())
            except sqlite3.DatabaseError:
                if generations == self._generations():
                    raise
            except DAMAGE:  # a bug, unless it has read garbage
                with suppress(sqlite3.DatabaseError):
                    self._started().check()
                if generations == self._generations():
                    raise
            return work(self._started())  # the file was corrupt, and has been replaced
        except sqlite3.DatabaseError as error:
            raise BeckmannError(str(error)) from error

    def _generations(self) -> tuple[int, int]:
        return self._database.generation, self._sightings.database.generation

    def _started(self) -> "Engine":
        from beckmann_agent.search.engine import Engine  # loads numpy
        from beckmann_agent.search.texts import Texts

        with self._starting:
            if self._engine is None:
                texts = partial(Texts, self._database, self._sightings, self.split, self.now)
                self._engine = Engine(
                    self._database, texts, self.embedder, self.sources, self.background, self.is_helped
                )
            return self._engine
