"""Logging that never prints a key, and in which outside text cannot start a line."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from loguru import logger

import beckmann_agent.wiring  # noqa: F401 - it turns our logging off, so it must come before `configure`
from beckmann_agent.faults import EXPECTED, Faults
from beckmann_agent.settings import Settings
from beckmann_agent.storage.terminal import unguarded

if TYPE_CHECKING:
    from loguru import Message, Record


_sinks = [0]  # loguru's own, which prints variables


def configure(
    settings: Settings, faults: Faults, *, daemon: bool, on_error: Callable[[str], None] | None = None
) -> None:
    """The daemon logs at `log_level` with times; a command shows only warnings, unless the level is `debug`."""
    level = settings.log_level.upper() if daemon or settings.log_level == "debug" else "WARNING"

    def clean(record: "Record") -> None:
        message = record["message"]
        error = record["exception"].value if record["exception"] else None
        if error is not None and not isinstance(error, EXPECTED):
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            places = " > ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames)
            message += f" [{type(error).__name__} at {places}]"
        record["message"], record["exception"] = faults.without_keys(message), None

    def keep(logged: "Message") -> None:
        faults.keep(logged.record["message"])
        if on_error:
            on_error(logged.record["message"])

    while _sinks:
        with suppress(ValueError):
            logger.remove(_sinks.pop())
    logger.configure(patcher=clean)
    logger.enable("beckmann_agent")
    line = "<dim>{time:HH:mm:ss}</dim> <level>{level:<7}</level> {message}" if daemon else "beckmann: {message}"
    stream = unguarded(sys.stderr)  # for its colours; `clean` leaves no control character in a message
    _sinks.append(logger.add(stream, level=level, format=line, diagnose=False, backtrace=False))
    _sinks.append(logger.add(keep, level="ERROR", diagnose=False, backtrace=False))
