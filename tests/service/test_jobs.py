"""The heartbeat and the flush run from stored times, whatever the clock does."""

from datetime import timedelta

from beckmann_agent.service.state import JobTimes
from beckmann_agent.settings import load_settings
from tests.support.daemon import ROUTINE, wait_for


def reviews(desk):
    return sorted(path.stem for path in desk.outbox.glob("heartbeat/*.md"))


def test_a_restart_keeps_the_interval_and_downtime_is_caught_up_once(desk):
    for days in (0, 6, 30, 1):
        desk.clock.advance(days=days)
        desk.run_once()
    assert reviews(desk) == ["2026-12-19", "2027-01-24"]


def test_a_suspend_over_a_due_heartbeat_runs_it_on_waking(desk):
    desk.start_thread()
    wait_for(lambda: JobTimes(load_settings()).last("heartbeat"))
    desk.clock.advance(days=8)
    wait_for(lambda: reviews(desk) == ["2026-12-19", "2026-12-27"], "the second review")


def test_a_clock_set_back_does_not_stop_the_jobs(desk):
    desk.run_once()
    for days in (-365, 7):
        desk.clock.advance(days=days)
        desk.run_once()
    assert reviews(desk) == ["2025-12-26", "2026-12-19"]


def test_exchanges_reach_the_daily_note_on_the_hour(desk):
    desk.start_thread()
    times = JobTimes(load_settings())
    started = wait_for(lambda: times.last("flush"))
    desk.drop("q.txt", ROUTINE)
    desk.wait("q.answer.md")
    desk.clock.advance(hours=1)
    wait_for(lambda: times.last("flush") == started + timedelta(hours=1))
    assert (desk.workspace / "memory/2026-12-19.md").read_text().count(ROUTINE) == 1
