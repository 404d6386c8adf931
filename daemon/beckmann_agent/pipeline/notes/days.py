"""A date that a model copied, as the note's writer meant it."""

import re
from dataclasses import replace
from datetime import date

from beckmann_agent.language.amounts import numbers
from beckmann_agent.language.dates import WEEKDAYS, Mention, Period, anchored, in_words, mentions, spoken
from beckmann_agent.language.messages import is_about_the_past
from beckmann_agent.language.words import term_set
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.inquiry import Inquiry, Value

_WEEKDAY = re.compile(rf"\b(?:{'|'.join(name.title() for name in WEEKDAYS if name.endswith('day'))})\b")
_SAME_YEAR = 180  # days; a date from a note that is no older, or from an undated one such as a birthday, gets no year


def dated(value: Value, inquiry: Inquiry) -> str:
    """An answer that is only a date is written out, so that "tomorrow" stays true."""
    note, words = value.note, value.words.rstrip(".")
    found = note.mentioned(words)
    rest = f"{words[: found[0].start]} {words[found[-1].end :]}" if found else words
    if not found or term_set(rest) or numbers(rest):
        return anchored(words, note.day) if note.day else words
    first = found[0]
    if first.kind == "relative" and not (note.day and (first.sure or is_about_the_past(inquiry.text))):
        return words  # "on Tuesday" may be every week
    days = meant(first, note, inquiry) if len(found) == 1 else replace(first.period, last=found[-1].period.last)
    relative = [meant(each, note, inquiry) for each in note.mentioned(note.core) if each.kind == "relative"]
    # The reader may take the day of writing for the event's, or the first day of "last week".
    if told := [each for each in relative if days.day and (days.day == note.day or days.day in each)]:
        days = told[0]
    if not days.day:
        return in_words(days, inquiry.tongue) if first.kind == "relative" or told else words
    is_recent = not note.day or (inquiry.today - note.day).days <= _SAME_YEAR
    no_year = first.kind == "yearless" and is_recent and days.day != note.day
    return spoken(days.day, inquiry.tongue, days.day if no_year else inquiry.today)


def meant(mention: Mention, note: Excerpt, inquiry: Inquiry) -> Period:
    """A "Friday" that could be the last or the next is the last, if the question is about what has happened."""
    ahead = mention.day and note.day and mention.day > note.day
    if mention.day and ahead and not mention.sure and is_about_the_past(inquiry.text) and _is_told(note):
        return Period.of(mention.day, -7)
    return mention.period


def reckoned_weekday(words: str, note: Excerpt, inquiry: Inquiry) -> str:
    """Asked for the day of the week where a note has only a date, a reader guesses."""
    if not _WEEKDAY.fullmatch(words) or _WEEKDAY.search(note.text):
        return words
    named = [each.day for each in note.mentioned(note.core)] or [note.day] * is_about_the_past(inquiry.text)
    day = next(iter(named), None)
    return with_right_weekdays(f"{words}, {spoken(day, today=inquiry.today)}", inquiry.today) if day else words


def with_right_weekdays(text: str, today: date) -> str:
    """A model guesses the weekday of a date."""
    for found in reversed([*_WEEKDAY.finditer(text)]):
        following = next(iter(mentions(text[found.end() :], today)), None)
        if following and following.day and following.kind != "relative" and following.start <= len(", the "):
            name = max((name for name, number in WEEKDAYS.items() if number == following.day.isoweekday()), key=len)
            text = f"{text[: found.start()]}{name.title()}{text[found.end() :]}"
    return text


def _is_told(note: Excerpt) -> bool:
    """ "Dentist on Friday" is a plan; "I won on Friday" has its subject."""
    return bool(re.search(r"\b(?:I|[Ww]e) \w", note.core))
