"""Runs code against the first release, in an environment of its own, so that a benchmark can stand beside it."""

import os
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from beckmann_agent.settings import xdg_home
from benchmarks.common import ROOT, MissingInputError

RELEASE = "7219ce4"


def release_python(code: str) -> str:
    """What the code prints. It can import these benchmarks, and gets the release's `beckmann_agent`."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "scripts")}
    command = [_interpreter(), "-P", "-c", code]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def _interpreter() -> str:
    venv = xdg_home("XDG_CACHE_HOME", ".cache") / "beckmann-bench" / RELEASE
    python, installed, uv = str(venv / "bin" / "python"), venv / "installed", [sys.executable, "-m", "uv", "-q"]
    if not installed.exists():
        with tempfile.TemporaryDirectory() as source:
            archive = Path(source, "release.tar")
            if subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=False).returncode:
                raise MissingInputError(f"needs a clone that has commit {RELEASE}")
            with tarfile.open(archive) as files:
                files.extractall(source, filter="data")
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, venv], check=True)
            subprocess.run([*uv, "pip", "install", "--python", python, source, "psutil"], check=True)
        installed.touch()
    return python
