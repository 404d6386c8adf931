import json
import os
import re
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
from loguru import logger

from beckmann_agent.settings import load_settings, xdg_home
from tests.support.daemon import Desk
from tests.support.doubles import FakeClock
from tests.support.model_server import ModelServer

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Tests keep the user's model cache, so that nothing is downloaded or converted twice.
CACHE_HOME = xdg_home("XDG_CACHE_HOME", ".cache")

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long fault and load tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home folder, and settings that need no model."""
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("BECKMANN_", "XDG_", "OPENAI_", "ANTHROPIC_", "WATCHDOG_")) or name == "NOTIFY_SOCKET":
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(CACHE_HOME))
    monkeypatch.setenv("BECKMANN_MODEL__BACKEND", "none")
    monkeypatch.setenv("BECKMANN_EMBEDDER", "none")
    monkeypatch.setenv("BECKMANN_RERANKER", "none")
    return home


@pytest.fixture
def real_embedder_env(home, monkeypatch):
    """Settings, agents and commands made after this use the default embedder."""
    monkeypatch.delenv("BECKMANN_EMBEDDER")


@pytest.fixture
def settings(home):
    return load_settings()


@pytest.fixture(autouse=True)
def _no_unexpected_errors(request, home, tmp_path):
    """An error that is logged, in this process or in one that a test starts, fails the test unless it is marked."""
    logged = []
    logger.remove()
    logger.enable("beckmann_agent")
    logger.add(lambda message: logged.append(message.record["message"]), level="ERROR")
    yield
    logger.remove()
    logged += [json.loads(path.read_bytes())["message"] for path in tmp_path.rglob("last-error.json")]
    expected = [pattern for mark in request.node.iter_markers("logs_errors") for pattern in mark.args]
    assert not [message for message in logged if not any(re.search(pattern, message) for pattern in expected)]


@pytest.fixture
def desk(home, monkeypatch, clock):
    """The inbox and outbox as a user sees them, and ways to run the daemon on them."""
    monkeypatch.setenv("BECKMANN_SETTLE_TIME", "0.05")
    desk = Desk(home, clock)
    yield desk
    desk.close()


@pytest.fixture
def server(home, monkeypatch):
    """A loopback model server that the settings point to."""
    with ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the folder of test inputs, ../shared")
    return SHARED


@pytest.fixture(scope="session")
def embedder():
    """The default sentence embedder."""
    from beckmann_agent.models.hub import Models

    models = Models(load_settings(cache_dir=CACHE_HOME / "beckmann", embedder=""))
    if not models.embedder().semantic:
        pytest.skip("the sentence embedder could not be downloaded")
    yield models.embedder()
    models.close()


@pytest.fixture(scope="session")
def lexical():
    """The fallback embedder, which matches words."""
    from beckmann_agent.models.lexical import LexicalEmbedder

    return LexicalEmbedder()


@pytest.fixture
def beckmann(home):
    """Run the real command, and check its exit code."""

    def run(*arguments, code=0, stdin=""):
        command = [sys.executable, "-m", "beckmann_agent", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300)
        assert code in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
