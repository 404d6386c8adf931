"""The questions in progress, one small file each, so that any process can show them or call one off."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.bounded import open_descriptor, read_file
from beckmann_agent.storage.files import make_dirs
from beckmann_agent.storage.records import DAMAGE, from_json, to_json


class Cancelled(BaseException):
    """Not an Exception, so that no fallback takes it for a failure."""


@dataclass(frozen=True)
class InProgress:
    name: str
    question: str
    started: bool  # False while it waits for its turn
    asked_as: str = ""  # `NAME`, where an earlier answer has made this one `NAME-2`


class Working:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "working"

    @contextmanager
    def on(self, name: str) -> Iterator[None]:
        self._clear(name)  # a mark that a killed process left must not call off a later question
        try:
            yield
        finally:
            self._clear(name)

    def note(self, work: InProgress) -> None:
        """Not durable: it is only for show."""
        with suppress(OSError):
            make_dirs(self.folder)
            with os.fdopen(
                open_descriptor(self._path(work.name), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), "w", encoding="utf-8"
            ) as file:
                file.write(to_json(vars(work) | {"pid": os.getpid()}))

    def current(self) -> list[InProgress]:
        """What a process that has died was working on does not count."""
        found = []
        for path in sorted(self.folder.glob("*.json")):
            with suppress(OSError, BeckmannError, *DAMAGE):
                fields = from_json(read_file(path), path)
                os.kill(fields.pop("pid"), 0)
                found.append(InProgress(**fields))
        return sorted(found, key=lambda work: (not work.started, work.name))

    def cancel(self, name: str) -> None:
        self._path(name, ".cancel").touch()

    def check(self, name: str) -> None:
        if self._path(name, ".cancel").exists():
            raise Cancelled

    def _clear(self, name: str) -> None:
        for path in (self._path(name), self._path(name, ".cancel")):
            with suppress(OSError):
                path.unlink()

    def _path(self, name: str, suffix: str = ".json") -> Path:
        return self.folder / (sha256(os.fsencode(name)).hexdigest()[:16] + suffix)
