"""When an item of the checklist is due, and what in its words looks like a time but was not read."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from difflib import get_close_matches
from functools import cache

from beckmann_agent.language.date_grammar import calendar_names
from beckmann_agent.language.dates import dates
from beckmann_agent.language.periods import months_on
from beckmann_agent.language.rhythms import Rhythm, rhythm, time_word, without_weekday, word
from beckmann_agent.language.words import unaccented

MISSED_FOR = timedelta(days=30)
_LONGEST = 400  # characters of an item in which its time is looked for
_LEAD = re.compile(r"(.{1,70}?)(?<!:)(?::(?:\s|$)|\s[-–—]\s)")
# Checklists know only days. The others are what Obsidian's plugins say of an item, and are not its time.
_PASSED_OVER = re.compile(
    r"(?:\b(?:at|um) )?\b\d\d?(?::\d\d ?(?:[ap]m)?| ?[ap]m| uhr)\b|\bat \d\d?\b(?![./-])|(?:➕|\bcreated::) ?[\d-]+"
    r"|(?<=day )(?:morning|afternoon|evening|night)s?\b|https?://\S+|`[^`]*`"
)
_FIGURES = re.compile(
    r"(?<![\w./-])(?:\d{1,4}([/-])\d\d?\1\d{2,4}|\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d?\.\d\d?|\d\d\.\d\d\.(?:\d\d)?"
    r"|(?:^|(?<=\bon |\bby )|(?<=\bdue ))\d\d?/\d\d?)(?![\w/-]|\.\d)"
)


@dataclass(frozen=True)
class Schedule:
    """With no rhythm, the item is due once, on `start`."""

    start: date | None = None
    rhythm: Rhythm | None = None
    end: date | None = None

    def is_due(self, today: date, last: date | None, seen: date) -> bool:
        """`seen` is the day on which the item was first read. A day that was missed since then is made up for."""
        if (self.start and today < self.start) or (self.end and today > self.end):
            return False
        if not (every := self.rhythm):
            return last is None and not self.has_passed(today)
        if every.months and self.start and not (every.weekdays or every.month_days):
            every = replace(every, month_days=frozenset({self.start.day}))
        if not (every.weekdays or every.month_days):
            return last is None or today >= months_on(last, every.months) + timedelta(days=every.days)
        first = max(last + timedelta(days=1) if last else seen, self.start or date.min, today - timedelta(days=366))
        days = (today - timedelta(days=n) for n in range((today - first).days + 1))
        return any(every.falls_on(day, self.start or seen) for day in days)

    def next_day(self, today: date, last: date | None, seen: date) -> date | None:
        if self.start and self.start > today and not self.rhythm:
            return self.start
        days = (today + timedelta(days=n) for n in range(367))
        return next((day for day in days if self.is_due(day, last, seen)), None)

    def has_passed(self, today: date) -> bool:
        return self.rhythm is None and self.start is not None and today - self.start > MISSED_FOR


@dataclass(frozen=True)
class Reading:
    schedule: Schedule | None
    unread: str = ""  # the words, folded
    only_time: bool = False  # what stands before the colon says nothing else


def read(text: str, seen: date, *, is_task: bool) -> Reading:
    """ "Friday" and "3 May" are the next such day after `seen`. Only a task may name such a day in passing."""
    folded = unaccented(" ".join(re.sub(r"[*_]{2,}|\\", "", text[:_LONGEST]).split())).lower()
    folded = _PASSED_OVER.sub(lambda found: " " * len(found[0]), re.sub(r"(?<=\d)[–—−](?=\d)", "-", folded))
    lead = len(found[1]) if (found := _LEAD.match(folded)) else 0
    folded = re.sub(r"(?<=\d):(?!\d)", ";", folded)  # or "Dec 1:" would be the start of a time of day
    every, rest = rhythm(folded)
    days: dict[str, date] = {}
    for mention in dates(rest, seen):
        role = _role(rest[: mention.start], every, in_lead=mention.start < lead)
        is_named = mention.start < lead or (mention.day and mention.kind != "relative")
        is_ahead = is_task and mention.period.first >= seen.toordinal()
        if role and role not in days and mention.kind != "stamp" and (is_named or is_ahead):
            at_end = role == "end" or re.search(rf"\b{word('end_of')} $", rest[: mention.start])
            days[role] = date.fromordinal(mention.period.last if at_end else mention.period.first)
            rest = rest[: mention.start] + " " * (mention.end - mention.start) + rest[mention.end :]
    schedule = Schedule(days.get("start"), every, days.get("end")) if every or days else None
    rest = without_weekday(rest, days["start"]) if "start" in days else rest
    is_led = rest[:lead] != folded[:lead]
    doubt = _in_lead(is_led).search(rest[:lead]) or (None if is_led else _anywhere(bool(every)).search(rest))
    doubt = doubt or (_qualifier(folded, rest, every, lead if is_led else 0) if schedule else None)
    unread = "" if not doubt else folded[:lead] if doubt.start() < lead else doubt[0]
    return Reading(
        schedule, " ".join(unread.split()), is_led and not re.search(r"\w{4}", _joints().sub("", rest[:lead]))
    )


def _qualifier(folded: str, rest: str, every: Rhythm | None, lead: int) -> re.Match[str] | None:
    """Words that move, limit or repeat the time that was read, and were not read with it. A `lead` holds the time."""
    if every:
        span = rf"\b{word('lasts')}(?: \w+){{1,3}} (?!min|hour|stund|hora|heure){time_word()}|\b\d+ times\b(?! \w)"
        within = rf"\b{word('within')} (?:{'|'.join(calendar_names('months'))}|20\d\d|(?:the )?{word('seasons')})\b"
        limits = (found for found in re.finditer(span, rest) if not re.search(r" (?:the|next) \w+$", found[0]))
        return next(limits, None) or re.search(within, folded[:lead] if lead else rest)
    before_time = re.finditer(rf"\b\w{{3,7}}(?= (?:other |\d+ )?{time_word()})", folded)
    misspelt = (found for found in before_time if get_close_matches(found[0], ["every", "jeden"], cutoff=0.8))
    moved = re.search(rf"(?:\w+ )?{time_word()} {word('moves')}\b", rest) if not lead else None
    return moved or next(misspelt, None)


def _role(before: str, every: Rhythm | None, *, in_lead: bool) -> str:
    """Beside a rhythm, a date in the item's own words is only what the item is about."""
    if not every:
        return "start"
    if re.search(rf"\b{word('ends')}(?: the)? $", before):
        return "end"
    is_start = in_lead or every.months == 12 or re.search(rf"(?<!\w){word('starts')}\W*(?:on |the )*$", before)
    return "start" if is_start else ""


@cache
def _joints() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{word('starts')}|{word('ends')})\b")


@cache
def _in_lead(is_led: bool) -> re.Pattern[str]:
    """What stands before the colon is mostly a time, so less is needed there. "Bug 12" is none."""
    figures = r"\b20\d\d\W*$|\d[./-]\d|\d(?:st|nd|rd|th)\b|^\W*(?:q|kw|cw|w|week )?\d+\W*$|\d[年月日]"
    beside = rf"|\d|\b{word('exceptions')}\b" if is_led else ""
    return re.compile(rf"{time_word()}|^{word('every')}\b|{word('unread')}|{figures}{beside}")


@cache
def _anywhere(has_rhythm: bool) -> re.Pattern[str]:
    often = (
        rf"\b(?:{word('every')}|(?:once|twice|times) (?:a|per))(?: [\w-]+){{0,2}} (?:{time_word()}|\d+[snrt][tdh]\b)"
    )
    no_such_day = rf"\b(?:29|3\d)(?:st|th|\.)? (?:of )?(?!may)(?=[a-z]{{3}})(?!day|week|month|year|hour){time_word()}"
    but = rf"|\b(?:except \w+|{word('exceptions')} (?:on |in )?{time_word()})" if has_rhythm else ""
    return re.compile(rf"{_FIGURES.pattern}|{often}|{no_such_day}|{word('unread')}{but}")
