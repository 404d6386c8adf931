"""Stretches of the calendar, and the arithmetic on them."""

import calendar
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

Lean = Literal["past", "nearest", "future"]


@dataclass(frozen=True)
class Period:
    """Days as `date.toordinal` counts them, both ends included."""

    first: int
    last: int

    @classmethod
    def of(cls, day: date, later: int = 0) -> "Period":
        return cls(day.toordinal() + later, day.toordinal() + later)

    @property
    def day(self) -> date | None:
        return date.fromordinal(self.first) if self.first == self.last else None

    def __contains__(self, day: date) -> bool:
        return self.first <= day.toordinal() <= self.last

    def days_from(self, day: date) -> int:
        """Negative if it lies before that day, and 0 if it holds it."""
        return max(self.first - day.toordinal(), 0) or min(self.last - day.toordinal(), 0)


def on_calendar(year: int, month: int = 0, day: int = 0) -> Period | None:
    """A day, a month or a year; None if there is no such one."""
    try:
        first = date(year, month or 1, day or 1)
        last = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
    except ValueError:
        return None
    return Period(first.toordinal(), last.toordinal())


def months_on(day: date, months: int) -> date:
    """The same day of that month, or its last."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def in_week(day: date, weeks: int, first: int = 1, last: int = 7) -> Period:
    """Those weekdays, Monday being 1, of the week that lies so many from the day's."""
    sunday = day.toordinal() - day.isoweekday() + 7 * weeks
    return Period(sunday + first, sunday + last)


def every_year(today: date, month: int, day: int = 0) -> list[Period]:
    years = range(today.year - 8, today.year + 9)  # 29 February can be eight years away
    return [period for year in years if (period := on_calendar(year, month, day))]


def closest(periods: Iterable[Period], today: date, lean: Lean, *, other: bool = False) -> Period | None:
    """With `other`, not the one that holds today: that is not "last Tuesday"."""
    away = {period: period.days_from(today) for period in periods if not (other and today in period)}
    side = {"past": -1, "nearest": 0, "future": 1}[lean]
    return min((each for each in away if away[each] * side >= 0), key=lambda each: abs(away[each]), default=None)
