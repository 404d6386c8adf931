"""Dates as headings, file names and questions write them."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from beckmann_agent.language.vocabulary import MONTHS
from beckmann_agent.language.words import unaccented

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(MONTHS)})(?![a-z])\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|\.)?"
_OF = r",?\s*(?:(?:of|de)\s+)?"
# The most exact come first. 03/04/2026 is absent: it is March in one country and April in the next.
_FORMS = tuple(
    re.compile(rf"(?<!\d){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/._年년]\s?(?P<month>[01]?\d)[-/._月월]\s?(?P<day>[0-3]?\d)",
        rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"(?P<day>[0-3]?\d)\.(?P<month>[01]?\d)\.{_YEAR}",
        rf"{_DAY}{_OF}{_MONTH}{_OF}{_YEAR}",
        rf"{_MONTH}\s*{_DAY}(?:,\s*|\s+){_YEAR}",
        rf"{_MONTH}{_OF}{_YEAR}",
        rf"{_YEAR}[-年년]\s?(?P<month>[01]?\d)",
    )
)
_ANY_YEAR = re.compile(_YEAR)


@dataclass(frozen=True)
class Period:
    """Days as `date.toordinal` counts them, both ends included."""

    first: int
    last: int


def period(text: str) -> Period | None:
    """The day, or failing that the month, which the text names."""
    if not _ANY_YEAR.search(text):
        return None
    folded = unaccented(text).lower()
    for form in _FORMS:
        for match in form.finditer(folded):
            if found := _period(**match.groupdict()):
                return found
    return None


def _period(year: str, month: str, day: str = "") -> Period | None:
    try:
        start = date(int(year), MONTHS.get(month) or int(month), int(day or 1))
    except ValueError:
        return None
    days = 1 if day else calendar.monthrange(start.year, start.month)[1]
    return Period(start.toordinal(), start.toordinal() + days - 1)
