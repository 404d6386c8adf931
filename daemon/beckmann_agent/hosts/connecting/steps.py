"""The changes that connecting makes. Each can say what it will do before it does it."""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.text import readable_text

_PATIENCE = 180  # seconds


class Step(Protocol):
    def described(self) -> list[str]: ...
    def do(self) -> None: ...


@dataclass(frozen=True)
class Write:
    folder: Path
    files: Mapping[str, str]

    def outdated(self) -> list[Path]:
        return [self.folder / name for name, text in self.files.items() if readable_text(self.folder / name) != text]

    def described(self) -> list[str]:
        return [f"write {path}" for path in self.outdated()]

    def do(self) -> None:
        for name, text in self.files.items():
            write_if_changed(self.folder / name, text)


@dataclass(frozen=True)
class Remove:
    """Only these files, and the folders that they leave empty."""

    folder: Path
    names: Sequence[str]

    def described(self) -> list[str]:
        return [f"remove {path}" for name in self.names if (path := self.folder / name).exists()]

    def do(self) -> None:
        for path in (self.folder / name for name in self.names):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                for folder in (each for each in path.parents if self.folder in each.parents):
                    folder.rmdir()


@dataclass(frozen=True)
class Run:
    """The host's own command, which knows how to keep the rest of its settings."""

    command: Sequence[str]
    given: str = ""  # on standard input
    may_ask: bool = False  # a question that only the user may answer, so it gets their terminal
    remedy: str = ""

    def described(self) -> list[str]:
        return [f"run {self._spelled()}"]

    def do(self) -> None:
        if self.may_ask and sys.stdin.isatty():
            done = subprocess.run(self.command, text=True, check=False)
        else:
            done = _quietly(self.command, self.given)
        if done.returncode:
            said = shorten(f"{done.stderr or ''} {done.stdout or ''}"[-400:], 400)
            remedy = self.remedy or "Mend that and try again; what was done so far does no harm."
            raise BeckmannError(f"`{shlex.join(self.command)}` failed. {said}".strip(), remedy)

    def _spelled(self) -> str:
        return shlex.join(self.command) + (f" <<< {shlex.quote(self.given)}" if self.given else "")


def asked(*command: str) -> Any:
    """The JSON that a host prints, or None if it has none to give."""
    with suppress(ValueError):
        return json.loads(done.stdout) if not (done := _quietly(command)).returncode else None
    return None


def _quietly(command: Sequence[str], given: str = "") -> subprocess.CompletedProcess[str]:
    if shutil.which(command[0]) is None:
        raise BeckmannError(f"`{command[0]}` is not on the PATH.", "Install it, or add its folder to the PATH.")
    try:
        return subprocess.run(
            command, input=given, capture_output=True, text=True, errors="replace", timeout=_PATIENCE, check=False
        )
    except subprocess.TimeoutExpired:
        raise BeckmannError(f"`{shlex.join(command)}` did not end.", "Run it yourself, to see why.") from None
