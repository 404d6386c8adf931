"""Moves each request from lane to lane, and decides what a failure means."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass
from functools import partial
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.delivery.jobs import Job
from beckmann_agent.pipeline.lanes import Lane, Steps
from beckmann_agent.pipeline.retries import PostponedError
from beckmann_agent.service.pools import Pool, Priority
from beckmann_agent.wiring import Parts

LONGEST_RETRY = 30.0


class Stopping(BaseException):
    """Ends the work in hand at shutdown. Not an Exception, so that no fallback takes it for a failure."""


class LookAgainError(Exception):
    """The request cannot go on as it is; its file is read again shortly."""


@dataclass
class Task:
    source: Path
    priority: Priority = Priority.NORMAL


@dataclass
class Dispatcher:
    parts: InitVar[Parts]
    pools: Mapping[Lane, Pool]
    retry: Callable[[Path, float | None], None]
    after: Callable[[Result], None]
    stopping: bool = False

    def __post_init__(self, parts: Parts) -> None:
        self._courier, self._claims, self._personas = parts.courier, parts.claims, parts.personas
        self._now, self._settle_time = parts.now, parts.settings.settle_time
        self.failures: dict[Path, int] = {}
        self._lock = threading.Lock()
        self._busy: dict[Path, bool] = {}  # whether the file was offered again meanwhile
        self._claimed: set[str] = set()

    def start(self, source: Path, handle: Callable[[Task], Steps[None]], priority: Priority = Priority.NORMAL) -> None:
        with self._lock:
            again = self._busy[source] = source in self._busy
        if not again:
            task = Task(source, priority)
            self.pools[Lane.QUICK].submit(partial(self._advance, task, handle(task)), priority)

    @property
    def waiting(self) -> int:
        return len(self._busy)

    def is_busy(self, source: Path) -> bool:
        return source in self._busy

    def run(
        self, task: Task, job: Job, acknowledge: Callable[[], object] = lambda: None, changed: Callable[[], bool] = bool
    ) -> Steps[None]:
        """Deliver a job. Raises a BeckmannError if it is to be set aside."""
        persona = job.question.persona
        claim = self._claims.get(job.key)
        if claim and not claim.done and claim.hopeless:
            raise BeckmannError(
                f"Work on this question crashed {claim.crashes} times, so it was set aside.",
                "The daemon's log has the error. Reword or shorten the question, and drop it in again.",
            )
        in_crisis = persona is not None and self._personas.in_crisis(persona, self._now())
        suspect = claim is not None and claim.crashes + claim.kills > 0
        task.priority = Priority.SUSPECT if suspect else Priority.CRISIS if in_crisis else Priority.NORMAL
        keys = {job.key, *([f"offer {job.offer}"] if job.offer else [])}
        with self._lock:
            if keys & self._claimed:  # a tick and a reply at once: the second sees what the first made of it
                raise LookAgainError
            self._claimed |= keys
        try:
            steps = self._courier.deliver(job, check_stop=self._check_stopping, acknowledge=acknowledge)
            result = yield from self._watched(job.key, steps, changed)
        finally:
            with self._lock:
                self._claimed -= keys
        if result:
            self.after(result)

    def _watched(self, key: str, steps: Steps[Result | None], changed: Callable[[], bool]) -> Steps[Result | None]:
        """Keeps the ledger told, so that a crash is blamed on the question that was running."""
        try:
            while True:
                self._claims.set_working(key, True)
                try:
                    lane = next(steps)
                finally:
                    self._claims.set_working(key, False)
                yield lane
                if changed():  # the rest of the text arrived while it waited
                    raise LookAgainError
        except StopIteration as done:
            result: Result | None = done.value
            return result
        except (BeckmannError, LookAgainError, PostponedError, OSError, sqlite3.OperationalError):
            raise  # not the question's fault, or already explained
        except Exception:
            self._claims.count_crash(key)
            raise
        finally:
            steps.close()

    def _advance(self, task: Task, steps: Steps[None]) -> None:
        delay: float | None = None
        try:
            lane = next(steps)
        except (StopIteration, Stopping):
            self.failures.pop(task.source, None)
        except LookAgainError:
            delay = max(self._settle_time, 0.2)
        except Exception as error:
            count = self.failures[task.source] = self.failures.get(task.source, 0) + 1
            delay = min(0.25 * 2 ** min(count, 10), LONGEST_RETRY)
            name = task.source.name
            logger.opt(exception=error).error("Could not finish {}; it will be tried again: {}", name, error)
        else:
            self.pools[lane].submit(partial(self._advance, task, steps), task.priority)
            return
        with self._lock:
            again = self._busy.pop(task.source)
        if again or delay is not None:
            self.retry(task.source, delay)

    def _check_stopping(self) -> None:
        if self.stopping:
            raise Stopping
