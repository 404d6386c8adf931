"""Carrying on after a failure that lies outside the program, and keeping the latest one for `status`."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from beckmann_agent.clock import Clock, system_clock
from beckmann_agent.errors import BeckmannError, UsageError, explained
from beckmann_agent.settings import Settings
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.records import Fields, load_record, save_record

EXPECTED = (OSError, sqlite3.Error, BeckmannError)  # any other error is a bug


class Faults:
    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.file = settings.state_dir / "last-error.json"
        self._clock = clock
        self._keys = [secret.get_secret_value() for secret in (settings.graph_token, settings.model.api_key)]

    @contextmanager
    def tolerated(self, what: str, notices: list[str] | None = None) -> Iterator[None]:
        """For work whose failure must not stop the rest. `notices` are what the answer will say of it."""
        try:
            yield
        except EXPECTED as error:
            message = self.report(what, error)
            if notices is not None and message not in notices:
                notices.append(message)

    @contextmanager
    def recorded(self, what: str) -> Iterator[None]:
        """For upkeep that fails aloud, often under cron or a hook where nobody reads it. A misuse is not kept."""
        try:
            yield
        except EXPECTED as error:
            if not isinstance(error, UsageError):
                self.keep(self.without_keys(f"Could not {what}: {explained(error)}"))
            raise

    def report(self, what: str, error: Exception) -> str:
        from loguru import logger  # slow to import, and `status` reads the last fault

        message = self.without_keys(f"Could not {what}: {explained(error)}")
        self.keep(message)
        logger.opt(exception=error).error("{}", message)
        return message

    def keep(self, message: str, at: str | None = None) -> None:
        with suppress(OSError):  # the fault may be that nothing can be written
            save_record(self.file, {"at": at or self._clock().isoformat(timespec="seconds"), "message": message})

    def last(self) -> Fields | None:
        return load_record(self.file) or None

    def without_keys(self, message: str) -> str:
        for key in self._keys:
            message = message.replace(key, "[key]") if len(key) > 3 else message
        return shorten(message, 2000)
