"""The recurring jobs. `schedule` keeps no times and uses naive local ones, so due-ness comes from the stored times."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

import schedule

from beckmann_agent.clock import Clock
from beckmann_agent.service.pools import Pool
from beckmann_agent.service.state import JobTimes

RETRY_AFTER_FAILURE = timedelta(minutes=10)


class _StoredJob(schedule.Job):
    def __init__(self, scheduler: schedule.Scheduler, is_due: Callable[[], bool]) -> None:
        super().__init__(1, scheduler)
        self._is_due = is_due

    @property
    def should_run(self) -> bool:
        return self._is_due()


class Timetable:
    def __init__(self, times: JobTimes, clock: Clock, pool: Pool) -> None:
        self._times = times
        self._clock = clock
        self._pool = pool
        self._scheduler = schedule.Scheduler()
        self._running: set[str] = set()
        self._resting: dict[str, tuple[datetime, datetime]] = {}  # spares reading the stored time on every tick

    def add(self, name: str, job: Callable[[], object], ready: Callable[[], bool] = lambda: True) -> None:
        stored = _StoredJob(self._scheduler, lambda: self._is_due(name) and ready())
        stored.second.do(self._start, name, job)

    def run_pending(self) -> None:
        self._scheduler.run_pending()

    def _is_due(self, name: str) -> bool:
        now = self._clock()
        since, until = self._resting.get(name, (now, now))
        if name in self._running or since <= now < until:
            return False
        last = self._times.last(name)
        if last is not None and last > now:  # the clock was set back: wait one interval, not until it catches up
            self._times.record(name, last := now)
        if last is None or now >= last + self._times.interval(name):
            return True
        self._resting[name] = (last, last + self._times.interval(name))
        return False

    def _start(self, name: str, job: Callable[[], object]) -> None:
        self._running.add(name)
        self._pool.poke(f"run the {name}", partial(self._run, name, job))

    def _run(self, name: str, job: Callable[[], object]) -> None:
        started = self._clock()
        self._resting[name] = (started, started + min(RETRY_AFTER_FAILURE, self._times.interval(name)))
        try:
            job()
            self._times.record(name, started)
        finally:
            self._running.discard(name)
