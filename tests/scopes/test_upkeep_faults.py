import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.faults import EXPECTED
from beckmann_agent.service.status import collect
from tests.memory.folders import bullets, write


def block(folder):
    """A file where a folder must be made."""
    if folder.exists():
        folder.rename(folder.with_name("aside"))
    write(folder, "")


def last_error(settings):
    return (collect(settings)["last_error"] or {}).get("message", "")


@pytest.mark.logs_errors("Could not run the flush")
def test_a_failed_flush_shows_in_status(agent, persona, scope, settings):
    agent.ask("We decided to fire on Sundays.", escalate=False, persona=persona)
    block(scope.daily)
    with pytest.raises(EXPECTED):
        agent.flush()
    assert last_error(settings).startswith("Could not run the flush")


@pytest.mark.logs_errors("Could not tidy")
def test_a_failed_tidy_shows_in_status(agent, persona, scope, settings):
    write(scope.hot, bullets(200))
    block(settings.state_dir / "snapshots")
    with pytest.raises(EXPECTED):
        agent.tidy(persona)
    assert last_error(settings).startswith("Could not tidy")


@pytest.mark.logs_errors("Could not run the heartbeat")
def test_a_failed_heartbeat_shows_in_status(agent, settings):
    block(settings.outbox_dir / "heartbeat")
    with pytest.raises(EXPECTED):
        agent.heartbeat()
    assert last_error(settings).startswith("Could not run the heartbeat")


@pytest.mark.logs_errors("Could not review the persona")
def test_a_persona_that_the_heartbeat_had_to_skip_shows_in_status(agent, two_personas, settings):
    (agent.parts.scope("work").root / "link.md").symlink_to(agent.parts.scope("home").hot)
    assert "Not reviewed" in agent.heartbeat().report
    assert last_error(settings).startswith("Could not review the persona work")


def test_a_mistyped_command_is_no_fault(agent, settings):
    with pytest.raises(UsageError):
        agent.tidy("../work")
    assert not last_error(settings)
