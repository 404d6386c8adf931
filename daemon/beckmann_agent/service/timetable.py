"""The recurring jobs. `schedule` says when each is due; the stored last-run times set it going."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import schedule

from beckmann_agent.clock import Clock
from beckmann_agent.service.pools import Pool
from beckmann_agent.service.state import JobTimes

RETRY_AFTER_FAILURE = timedelta(minutes=10)
_JUMP = timedelta(seconds=1)


class Timetable:
    def __init__(self, times: JobTimes, clock: Clock, pool: Pool) -> None:
        self._times = times
        self._clock = clock
        self._pool = pool
        self._scheduler = schedule.Scheduler()
        self._unset: set[str] = set()  # jobs whose next run must be taken from the stored time
        self._running: set[str] = set()
        self._failed: dict[str, datetime] = {}
        self._last_tick = clock()
        self._offset = timedelta()

    def add(self, name: str, job: Callable[[], object], ready: Callable[[], bool] = lambda: True) -> None:
        seconds = math.ceil(self._times.interval(name).total_seconds())
        self._scheduler.every(seconds).seconds.do(self._start, name, job, ready).tag(name)
        self._unset.add(name)

    def run_pending(self) -> None:
        now, local = self._clock(), datetime.now()  # noqa: DTZ005 - `schedule` keeps naive local times
        offset = local.replace(tzinfo=UTC) - now
        if now < self._last_tick or abs(offset - self._offset) > _JUMP:  # set back, summer time, or another zone
            self._offset = offset
            self._unset.update(str(name) for job in self._scheduler.jobs for name in job.tags)
        self._last_tick = now
        while self._unset:
            name = self._unset.pop()
            self._scheduler.get_jobs(name)[0].next_run = local + self._time_left(name, now)
        self._scheduler.run_pending()

    def _time_left(self, name: str, now: datetime) -> timedelta:
        last, interval = self._times.last(name), self._times.interval(name)
        if last is not None and last > now:  # the clock was set back: wait one interval, not until it catches up
            self._times.record(name, last := now)
        due = last + interval if last else now
        if (failed := self._failed.get(name)) and failed <= now:
            due = max(due, failed + min(RETRY_AFTER_FAILURE, interval))
        return due - now

    def _start(self, name: str, job: Callable[[], object], ready: Callable[[], bool]) -> None:
        """A command such as `beckmann heartbeat` may have run the job meanwhile."""
        if name in self._running or self._time_left(name, self._clock()) > timedelta() or not ready():
            self._unset.add(name)
        else:
            self._running.add(name)
            self._pool.poke(f"run the {name}", partial(self._run, name, job))

    def _run(self, name: str, job: Callable[[], object]) -> None:
        started = self._failed[name] = self._clock()
        try:
            job()
            self._times.record(name, started)
            del self._failed[name]
        finally:
            self._running.discard(name)
            if name in self._failed:
                self._unset.add(name)
