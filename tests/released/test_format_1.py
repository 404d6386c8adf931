"""What the first release stored opens whole. `record.sh` made the archive with that release."""

import json
import os
import sqlite3
import tarfile
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

from beckmann_agent import Agent
from beckmann_agent.cli.app import build
from beckmann_agent.memory.markdown.entries import key_of
from beckmann_agent.outbox.document import _digest
from beckmann_agent.screening.scan import fingerprint

RECORDED_HOME = "/tmp/recorded-home"
PATH_COLUMNS = {
    "memory.db": {"standings": ["root"], "files": ["path"]},
    "memory-journal.db": {
        "changes": ["root"],
        "steps": ["source", "destination"],
        "sightings": ["path"],
        "patches": ["path"],
    },
    "analyses.db": {"questions": ["path"]},
}


@pytest.fixture(autouse=True)
def recorded(desk, clock, monkeypatch):
    """The archive as this test's home, an hour after it was made. Only the home's own path is changed."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(desk.home)
    for name, tables in PATH_COLUMNS.items():
        with closing(sqlite3.connect(desk.state / name)) as database, database:
            for table, column in ((table, column) for table, columns in tables.items() for column in columns):
                database.execute(
                    f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (RECORDED_HOME, str(desk.home))
                )
    with closing(sqlite3.connect(desk.state / "search.db")) as database, database:
        for (path,) in database.execute("SELECT path FROM files").fetchall():
            moved = path.replace(RECORDED_HOME.encode(), os.fsencode(desk.home))
            database.execute("UPDATE files SET path = ? WHERE path = ?", (moved, path))
    clock.now = datetime.fromisoformat((desk.home / "recorded-at").read_text().strip())
    clock.advance(hours=1)
    monkeypatch.setattr(Agent, "open", partial(Agent.open, clock=clock))


def command(*arguments):
    done = CliRunner().invoke(build(), [*arguments, "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("text", "key", "flag_id", "digest"),
    [
        ("I use pnpm, not npm. (used 3x) #pinned", "dee4dfcba979de20", "bcfc58b24ee5", "6457ac4461c7"),
        ("Zoe\u0308 mag Stra\u00dfe, C++ und 咖啡!", "ac4df03ecc10490c", "94356fd9c2e2", "e7a152f522a8"),
        ("Zo\u00eb mag Stra\u00dfe, C++ und 咖啡!", "39f1d0758d510690", "9329b071b43e", "cd9e2392cad4"),
        (
            "1. Unverified analysis BKM-20261226-001: so\u200b it_is #beckmann\n- [x] yes",
            "282e765f2a15a233",
            "8f34afd9f0b0",
            "5b327a399f28",
        ),
    ],
)
def test_stored_hashes_keep_their_bytes(text, key, flag_id, digest):
    assert (key_of(text), fingerprint(text), _digest(text)) == (key, flag_id, digest)


def test_notes_are_found_with_their_uses(desk):
    hit = desk.agent().search("when is the kiln serviced")[0]
    assert (hit.text, hit.tier, hit.project) == ("The kiln is serviced in March", "warm", "pottery")
    uses = {entry["text"]: entry["uses"] for entry in command("memory", "export")["entries"]}
    assert uses["The kiln is serviced in March"] == 3
    assert any("Promoted" in action and "kiln" in action for action in desk.agent().heartbeat().actions)


def test_the_persona_is_in_crisis_with_its_pattern_and_thread(desk):
    (studio,) = command("persona", "list")
    assert (studio["slug"], studio["weight"], studio["crisis"], studio["hot"]) == ("studio", 0.2, True, 1)
    agent = desk.agent()
    assert agent.remember("I prefer stoneware clay", persona="studio").repeat
    assert not any("stoneware" in hit.text for hit in agent.search("stoneware"))


def test_the_personas_thread_goes_on(desk, server):
    desk.agent().ask("And how long does it cool?", escalate=False, persona="studio", thread="firing")
    assert "Which cone suits stoneware?" in json.dumps(server.requests[-1].body)


@pytest.mark.parametrize(
    ("question", "persona", "analysis"),
    [
        ("Can a scientific theory ever be proved true?", None, "-001"),
        ("If the galaxy is so old, why have we heard from no aliens?", "studio", "-002"),
    ],
)
def test_analyses_are_reused_and_can_be_withdrawn(desk, question, persona, analysis):
    agent = desk.agent()
    again = agent.ask(question, persona=persona)
    assert (again.route, again.analysis[-4:]) == ("memory", analysis)
    agent.reply(again.name, "wrong")
    assert agent.ask(question, persona=persona).route == "offer"


@pytest.mark.parametrize("by_reply", [False, True])
def test_a_personas_analysis_that_is_marked_wrong_leaves_search(desk, by_reply):
    """The release's own `wrong` changed only the status in the file, as an edit does."""
    (file,) = desk.home.glob("**/personas/studio/analyses/*.md")

    def traces():
        hits = command("memory", "search", "Fermi paradox analysis insight", "--persona", "studio", "-n", "99")
        return {Path(hit["file"]).name for hit in hits if hit["persona"]} & {file.name, "corrections.md"}

    assert len(traces()) == 2
    if by_reply:
        desk.agent().reply("if-the-galaxy-is-so-old", "wrong")
    else:
        file.write_text(file.read_text().replace("status: tentative", "status: withdrawn"))
    assert not traces()


def test_the_waiting_offer_takes_a_tick(desk):
    desk.tick("what-is-consciousness.offer.md", "yes")
    desk.run_once()
    assert desk.result("what-is-consciousness").route == "graph"
    assert not (desk.inbox / "done/what-is-consciousness.offer.md").exists()  # it did not pass for annotated


def test_the_candidate_is_still_open():
    (candidate,) = command("candidates", "list")
    assert (candidate["status"], candidate["count"]) == ("open", 1)
    assert command("candidates", "reject", candidate["id"])[0]["status"] == "rejected"


def test_the_last_change_can_be_undone(desk):
    assert "Invoices go out on Fridays" in command("memory", "undo")["actions"][0]
    assert not (desk.memory / "projects/shop.md").exists()


def test_an_undone_tidy_still_holds(desk, monkeypatch):
    hot = desk.memory / "memory.md"
    monkeypatch.setenv("BECKMANN_HOT_LIMIT", "20")
    assert command("memory", "tidy")["actions"] == []
    assert hot.read_text().count("Shelf") == 24


def test_the_waiting_exchange_reaches_the_daily_note():
    (note,) = command("flush")["written"]
    assert "Where does it go?" in Path(note).read_text()
