"""Logging that never prints a key, and in which outside text cannot start a line."""

import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING

from loguru import logger

import beckmann_agent.agent  # noqa: F401 - it turns our logging off, so it must come before `configure`
from beckmann_agent.errors import BeckmannError
from beckmann_agent.settings import Settings
from beckmann_agent.storage.markup import shorten

if TYPE_CHECKING:
    from loguru import Record


def configure(settings: Settings, *, daemon: bool, on_error: Callable[[str], None] | None = None) -> None:
    """The daemon logs at `log_level` with times; a command shows only warnings, unless the level is `debug`."""
    keys = [key for secret in (settings.graph_token, settings.model.api_key) if (key := secret.get_secret_value())]
    level = settings.log_level.upper() if daemon or settings.log_level == "debug" else "WARNING"

    def clean(record: "Record") -> None:
        message = record["message"]
        for key in keys:
            message = message.replace(key, "[key]") if len(key) > 3 else message
        error = record["exception"].value if record["exception"] else None
        if error is not None and not isinstance(error, BeckmannError | OSError):
            frames = traceback.extract_tb(error.__traceback__)[-3:]
            places = " > ".join(f"{frame.filename.rpartition('/')[2]}:{frame.lineno}" for frame in frames)
            message += f" [{type(error).__name__} at {places}]"
        record["message"], record["exception"] = shorten(message, 2000), None

    logger.remove()
    logger.configure(patcher=clean)
    logger.enable("beckmann_agent")
    line = "<dim>{time:HH:mm:ss}</dim> <level>{level:<7}</level> {message}" if daemon else "beckmann: {message}"
    logger.add(sys.stderr, level=level, format=line, diagnose=False, backtrace=False)
    if on_error:
        logger.add(lambda logged: on_error(logged.record["message"]), level="ERROR", diagnose=False, backtrace=False)
