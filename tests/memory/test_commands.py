import io
import json
import shutil
import zipfile

import pytest
from typer.testing import CliRunner

from beckmann_agent.agent import Agent
from beckmann_agent.cli.memory import app
from beckmann_agent.errors import BeckmannError
from tests.memory.folders import bullets, contents, size, write


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False).stdout


def test_the_real_command_tidies_and_undoes(beckmann, hot):
    write(hot, bullets(120))
    original = contents(hot.parent)
    assert "Moved 22 entries" in beckmann("memory", "tidy").stdout
    beckmann("memory", "undo")
    assert contents(hot.parent) == original
    assert "nothing to undo" in beckmann("memory", "undo", code=1).stderr


def test_add_search_stats_history_and_export(hot, home):
    run("add", "I", "use", "pnpm")
    assert json.loads(run("add", "-", "--json", stdin="I use pnpm\n"))["repeat"]
    assert json.loads(run("search", "pnpm", "--json"))[0]["file"] == str(hot)
    assert json.loads(run("stats", "--json"))["origins"] == {"user": 1, "model": 0, "other": 0}
    assert "I use pnpm" in run("history")
    assert "I use pnpm" in run("export")
    assert [(entry["text"], entry["uses"]) for entry in json.loads(run("export", "--json"))["entries"]] == [
        ("I use pnpm", 2)
    ]
    run("export", home / "all.zip")
    assert zipfile.ZipFile(io.BytesIO((home / "all.zip").read_bytes())).read("memory.md") == hot.read_bytes()
    with pytest.raises(BeckmannError, match="exists already"):
        run("export", home / "all.zip")


def test_a_dry_run_shows_a_diff(hot):
    write(hot, bullets(120))
    assert "\n-- note N0x\n" in run("tidy", "--dry-run")
    assert size(hot) == 120


def test_forget_asks_first(hot):
    write(hot, "- My old address\n- kept\n")
    for answer in ("", "n\n"):
        with pytest.raises(BeckmannError, match="Nothing was forgotten"):
            run("forget", "old address", stdin=answer)
    assert size(hot) == 2
    run("forget", "old address", stdin="y\n")
    assert hot.read_text() == "- kept\n"


def test_a_persona_flag_keeps_to_that_persona(shared, settings, hot):
    shutil.copytree(shared / "memory-folders" / "bastion-personas", settings.workspace_dir)
    write(hot, bullets(120))
    run("tidy", "--persona", "tech-lead")
    assert json.loads(run("stats", "--persona", "tech-lead", "--json"))["tiers"]["warm"]["entries"] == 5
    assert (size(hot), json.loads(run("history", "--persona", "tech", "--json"))) == (120, [])
    with pytest.raises(BeckmannError):
        run("stats", "--persona", "../tech")


def test_a_lesson_and_its_correction_change_the_next_answer():
    with Agent.open() as agent:
        agent.ask("Remember that I use npm")
        assert "I use npm" in agent.ask("Do I use npm or pnpm?", escalate=False).answer
        agent.ask("No, I use pnpm")
        answer = agent.ask("Do I use npm or pnpm?", escalate=False).answer
    assert "I use pnpm" in answer
    assert "> I use npm\n" not in answer
