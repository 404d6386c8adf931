"""What the user asked for is still done when a file of ours is damaged, and later when the disk is full."""

import errno
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from beckmann_agent.agent import Agent
from tests.faults.test_environment import refuse_to_open
from tests.support.daemon import DEEP, ROUTINE, wait_for


def fill(patch, *folders):
    places = tuple(map(str, folders))
    refuse_to_open(patch, errno.ENOSPC, lambda path, flags: path.startswith(places) and flags & os.O_EXCL)


def analyses(settings):
    return sorted((settings.memory_dir / "analyses").glob("*.md"))


@pytest.fixture
def unfiled(settings, monkeypatch):
    """A deep answer that was written while the memory folder's disk was full."""
    with Agent.open() as agent:
        agent.remember("I use pnpm")
        with monkeypatch.context() as patch:
            fill(patch, settings.memory_dir)
            result = agent.ask(DEEP, escalate=True)
    assert (result.analysis, analyses(settings)) == (None, [])
    assert "The disk is full" in result.answer
    return result


@pytest.mark.logs_errors("Could not file the analysis: The disk is full")
def test_an_analysis_is_filed_once_by_the_next_command_that_has_room(settings, unfiled):
    for _ in range(2):
        with Agent.open() as agent:
            reused = agent.ask(DEEP)
    assert (reused.route, [reused.analysis]) == ("memory", [path.stem for path in analyses(settings)])
    assert "disk is full" not in reused.answer
    assert (settings.memory_dir / "corrections.md").read_text().count(f"[{reused.analysis}]") == 1


@pytest.mark.logs_errors("Could not file the analysis: The disk is full")
@pytest.mark.parametrize("way", ["forget", "wrong"])
def test_one_that_is_forgotten_or_marked_wrong_meanwhile_is_not_reused(settings, unfiled, way):
    with Agent.open() as agent:
        agent.forget(DEEP) if way == "forget" else agent.reply(unfiled.name, "wrong")
        assert agent.ask(DEEP).route == "offer"
    assert not list(settings.state_dir.glob("unfiled/*/*"))


@pytest.mark.logs_errors("The disk is full", "No space left")
def test_the_daemon_files_an_analysis_that_no_disk_had_room_for(desk, settings, monkeypatch):
    desk.start_thread()
    desk.drop("q.txt", DEEP)
    desk.wait("q.offer.md")
    with monkeypatch.context() as patch:
        fill(patch, settings.memory_dir, settings.state_dir)
        desk.drop("q.reply", "yes")
        assert "The disk is full" in desk.wait("q.answer.md")
    (settings.memory_dir / "domains" / "new.md").write_text("- a note\n")
    wait_for(lambda: analyses(settings), "the analysis")


def test_a_pipe_in_place_of_corrections_does_not_hold_up_an_answer(settings):
    settings.memory_dir.mkdir()
    os.mkfifo(settings.memory_dir / "corrections.md")
    with Agent.open() as agent:
        assert agent.ask(ROUTINE).route == "standard"
    assert (settings.memory_dir / "corrections-beckmann.md").exists()


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("search.db", "UPDATE files SET layout = zeroblob(length(layout))"),
        ("first-seen.db", "UPDATE sightings SET day = 0"),
        ("memory.db", "UPDATE standings SET uses = 'x'"),
        ("memory-journal.db", "UPDATE steps SET details = substr(details, 9)"),
    ],
)
def test_damage_that_sqlite_does_not_see_is_set_aside_too(settings, file, damage):
    with Agent.open() as agent:
        agent.remember("I use pnpm")
        (settings.memory_dir / "domains" / "a.md").write_text("- The port is 8080\n")
        agent.search("port")
    with closing(sqlite3.connect(settings.state_dir / file)) as connection, connection:
        connection.execute(damage)
    if file == "first-seen.db":
        (settings.state_dir / "search.db").unlink()
    with Agent.open() as agent:
        assert agent.remember("I use pnpm").repeat
        assert [hit.text for hit in agent.search("port")] == ["The port is 8080"]
    assert (settings.state_dir / f"{file}.corrupt").exists()


def test_an_export_is_exact_in_a_pipe_and_harmless_on_a_terminal(settings, beckmann):
    settings.memory_dir.mkdir()
    (settings.memory_dir / "memory.md").write_text(line := "- a \x1b]0;title\x07 b, in a line of some length")
    assert line in beckmann("memory", "export").stdout
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "beckmann_agent", "memory", "export"], stdout=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"- a \\u001b]0;title\\u0007 b" in shown
