import time
from contextlib import suppress
from datetime import timedelta

import pytest

from beckmann_agent.service.state import JobTimes
from beckmann_agent.service.timetable import Timetable


class AtOnce:
    def poke(self, what, chore):
        with suppress(OSError):
            chore()


@pytest.fixture
def table(settings, clock):
    return Timetable(JobTimes(settings), clock, AtOnce())


def tick(table, clock, *minutes):
    for step in minutes:
        clock.advance(minutes=step)
        table.run_pending()


def test_a_failing_job_rests_and_starves_no_other(table, clock):
    runs = []

    def fail():
        runs.append("flush")
        raise OSError

    table.add("flush", fail)
    table.add("check-in", lambda: runs.append("check-in"))
    tick(table, clock, 0, 0, 9, 1, 0)
    assert sorted(runs) == ["check-in", "flush", "flush"]


def test_a_job_runs_as_soon_as_it_is_ready(table, clock):
    runs, ready = [], iter([False, True])
    table.add("flush", lambda: runs.append(clock()), ready=lambda: next(ready))
    tick(table, clock, 0, 0, 0)
    assert runs == [clock()]


def test_a_run_by_a_command_counts(table, settings, clock):
    runs, start = [], clock()
    table.add("flush", lambda: runs.append(clock() - start))
    tick(table, clock, 0, 30)
    JobTimes(settings).record("flush", clock())
    tick(table, clock, 30, 30)
    assert runs == [timedelta(), timedelta(minutes=90)]


@pytest.mark.parametrize("zone", ["AAA+3", "AAA-3"])
def test_a_change_of_local_time_moves_no_job(table, clock, zone):
    runs, start = [], clock()
    table.add("flush", lambda: runs.append(clock() - start))
    tick(table, clock, 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        tick(table, clock, 0, 59, 1)
    time.tzset()
    assert runs == [timedelta(), timedelta(hours=1)]
