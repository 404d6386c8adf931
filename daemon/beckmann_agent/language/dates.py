"""The dates in a note or a question, and a date in words.

General parsers take "we" for Wednesday and "may" for May, so this one knows only forms with one reading. A new language
or a new way to say a date goes into `lists/dates.toml` and `lists/relative_dates.toml`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Literal

from beckmann_agent.language.date_grammar import Grammar, Phrase, Tense, calendar_names, grammars
from beckmann_agent.language.lists import by_language
from beckmann_agent.language.periods import Lean, Period, closest, every_year, on_calendar
from beckmann_agent.language.reckoning import reckoned
from beckmann_agent.language.spelled_dates import MONTHS, YEAR, Kind, spelled
from beckmann_agent.language.words import unaccented
from beckmann_agent.storage.templates import table

__all__ = [
    "MONTHS",
    "WEEKDAYS",
    "Kind",
    "Mention",
    "Period",
    "anchored",
    "asked",
    "dates",
    "in_words",
    "mentions",
    "period",
    "spoken",
]

WEEKDAYS = calendar_names("weekdays", "en")  # Monday is 1
_Use = Literal["note", "question", "reminder"]
_SEASON = 90  # days within which a date needs no year, whatever the tense: "Booked the flight, 8 January"
_CLAUSE = 120  # characters on each side of a date in which its verb is looked for
_CLAUSE_END = re.compile(r"[!?;\n。？！；]|(?<!\d)\.\s")
# Months that are verbs too are months with a capital, or where no verb could stand: "option 3 may fail".
_VERB = re.compile(r"\b(?:may|march|mar)\b")
_AFTER_A_DATE = re.compile(r"\s*(?:[^\w\s]|$)|\s+(?:at|and|or|for|with|last|this|next|i|we|did|is|was)\b")
_BESIDE = re.compile(r"[\s,(（]*(?:the|den|dem|der|le|el|dia)?\s*")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    period: Period
    kind: Kind
    language: str = ""  # of a relative date
    sure: bool = True  # False for a "Friday" that could be the last or the next

    @property
    def day(self) -> date | None:
        return self.period.day


def dates(text: str, written: date | None = None) -> list[Mention]:
    """In the text's order. "3 May" and "Friday" are the next such day, and are read only if `written` is known."""
    return _Reader(text, written, "reminder").mentions() if written or re.search(YEAR, text) else []


def mentions(text: str, written: date) -> list[Mention]:
    """The dates in a note, past and future, as its writer meant them on that day."""
    return _Reader(text, written, "note").mentions()


def asked(text: str, today: date) -> Mention | None:
    """The days that a question is about: the first day that it names, else the first stretch, or a range of them."""
    found = [mention for mention in _Reader(text, today, "question").mentions() if mention.kind != "stamp"]
    if not found:
        return next(iter(dates(text)), None)
    if len(found) > 1 and (_is_framed("between", text, *found[:2]) or _follow_on(*found[:2])):
        return replace(found[0], end=found[1].end, period=_range(*found[:2]))
    chosen = min(found, key=lambda mention: not mention.day)
    week = next((each.period for each in found if each.period.last - each.period.first == 6), None)
    if week and chosen.day and not chosen.sure:  # "two weeks ago, on Monday"
        day = week.first + (chosen.period.first - week.first) % 7
        chosen = replace(chosen, period=Period(day, day))
    first, last, now = chosen.period.first, chosen.period.last, today.toordinal()
    opened = {
        "since": Period(first, max(last, now)),
        "before": Period(1 if first <= now else now, first - 1),
        "after": Period(last + 1, now if last < now else date.max.toordinal()),
    }
    return next((replace(chosen, period=opened[way]) for way in opened if _is_framed(way, text, chosen)), chosen)


def period(text: str, today: date | None = None) -> Period | None:
    """What a question asks about. Without `today`, the first day, or else month, that is named with its year."""
    found = asked(text, today) if today else min(dates(text), key=lambda mention: not mention.day, default=None)
    return found.period if found else None


def anchored(text: str, written: date) -> str:
    """With the date after each "tomorrow" and "last week", so that the text is true on any later day."""
    for mention in reversed(mentions(text, written)):
        if mention.kind == "relative" and mention.sure:
            meant, rest = f" ({in_words(mention.period, mention.language)})", text[mention.end :]
            owning = re.match(r"(?:['’]s\b)?", rest)
            end = mention.end + (owning.end() if owning else 0)
            if not re.match(rf"\s*[(（][^)）]*{YEAR}", text[end:]):
                text = text[:end] + meant + text[end:]
    return text


def spoken(day: date, language: str = "en", today: date | None = None) -> str:
    """In a language given by its code or English name, else as 2027-01-22. A day close to `today` needs no year."""
    near = today is not None and abs((day - today).days) <= _SEASON
    return _filled(day, language, 0, with_year=not near)


def _filled(day: date, language: str, form: int, *, with_year: bool = True) -> str:
    language = {names[0]: code for code, names in by_language("tongues", "names").items()}.get(language, language)
    forms = table("language/lists/dates.toml")["written"].get(language)
    if forms is None:
        return day.isoformat()
    names = by_language("dates", "months").get(language)
    return re.sub(r"\[(.*?)\]", r"\1" if with_year else "", forms[form]).format(
        day="1er" if (language, day.day) == ("fr", 1) else day.day,
        month=names[day.month - 1].partition("/")[0] if names else "",
        number=day.month,
        year=day.year,
    )


def in_words(days: Period, language: str) -> str:
    first, last = date.fromordinal(days.first), date.fromordinal(days.last)
    if days == on_calendar(first.year):
        return str(first.year)
    if days == on_calendar(first.year, first.month):
        return _filled(first, language, 1)
    return " – ".join(dict.fromkeys(spoken(day, language) for day in (first, last)))


def _is_framed(frame: str, text: str, first: Mention, second: Mention | None = None) -> bool:
    last = second or first
    middle = f"@{text[first.end : second.start]}@" if second else "@"
    before, after = (part.replace("@", " ") for part in (text[: first.start][-_CLAUSE:], text[last.end :][:_CLAUSE]))
    outline = unaccented(before + middle + after).lower().replace("’", "'")
    return any(grammar.frames(frame, outline) for grammar in grammars().values())


def _follow_on(first: Mention, second: Mention) -> bool:
    """As in "November and December", or "today or yesterday"."""
    touch = first.period.last + 1 == second.period.first or second.period.last + 1 == first.period.first
    return touch and second.start - first.end <= len(" oder ")


def _range(first: Mention, second: Mention) -> Period:
    """An end without a year takes it from the other: "from 3 May to 9 June 2024", "between November and January"."""
    start, end = first.period, second.period

    def rounds(days: Period) -> list[Period]:
        day = date.fromordinal(days.first)
        return every_year(date.fromordinal(end.last), day.month, day.day if days.day else 0)

    if first.kind == "yearless":
        start = closest(rounds(start), date.fromordinal(end.last), "past") or start
    elif second.kind == "yearless":
        end = closest(rounds(end), date.fromordinal(start.first), "future") or end
    elif (
        start.day and end.day and start.first - end.last in range(1, 7) and not first.sure
    ):  # "from Monday to Wednesday", on a Tuesday
        start = Period.of(start.day, -7)
    return Period(min(start.first, end.first), max(start.last, end.last))


class _Reader:
    """Places are those of the folded text until `mentions` gives them back."""

    def __init__(self, text: str, today: date | None, use: _Use) -> None:
        self._text, self._today, self._use = text, today, use
        self._places: range | list[int] = range(len(text) + 1)
        self._folded = text.lower()
        if not text.isascii():  # folding can change a text's length, so each folded character keeps its place
            letters = ["'" if character == "’" else unaccented(character).lower() for character in text]
            self._places = [*(place for place, folded in enumerate(letters) for _ in folded), len(text)]
            self._folded = "".join(letters)

    def mentions(self) -> list[Mention]:
        """Of two that overlap, one with a year counts, else the longer."""
        found = [*self._spelled(), *self._relative()]
        found.sort(key=lambda each: 0 if each.kind in ("full", "stamp") else 1 + 1 / (each.end - each.start))
        taken: set[int] = set()
        kept = []
        for each in found:
            if taken.isdisjoint(span := range(each.start, each.end)):
                taken.update(span)
                kept.append(each)
        kept.sort(key=lambda each: each.start)
        return [
            replace(each, start=self._places[each.start], end=self._places[each.end])
            for place, each in enumerate(kept)
            if not self._is_spelled_beside(each, kept[max(0, place - 1) : place + 2])
        ]

    def _is_spelled_beside(self, mention: Mention, around: list[Mention]) -> bool:
        """ "Friday, 3 May" is one date, and so is "tomorrow (3 May)"."""
        gaps = ((min(mention.end, other.end), max(mention.start, other.start), other) for other in around)
        return mention.kind == "relative" and any(
            mention.day and other.day and other.kind != "relative" and _BESIDE.fullmatch(self._folded, start, end)
            for start, end, other in gaps
            if other.start > mention.start
            or (other.day and mention.day and other.day.weekday() == mention.day.weekday())
        )

    @cached_property
    def _grammars(self) -> list[Grammar]:
        return [grammar for grammar in grammars().values() if grammar.may_be_in(self._folded)]

    def _spelled(self) -> Iterator[Mention]:
        for found in spelled(self._folded, yearless=self._today is not None):
            days = on_calendar(found.year, found.month, found.day)
            if self._today and not found.year and not self._is_verb(found.start, found.end):
                tense = self._tense(found.start, found.end, self._grammars or [grammars()["en"]])
                days = self._in_some_year(self._today, found.month, found.day, tense)
            if days:
                yield Mention(found.start, found.end, days, found.kind)

    def _relative(self) -> Iterator[Mention]:
        for grammar in self._grammars if self._today else ():
            for phrase in grammar.phrases(self._folded):
                if self._today and not self._is_verb(phrase.start, phrase.end):
                    yield from self._read(phrase, grammar, self._today)

    def _read(self, phrase: Phrase, grammar: Grammar, today: date) -> Iterator[Mention]:
        values = phrase.values
        tense = self._tense(phrase.start, phrase.end, self._kindred(grammar))
        kind: Kind = "full" if "year" in values else "yearless" if "month" in values else "relative"
        floats = phrase.form == "named" and not {"near", "year"} & {*values} and "shift" not in values
        if phrase.form == "ahead" and tense == "past" and self._use != "reminder":
            return  # "finished in three days"
        if floats and "month" in values:
            days = self._in_some_year(today, values["month"], values.get("day", 0), tense)
        else:
            days = reckoned(phrase, today, self._lean(tense), loosely=self._use == "question")
            kind = "relative" if kind == "yearless" else kind
        if days and floats and "weekday" in values and days.day == today and self._means_another(tense):
            days = Period.of(today, 7)
        if days:
            sure = not floats or (tense in ("present", "future") and today not in days)
            yield Mention(phrase.start, phrase.end, days, kind, grammar.language, sure)

    def _kindred(self, grammar: Grammar) -> list[Grammar]:
        """Those that share words with it, so that the sentence may be theirs: April, sábado, 3月."""
        families = (("en", "de"), ("es", "pt"), ("zh", "ja"))
        family = next((each for each in families if grammar.language in each), (grammar.language,))
        return [each for each in self._grammars if each.language in family]

    def _means_another(self, tense: Tense | None) -> bool:
        """Whether "Friday", said on a Friday, is the next one."""
        return self._use == "reminder" or (self._use == "note" and tense == "future")

    def _lean(self, tense: Tense | None) -> Lean:
        if self._use == "reminder" or tense in ("present", "future"):
            return "future"
        return "past" if tense or self._use == "question" else "future"

    def _in_some_year(self, today: date, month: int, day: int, tense: Tense | None) -> Period | None:
        rounds = every_year(today, month, day)
        nearest = closest(rounds, today, "nearest")
        if self._use == "note" and (not tense or (nearest and abs(nearest.days_from(today)) <= _SEASON)):
            return nearest
        return nearest if tense == "present" and self._use != "reminder" else closest(rounds, today, self._lean(tense))

    def _tense(self, start: int, end: int, languages: list[Grammar]) -> Tense | None:
        """A question has one tense. In a note it is the last verb's: "Anna said that it is on Friday"."""
        start, end = self._places[start], self._places[end]
        before = _CLAUSE_END.split(self._text[max(0, start - _CLAUSE) : start].lower().replace("’", "'"))[-1]
        after = _CLAUSE_END.split(self._text[end : end + _CLAUSE].lower().replace("’", "'"))[0]
        marks = [mark for grammar in languages for mark in grammar.tenses(f"{before} {after}")]
        if self._use == "question":
            tenses: tuple[Tense, ...] = ("future", "past", "present")
            return next((tense for tense in tenses if any(tense == each for _, each in marks)), None)
        if any(grammar.points_ahead(before) for grammar in languages):
            return "future"
        marks.sort(key=lambda mark: (mark[0] >= len(before), abs(mark[0] - len(before))))
        nearest = next((tense for _, tense in marks), None)
        return "future" if nearest == "present" and any(tense == "future" for _, tense in marks) else nearest

    def _is_verb(self, start: int, end: int) -> bool:
        written = self._text[self._places[start] : self._places[end]]
        return bool(_VERB.search(written)) and not _AFTER_A_DATE.match(self._folded, end)
