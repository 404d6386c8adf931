"""The one place that reads the time. Everything else is handed a clock or a moment."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    """The local time, with its offset."""
    return datetime.now().astimezone()


def aware(moment: datetime) -> datetime:
    """A time without an offset is read as UTC."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
