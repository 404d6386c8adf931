"""Commands borrowing a daemon's models."""

import os
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from tests.support.model_server import Reply

PROMPT = Prompt("", "Why?", 500)
DAEMON = """
import sys
from beckmann_agent.models.hub import Models
from beckmann_agent.settings import load_settings
Models(load_settings(), daemon=True).start()
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def pair(server, open_models):
    """A daemon and a command. Their keys differ, which shows who made a call."""

    def make(**values):
        daemon = open_models(daemon=True, model=server.model_settings(api_key="daemon"), **values)
        daemon.start()
        return daemon, open_models(model=server.model_settings(api_key="command"), **values)

    return make


def callers(server):
    return [request.headers["authorization"].split()[1] for request in server.requests]


@pytest.mark.parametrize("folder", ["state", "long-" * 40])
def test_the_daemon_does_the_work_while_it_runs(server, pair, tmp_path, folder):
    daemon, command = pair(state_dir=tmp_path / folder)
    assert stat.S_IMODE((tmp_path / folder / "models.sock").stat().st_mode) == 0o600
    pieces = []
    assert command.language.complete(PROMPT, pieces.append).text == "".join(pieces) == Reply().text
    daemon.close()
    command.language.complete(PROMPT)
    assert callers(server) == ["daemon", "command"]


def test_the_daemons_error_is_passed_on(server, pair):
    server.script(Reply(status=401))
    with pytest.raises(ModelUnavailableError, match="401"):
        pair()[1].language.complete(PROMPT)
    assert callers(server) == ["daemon"]


def test_another_model_is_run_in_process(server, pair, open_models):
    pair()
    open_models(model=server.model_settings(name="other", api_key="command")).language.complete(PROMPT)
    assert callers(server) == ["command"]


def test_a_stale_socket_is_ignored_and_then_replaced(server, settings, pair, open_models, monkeypatch):
    settings.state_dir.mkdir(parents=True)
    monkeypatch.chdir(settings.state_dir)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind("models.sock")
    open_models(model=server.model_settings(api_key="command")).language.complete(PROMPT)
    pair()[1].language.complete(PROMPT)
    assert callers(server) == ["command", "daemon"]


def test_a_deleted_socket_comes_back(server, settings, pair):
    daemon, command = pair()
    (settings.state_dir / "models.sock").unlink()
    daemon.release_idle()
    command.language.complete(PROMPT)
    assert callers(server) == ["daemon"]


def test_a_daemon_that_stops_before_any_text_costs_nothing(server, pair):
    server.script(Reply(hang=True), "Fine.")
    daemon, command = pair()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(command.language.complete, PROMPT)
        assert server.asked.wait(30)
        daemon.close()
        assert call.result(30).text == "Fine."


@pytest.mark.slow
def test_a_daemon_killed_in_mid_reply_is_an_error(server, open_models):
    server.script(Reply("<think></think>" + "word " * 400, pace=0.05))
    command = open_models(model=server.model_settings())
    with subprocess.Popen(
        [sys.executable, "-c", DAEMON],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | server.environment(),
    ) as daemon:
        daemon.stdout.readline()
        with pytest.raises(ModelUnavailableError, match="daemon stopped"):
            command.language.complete(PROMPT, lambda _: daemon.kill())
    assert len(server.requests) == 1


def test_a_borrowed_call_ends_at_the_deadline_and_is_not_made_again(server, pair, open_models):
    server.script(Reply(hang=True))
    pair()
    command = open_models(model=server.model_settings(api_key="command", deadline=0.3))
    with pytest.raises(ModelUnavailableError, match=r"within 0\.3 seconds.*model\.deadline"):
        command.language.complete(PROMPT)
    assert "command" not in callers(server)
