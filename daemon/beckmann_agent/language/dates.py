"""The dates in a text. Only forms with one reading count: general parsers take "we" for Wednesday and "may" for May.

A new language is a line in `lists/dates.toml`. A new way to say a date is a row of `_SPELLED` or `_RELATIVE`.
"""

import calendar
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from beckmann_agent.language.lists import by_language
from beckmann_agent.language.words import unaccented

# full: with its year. stamp: part of a name, as in BKM-20261225-001. The last two are read from the day of writing.
Kind = Literal["full", "stamp", "yearless", "relative"]


@dataclass(frozen=True)
class Period:
    """Days as `date.toordinal` counts them, both ends included."""

    first: int
    last: int


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    period: Period
    kind: Kind

    @property
    def day(self) -> date | None:
        return date.fromordinal(self.period.first) if self.period.first == self.period.last else None


def _numbered(names: str, *languages: str) -> dict[str, int]:
    rows = (row for language, row in by_language("dates", names).items() if language in languages or not languages)
    return {name: number for row in rows for number, spellings in enumerate(row, 1) for name in spellings.split("/")}


def _one_of(group: str, names: dict[str, int]) -> str:
    return rf"(?<![a-zа-я])(?P<{group}>{'|'.join(names)})(?![a-zа-я])"


def _days_on(written: date, days: int) -> Period:
    return Period(written.toordinal() + days, written.toordinal() + days)


MONTHS = _numbered("months")
WEEKDAYS = _numbered("weekdays")  # Monday is 1
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = _one_of("month", MONTHS) + r"\.?"
_M, _D = r"(?P<month>[01]?\d)", r"(?P<day>[0-3]?\d)"
_DAY = rf"{_D}(?:st|nd|rd|th|er|\.)?"
_NO_MONTH = r"(?P<day>1[3-9]|[23]\d)"  # 03/04/2026 is March in one country and April in the next
_OF = r",?\s*(?:(?:of|de)\s+)?"
# Of two that overlap, the first counts.
_SPELLED: tuple[tuple[Kind, str], ...] = (
    ("stamp", rf"(?<=[a-z_-]){_YEAR}[-/._]{_M}[-/._]{_D}"),
    ("full", rf"{_YEAR}\s?[-/._年년]\s?{_M}\s?[-/._月월]\s?{_D}[日号일]?"),
    ("stamp", rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)"),
    ("full", rf"{_D}\.{_M}\.{_YEAR}"),
    ("full", rf"{_M}/{_NO_MONTH}/{_YEAR}"),
    ("full", rf"{_NO_MONTH}/{_M}/{_YEAR}"),
    ("full", rf"{_DAY}{_OF}{_MONTH}{_OF}{_YEAR}"),
    ("full", rf"{_MONTH}\s*(?:the )?{_DAY}(?:,\s*|\s+){_YEAR}"),
    ("full", rf"{_MONTH}{_OF}{_YEAR}"),
    ("full", rf"{_YEAR}[-年년]\s?{_M}"),
    ("yearless", rf"{_M} ?月 ?{_D} ?[日号]"),
    ("yearless", rf"(?:(?<=: )|(?<=\b(?:am|on|is) )|(?<=\bbis )){_D}\.{_M}\.(?!\w)"),
    ("yearless", rf"(?<![\w./]){_M}/{_NO_MONTH}(?![\w/])"),
    ("yearless", rf"(?<![\w./]){_NO_MONTH}/(?P<month>\d\d)(?![\w/])"),
    ("yearless", r"(?<![\w./:-])(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)(?=[.,;)]|$)"),
    ("yearless", rf"\b{_DAY} (?:of |de )?{_MONTH}"),
    ("yearless", rf"{_one_of('month', _numbered('months', 'en'))}\.? (?:the )?{_D}(?:st|nd|rd|th)?\b(?!:)"),
)
_RELATIVE: tuple[tuple[str, Callable[[re.Match[str], date], Period]], ...] = (
    (r"\btomorrow\b", lambda _, written: _days_on(written, 1)),
    (r"\bin (\d\d?) days?\b", lambda found, written: _days_on(written, int(found[1]))),
    (r"\bin (\d\d?) weeks?\b", lambda found, written: _days_on(written, 7 * int(found[1]))),
    (
        rf"(?<!every )(?<!last ){_one_of('weekday', WEEKDAYS)}",
        lambda found, written: _days_on(written, (WEEKDAYS[found[1]] - written.isoweekday() - 1) % 7 + 1),
    ),
)


def dates(text: str, written: date | None = None) -> list[Mention]:
    """In the text's order. "3 May" and "Friday" are the next such day, and are read only if `written` is known."""
    if not written and not re.search(_YEAR, text):
        return []
    # Folding can change a text's length, so each folded character keeps its place.
    letters = [unaccented(character).lower() for character in text]
    places = [*(place for place, folded in enumerate(letters) for _ in folded), len(text)]
    taken: set[int] = set()
    mentions = []
    for kind, found, named in _readings("".join(letters), written):
        if named and taken.isdisjoint(span := range(*found.span())):
            taken.update(span)
            mentions.append(Mention(places[found.start()], places[found.end()], named, kind))
    return sorted(mentions, key=lambda mention: mention.start)


def period(text: str) -> Period | None:
    """The first day, or failing that the first month, which the text names with its year."""
    return next((mention.period for mention in sorted(dates(text), key=lambda mention: not mention.day)), None)


def _readings(folded: str, written: date | None) -> Iterator[tuple[Kind, re.Match[str], Period | None]]:
    for kind, form in _SPELLED:
        if written or kind != "yearless":
            for found in re.finditer(rf"(?<!\d){form}(?!\d)", folded):
                yield (
                    kind,
                    found,
                    _next(found, written) if written and kind == "yearless" else _period(**found.groupdict()),
                )
    if written:
        for form, reckon in _RELATIVE:
            yield from (("relative", found, reckon(found, written)) for found in re.finditer(form, folded))


def _next(found: re.Match[str], written: date) -> Period | None:
    years = range(written.year, written.year + 9)  # 29 February can be eight years away
    days = (_period(str(year), **found.groupdict()) for year in years)
    return next((day for day in days if day and day.last >= written.toordinal()), None)


def _period(year: str, month: str, day: str = "") -> Period | None:
    try:
        first = date(int(year), MONTHS.get(month) or int(month), int(day or 1))
    except ValueError:
        return None
    days = 1 if day else calendar.monthrange(first.year, first.month)[1]
    return Period(first.toordinal(), first.toordinal() + days - 1)
