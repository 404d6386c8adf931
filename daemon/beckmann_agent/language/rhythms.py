"""How often something comes round: "every other Friday", "monthly on the 15th". Texts are folded first."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

from beckmann_agent.language.date_grammar import calendar_names
from beckmann_agent.language.words import unaccented
from beckmann_agent.storage.templates import table

LAST = -1
_ORDINAL = r"(?:[12]?\d|3[01])(?:st|nd|rd|th)"


@dataclass(frozen=True)
class Rhythm:
    """Every so many days or months; on certain days of the week or the month, if it names any."""

    days: int = 0
    months: int = 0
    weekdays: frozenset[int] = frozenset()  # Monday is 1
    month_days: frozenset[int] = frozenset()
    place: int = 0  # of the weekday in its month

    def falls_on(self, day: date, since: date) -> bool:
        """For one that names days. Weeks and months are counted from the first such day on or after `since`."""
        if not self._is_named(day):
            return False
        first = next((each for n in range(62) if self._is_named(each := since + timedelta(days=n))), since)
        if self.months:
            return ((day.year - first.year) * 12 + day.month - first.month) % self.months == 0
        return ((day - first).days + first.weekday()) // 7 % max(1, self.days // 7) == 0

    def _is_named(self, day: date) -> bool:
        length = monthrange(day.year, day.month)[1]
        if self.month_days:
            return day.day in {length if each == LAST else min(each, length) for each in self.month_days}
        in_place = day.day + 7 > length if self.place == LAST else self.place in (0, (day.day + 6) // 7)
        return in_place and day.isoweekday() in self.weekdays


_UNITS = {
    "day": Rhythm(days=1),
    "week": Rhythm(days=7),
    "fortnight": Rhythm(days=14),
    "month": Rhythm(months=1),
    "quarter": Rhythm(months=3),
    "year": Rhythm(months=12),
    "weekend": Rhythm(days=7, weekdays=frozenset({6, 7})),
    "working": Rhythm(days=7, weekdays=frozenset(range(1, 6))),
}


@cache
def word(name: str) -> str:
    """The pattern for one kind of word in `lists/rhythms.toml`."""
    return f"(?:{table('language/lists/rhythms.toml')[name]})"


@cache
def time_word() -> str:
    """The pattern for any name of a weekday, a month, a unit of time or a rhythm."""
    names = [*_weekdays(), *calendar_names("months")]
    return rf"\b(?:(?:{'|'.join(names)})s?|{_any('unit')}|{_any('adverb')})\b"


def rhythm(folded: str) -> tuple[Rhythm | None, str]:
    """The first rhythm, and the text with its words blanked."""
    matches = ((found, build) for pattern, build in _forms() if (found := pattern.search(folded)))
    if not (first := min(matches, key=lambda match: match[0].start(), default=None)):
        return None, folded
    found, build = first
    read, rest = build(found), _blanked(folded, found)
    if read.weekdays or read.month_days:
        return read, rest
    on = rf"[ ,(]+{word('on')} "
    if read.months and (more := re.compile(rf"{on}(?:the )?{_month_days()}").match(rest, found.end())):
        read, rest = replace(read, month_days=_days_of_month(more)), _blanked(rest, more)
    elif read.months and (more := re.compile(rf"{on}the {_placed()}").match(rest, found.end())):
        read, rest = replace(_in_month(more), months=read.months), _blanked(rest, more)
    elif read.days and not read.days % 7 and (more := re.compile(on + _listed()).match(rest, found.end())):
        read, rest = replace(read, weekdays=_days_of_week(more[0])), _blanked(rest, more)
    return read, rest


def without_weekday(folded: str, day: date) -> str:
    """Blanks the name of that day's weekday, as in "Friday, 15 January". Another weekday's stays."""
    names = "|".join(name for name, number in _weekdays().items() if number == day.isoweekday())
    return re.sub(rf"\b(?:{names})\b", lambda found: " " * len(found[0]), folded)


@cache
def _forms() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Rhythm]]]:
    every, count = word("every"), rf"(?:(?P<count>[1-9]\d{{0,2}}|{_any('count')}) )?"
    of_month = r"(?:of|in) (?:the|every|each) month"
    # "Weekly: water the plants" is a rhythm; "read the weekly report" is not.
    alone = rf"(?! (?!(?:{word('on')}|{word('starts')}|{word('ends')}|at|um)\b)\w)"
    habitual = "|".join(calendar_names("weekdays", "en", "de"))
    forms: dict[str, Callable[[re.Match[str]], Rhythm]] = {
        rf"(?:{every} )?{_placed()} {of_month}": _in_month,
        rf"{every} (?=first|1st|last){_placed()}": _in_month,
        rf"(?:{every} )?{_month_days(then=of_month)}": lambda found: Rhythm(months=1, month_days=_days_of_month(found)),
        rf"{every} {count}(?P<unit>{_any('unit')})": _by_unit,
        rf"(?:^|(?<=\bon ))(?=\w+s\b|\w+ days)(?P<unit>{word('working_days')}|weekends)": _by_unit,
        rf"(?P<unit>{_any('adverb')}){alone}": _by_unit,
        rf"{every} (?P<count>other )?{_listed()}": _by_weekday,
        rf"(?=(?:{habitual})s\b){_listed()}": _by_weekday,
        rf"^(?=\w+ ?(?:[-–]|to) ?{_weekday()}){_listed()}": _by_weekday,
    }
    return [(re.compile(rf"\b{form}\b"), build) for form, build in forms.items()]


def _by_unit(found: re.Match[str]) -> Rhythm:
    unit = _UNITS[_name_of(found["unit"], "unit") or _name_of(found["unit"], "adverb")]
    count = 1 if found["unit"].startswith(("hour", "min")) else _count(found)
    return replace(unit, days=unit.days * count, months=unit.months * count)


def _by_weekday(found: re.Match[str]) -> Rhythm:
    return Rhythm(days=7 * _count(found), weekdays=_days_of_week(found[0]))


def _in_month(found: re.Match[str]) -> Rhythm:
    place = table("language/lists/rhythms.toml")["places"][found["place"]]
    return Rhythm(months=1, weekdays=_days_of_week(found["weekday"]), place=place)


def _count(found: re.Match[str]) -> int:
    said = (found.groupdict().get("count") or "1").strip()
    return int(said if said.isdecimal() else _name_of(said, "count"))


def _days_of_week(text: str) -> frozenset[int]:
    days: list[int] = []
    for found in re.finditer(rf"(?P<to>[-–] ?|\b{word('to')} )?\b(?P<name>{'|'.join(_weekdays())})s?\b", text):
        day = _weekdays()[found["name"]]
        between = range(days[-1], days[-1] + (day - days[-1]) % 7) if days and found["to"] else ()
        days += [*(each % 7 + 1 for each in between), day]
    return frozenset(days)


def _days_of_month(found: re.Match[str]) -> frozenset[int]:
    named = re.findall(r"\d+|first|start|beginning|last|end", found["days"])
    return frozenset(int(each) if each.isdecimal() else LAST if each in ("last", "end") else 1 for each in named)


def _month_days(then: str = "") -> str:
    one = rf"(?:{_ORDINAL}|first|last|start|beginning|end)(?: day)?"
    after = f" {then}" if then else rf"\b(?! (?:of )?{time_word()})"
    return rf"(?P<days>{one}(?:(?:,| and| &) (?:the )?{one})*){after}"


def _placed() -> str:
    return rf"(?P<place>{'|'.join(table('language/lists/rhythms.toml')['places'])}) (?P<weekday>{_weekday()})"


def _listed() -> str:
    joint = rf"\.?(?: ?[-–/&+] ?|,? (?:{word('and')} |{word('to')} )?|,)(?:{word('every')} )?"
    return rf"{_weekday()}(?:{joint}{_weekday()})*"


def _weekday() -> str:
    return rf"(?:{'|'.join(_weekdays())})s?\b"


@cache
def _weekdays() -> dict[str, int]:
    rules = table("language/lists/rhythms.toml")
    return {**calendar_names("weekdays", *rules["languages"]), **rules["short_weekdays"]}


@cache
def _spellings(kind: str) -> list[tuple[str, str]]:
    """Each unit, adverb or count by its name, with a pattern. Those that begin with another come first."""
    rules, grammars = table("language/lists/rhythms.toml"), table("language/lists/relative_dates.toml")
    own = {
        "unit": [("working", rules["working_days"]), *rules["units"].items()],
        "adverb": [*rules["adverbs"].items()],
        "count": [("2", "other|second|2nd|zweite[ns]?"), ("3", "third|3rd")],
    }
    shared = (each for language in rules["languages"] for each in grammars[language].get(kind, {}).items())
    return [(name, unaccented(pattern)) for name, pattern in (*own[kind], *shared)]


def _any(kind: str) -> str:
    return "|".join(pattern for _, pattern in _spellings(kind))


def _name_of(said: str, kind: str) -> str:
    return next((name for name, pattern in _spellings(kind) if re.fullmatch(pattern, said)), "")


def _blanked(text: str, found: re.Match[str]) -> str:
    return text[: found.start()] + " " * len(found[0]) + text[found.end() :]
