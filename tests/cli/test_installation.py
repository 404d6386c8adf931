"""Each way of installing runs the main job outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.daemon import DEEP, SECTIONS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
ROOT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent
# The installers need the real home: their index settings and caches are there.
REAL = {name: value for name, value in os.environ.items() if not name.startswith("BECKMANN_")}


def run(*command, cwd=None, **environment):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=REAL | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a repository of its own, in a folder with a space in its name."""
    clone = tmp_path_factory.mktemp("source") / "my clone"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, clone / name)
    for step in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=t@example.org", "commit", "-qm."],
    ):
        run("git", *step, cwd=clone)
    return clone


@pytest.fixture(scope="module")
def wheel(clone):
    run(TOOLS / "uv", "build", "--wheel", "--python", sys.executable, "--out-dir", clone.parent, clone)
    return next(clone.parent.glob("*.whl"))


def install(tool, source, target):
    if tool == "pip":
        run(sys.executable, "-m", "venv", target)
        run(target / "bin/pip", "install", "--quiet", "--no-compile", source)
    elif tool == "pipx":
        run(TOOLS / "pipx", "install", source, PIPX_HOME=str(target), PIPX_BIN_DIR=str(target / "bin"))
    else:
        places = {"UV_TOOL_DIR": str(target / "tools"), "UV_TOOL_BIN_DIR": str(target / "bin")}
        run(TOOLS / "uv", "tool", "install", "--python", sys.executable, source, **places)
    return target / "bin/beckmann"


def check_the_main_job(program, desk):
    def beckmann(*arguments):
        done = subprocess.run([program, *arguments], cwd=desk.home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "Could not" not in done.stderr
        return done.stdout

    desk.drop("q.txt", DEEP)
    beckmann("run", "--once")
    desk.tick("q.offer.md", "yes")
    beckmann("run", "--once")
    assert all(section in json.loads(beckmann("show", "q", "--json"))["answer"] for section in SECTIONS)
    assert (desk.workspace / "SOUL.md").exists()
    beckmann("graph", "view", "q", "--output", "graph.html")
    beckmann("service", "install")
    assert "Type=notify" in (desk.home / ".config/systemd/user/beckmann.service").read_text()


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", ["pip", "pipx", "uv"])
def test_an_installation(tool, source, wheel, clone, desk, tmp_path, server):
    program = install(tool, wheel if source == "wheel" else f"git+{clone.as_uri()}", tmp_path / "installed")
    check_the_main_job(program, desk)
    assert server.requests  # the prompts were found
    shutil.rmtree(tmp_path / "installed")


def test_the_script_sets_itself_up_once_and_keeps_stdout_clean(clone, desk, tmp_path):
    (tmp_path / "beckmann").symlink_to(clone / "scripts/beckmann")
    first, second = (run(tmp_path / "beckmann", "--version", cwd="/") for _ in range(2))
    assert first.stdout == second.stdout
    assert first.stdout.startswith("beckmann ")
    assert ("Setting up" in first.stderr, second.stderr) == (True, "")
    check_the_main_job(tmp_path / "beckmann", desk)
