"""Which days a phrase such as "last Tuesday" or "three weeks ago" means, on a given day."""

from datetime import date, timedelta

from beckmann_agent.language.date_grammar import Phrase
from beckmann_agent.language.periods import Lean, Period, closest, every_year, in_week, months_on, on_calendar

_DAYS = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS = {"month": 1, "year": 12}
_SATURDAY, _SUNDAY = 6, 7


def reckoned(phrase: Phrase, today: date, lean: Lean, *, loosely: bool) -> Period | None:
    """`loosely` is for a question: who asks about "three weeks ago" does not mean that very day."""
    try:
        return _named(phrase, today, lean) if phrase.form == "named" else _counted(phrase, today, loosely)
    except (ValueError, OverflowError):  # beyond the calendar
        return None


def _counted(phrase: Phrase, today: date, loosely: bool) -> Period | None:
    unit, count = phrase.unit, phrase.values.get("count", 1) * (-1 if phrase.form in ("ago", "recent") else 1)
    day = months_on(today, count * _MONTHS[unit]) if unit in _MONTHS else today + timedelta(count * _DAYS[unit])
    if phrase.form in ("recent", "coming"):
        return Period(*sorted((day.toordinal(), today.toordinal())))
    if unit == "weekend":
        return in_week(day, 0, _SATURDAY)
    whole = on_calendar(day.year, day.month if unit == "month" else 0) if unit in _MONTHS else Period.of(day)
    if not (whole and loosely) or unit in ("day", "year"):
        return whole
    slack = 15 if unit == "month" else 3
    return Period(min(whole.first, day.toordinal() - slack), max(whole.last, day.toordinal() + slack))


def _named(phrase: Phrase, today: date, lean: Lean) -> Period | None:
    unit, value = phrase.unit, phrase.values.get
    shift, weekday, month, day = value("shift"), value("weekday"), value("month", 0), value("day", 0)
    if (near := value("near")) is not None:
        return Period.of(today, near)
    if year := value("year"):
        return on_calendar(year)
    if shift is not None and unit == "week":
        return in_week(today, shift, weekday or 1, weekday or _SUNDAY)
    if shift is not None and unit == "month":
        then = months_on(today, shift)
        return on_calendar(then.year, then.month, day)
    if shift is not None and unit == "year":
        return on_calendar(today.year + shift, month, day)
    if weekday or unit == "weekend":
        rounds = [in_week(today, weeks, weekday or _SATURDAY, weekday or _SUNDAY) for weeks in range(-3, 4)]
    elif month:
        rounds = every_year(today, month, day)
    elif day:
        months = (months_on(today, number) for number in range(-2, 3))
        rounds = [period for each in months if (period := on_calendar(each.year, each.month, day))]
    else:
        return None  # "my last day"
    if not shift:
        return closest(rounds, today, "future" if shift == 0 and lean == "nearest" and not month else lean)
    side = sorted((each for each in rounds if each.days_from(today) * shift > 0), key=lambda each: each.first * shift)
    return side[abs(shift) - 1]
