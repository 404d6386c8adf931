"""The commands as real processes."""

import json
import os
import pty
import shutil
import subprocess
import sys
import tomllib

import pytest

from beckmann_agent import __version__
from beckmann_agent.service.setup import unit
from beckmann_agent.settings import config_file
from tests.support.daemon import DEEP, ROUTINE, SECTIONS, wait_for
from tests.support.model_server import Reply


def on_a_terminal(*arguments, typed=""):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "beckmann_agent", *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    try:
        while chunk := os.read(ours, 4096):
            screen += chunk
    except OSError:  # how Linux says that the other end has closed
        pass
    os.close(ours)
    assert process.wait() == 0, screen
    return screen.decode()


def test_in_a_pipe_an_offer_is_plain_text_and_waits_for_its_reply(beckmann):
    offer = beckmann("ask", stdin=DEEP).stdout
    assert "beckmann reply what-is-consciousness yes" in offer
    assert "\x1b" not in offer
    record = json.loads(beckmann("reply", "what-is-consciousness", "maybe", "later", "--json").stdout)
    assert (record["route"], record["reason"]) == ("standard", "later")
    assert json.loads(beckmann("show", "what-is-consciousness.answer.md", "--json").stdout) == record
    assert "Did you mean 'what-is-consciousness'?" in beckmann("show", "what-is-conscious", code=1).stderr


def test_on_a_terminal_consent_is_asked_and_markdown_rendered():
    screen = on_a_terminal("ask", DEEP, typed="hm\nyes\n")
    assert screen.count("Use the graph?") == 2
    assert "Problem framing" in screen
    assert SECTIONS[0] not in screen


def test_on_a_terminal_enter_is_not_consent_and_no_color_holds(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    screen = on_a_terminal("ask", DEEP, typed="\n")
    assert "Problem framing" not in screen
    assert "\x1b[3" not in screen.replace("\x1b[3m", "")


def test_ask_streams_while_the_model_writes(server):
    server.script(Reply("First line.\nSecond line never comes", drop_after=3, hang=True))
    with subprocess.Popen([sys.executable, "-m", "beckmann_agent", "ask", ROUTINE], stdout=subprocess.PIPE) as process:
        first = process.stdout.readline()
        assert (first, process.poll()) == (b"First line.\n", None)
        process.kill()


def test_a_closed_pipe_does_not_cost_the_answer(desk):
    with subprocess.Popen([sys.executable, "-m", "beckmann_agent", "ask", ROUTINE], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, len(desk.results())) == (0, 1)


def test_misuse_exits_with_two(beckmann):
    assert "empty" in beckmann("ask", code=2).stderr
    assert "plain name" in beckmann("ask", "--project", "../x", ROUTINE, code=2).stderr


def test_the_quick_commands_import_nothing_heavy(desk, beckmann):
    assert beckmann("--version").stdout == f"beckmann {__version__}\n"
    for command, unwanted in (
        ("--help", {"pydantic", "loguru", "numpy"}),
        ("status", {"rich", "yaml", "loguru", "numpy", "beckmann_agent.language.words"}),
    ):
        run = subprocess.run([sys.executable, "-X", "importtime", "-m", "beckmann_agent", command], capture_output=True)
        assert not unwanted & {line.rpartition("|")[2].strip() for line in run.stderr.decode().splitlines()}
    assert list(desk.home.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "unwanted"), [("mcp", "numpy"), ("memory search ferns", "beckmann_agent.memory.changes.journal")]
)
def test_a_command_starts_without_what_it_does_not_use(desk, command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "beckmann_agent", *command.split()]
    run = subprocess.run(arguments, capture_output=True, stdin=subprocess.DEVNULL, text=True, check=True)
    assert unwanted not in {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_install_offers_to_save_the_shells_settings_and_uninstall_keeps_memory(desk, beckmann, monkeypatch):
    beckmann("memory", "add", "Water the ferns on Fridays")
    config_file().parent.mkdir(parents=True)
    config_file().write_text("# mine\nhot_limit = 80\n")
    monkeypatch.setenv("BECKMANN_MODEL__API_KEY", 'sk-"secret"')
    said = beckmann("service", "install").stdout
    assert all(part in said for part in ("BECKMANN_MODEL__API_KEY", "--save-env", "enable-linger"))
    assert "secret" not in said + unit.unit_path().read_text() + config_file().read_text()

    beckmann("service", "install", "--save-env")
    saved = tomllib.loads(config_file().read_text())
    assert (saved["hot_limit"], saved["model"]["api_key"], saved["embedder"]) == (80, 'sk-"secret"', "none")
    assert config_file().read_text().startswith("# mine\n")
    assert config_file().stat().st_mode & 0o077 == 0

    beckmann("service", "uninstall")
    assert not unit.unit_path().exists()
    assert "ferns" in (desk.memory / "memory.md").read_text()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("folder", ["plain", "my 100% $HOME", "it's"])
def test_systemd_accepts_the_unit_wherever_it_is_installed(tmp_path, folder):
    program = tmp_path / folder / "beckmann"
    program.parent.mkdir()
    program.touch(0o755)
    (tmp_path / unit.NAME).write_text(unit.render([str(program)], {"XDG_CONFIG_HOME": str(program.parent)}))
    command = ["systemd-analyze", "--user", "verify", "--recursive-errors=no", tmp_path / unit.NAME]
    done = subprocess.run(command, env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_doctor_gives_remedies_and_sees_a_daemon_with_other_settings(desk, beckmann, monkeypatch):
    desk.start(hot_limit=50)
    monkeypatch.setenv("BECKMANN_INBOX", "/somewhere")
    said = beckmann("doctor").stdout
    assert all(part in said for part in ("Ollama", "beckmann-knowledge-graph", "BECKMANN_INBOX_DIR?"))
    assert "hot_limit is 50 there and 100 here" in said


def test_doctor_fails_on_a_missing_graph_and_a_refused_key(server, beckmann, monkeypatch):
    server.script(Reply(status=401))
    monkeypatch.setenv("BECKMANN_GRAPH", "~/nowhere.json")
    problems = [
        check for check in json.loads(beckmann("doctor", "--json", code=1).stdout) if check["state"] == "problem"
    ]
    assert [check["name"] for check in problems] == ["graph", "server"]
    assert all(check["remedy"] for check in problems)


def test_notifications_are_opt_in_and_carry_text_as_text(desk, tmp_path, monkeypatch):
    program = tmp_path / "notify-send"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {tmp_path}/calls\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    desk.agent().ask(ROUTINE)
    assert not (tmp_path / "calls").exists()
    monkeypatch.setenv("BECKMANN_NOTIFICATIONS", "true")
    desk.agent().ask("--help with <b>ls</b>")
    calls = wait_for(lambda: (tmp_path / "calls").read_text().splitlines())
    assert calls[1:] == ["--", "Answer: help-with-b-ls-b", "--help with &lt;b&gt;ls&lt;/b&gt;"]
