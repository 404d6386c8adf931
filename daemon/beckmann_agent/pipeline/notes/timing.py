"""Order and lengths of time: the model says which note tells of each event, and code reckons with their days."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from beckmann_agent.language.dates import Mention, Period, dates, spoken
from beckmann_agent.language.messages import alternatives
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.words import is_english, term_set
from beckmann_agent.pipeline.notes.days import meant
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.facts import Facts, has_the_names
from beckmann_agent.pipeline.notes.grounding import Known, source_of
from beckmann_agent.pipeline.notes.history import History
from beckmann_agent.pipeline.notes.inquiry import Finding, Inquiry, Value
from beckmann_agent.pipeline.notes.reader import Reader, Reading, Sureness
from beckmann_agent.pipeline.notes.tallies import times
from beckmann_agent.storage.markup import shorten

_DAYS = {"day": 1.0, "week": 7.0, "month": 30.44, "year": 365.25}
_UNASKED = (("year", 1095), ("month", 90), ("day", 0))  # the unit for a question that names none, from so many days
_EXACT = 80  # characters by which a day may stand further off than "last weekend", and still be taken
_STEM = 4  # letters: "Linas" is "Lina"
_MOST_OF_A_DAY = 25  # entries


@dataclass(frozen=True)
class Event:
    what: str
    note: Excerpt
    days: Period
    planned_in: Sequence[Excerpt] = ()  # the note that gave another day, before it was moved

    @property
    def day(self) -> date:
        return date.fromordinal((self.days.first + self.days.last) // 2)


def ordered(facts: Facts, notes: Sequence[Excerpt], *, last: bool) -> Finding | None:
    inquiry = facts.reader.inquiry
    events = _as_asked(_events(facts, notes, 2)[1], inquiry)
    asked = f"{inquiry.text} {inquiry.typed}"
    if len(events) < 2 or not all(Known([e.note, *e.planned_in], inquiry.today, asked).says(e.what) for e in events):
        events = _by_their_words(facts, notes)
    if len(events) < 2:
        return None
    events.sort(key=lambda event: event.day, reverse=last)
    chosen, *others = events
    if all(other.day == chosen.day for other in others):
        return Finding([inquiry.phrase("same_day", day=inquiry.day(chosen.day))], [each.note for each in events])
    rest = ", ".join(f"{other.what} ({_when(other, inquiry)})" for other in others)
    line = inquiry.phrase("last" if last else "first", event=chosen.what, day=_when(chosen, inquiry), others=rest)
    return Finding([line], [each.note for each in events])


def lasted(facts: Facts, notes: Sequence[Excerpt], *, until_today: bool, may_be_stated: bool) -> Finding | None:
    inquiry = facts.reader.inquiry
    stated, events = _events(facts, notes, 1 if until_today else 2)
    if stated and may_be_stated and _is_length(stated.words) and (until_today or not _dates_an_event(stated)):
        if (odds := facts.reader.odds(stated.words, stated.note)) >= Sureness.SURE:
            return facts.with_history(stated, [], notes)
        if odds >= Sureness.LEANING and not any(event.note.mentioned() for event in events):
            return None  # the days on which a length was told say nothing of it
    days = sorted({event.day for event in events if has_the_names(event.note, notes, inquiry)})
    if len(days) > 1:
        line = f"{_span((days[-1] - days[0]).days, inquiry)} ({inquiry.day(days[0])} – {inquiry.day(days[-1])})"
    elif days and until_today:
        span = _span(abs((inquiry.today - days[0]).days), inquiry)
        span = span if may_be_stated else inquiry.phrase("ago" if days[0] <= inquiry.today else "ahead", span=span)
        line = f"{span} ({_when(events[0], inquiry)})"
    else:
        return None
    return Finding([line], [event.note for event in events])


def last_time(reader: Reader, notes: Sequence[Excerpt]) -> Finding | None:
    inquiry = reader.inquiry
    events = (_event(Reading(value.words, value.note), [], inquiry) for value in times(reader, notes))
    past = sorted((each for each in events if each and each.day <= inquiry.today), key=lambda each: each.day)
    for event in past[:-3:-1]:
        day = spoken(event.day, today=event.day)
        if has_the_names(event.note, notes, inquiry) and reader.confirms(day, event.note):
            return Finding([_when(event, inquiry)], [event.note])
    return None


def diary(inquiry: Inquiry, notes: Sequence[Excerpt]) -> Finding | None:
    """The entries as they stand. Of a day's entry that plans for another day, nothing happened on that day."""
    if not notes or inquiry.when is None:
        return None
    shown = notes[-_MOST_OF_A_DAY:]
    several = len({note.day for note in shown}) > 1
    lines = [f"{inquiry.day(note.day)}: {note.told}" if several and note.day else note.told for note in shown]
    earlier = [f"… (+{len(notes) - len(shown)})"] if len(notes) > len(shown) else []
    return Finding([*earlier, *(shorten(line, 300) for line in lines)], shown)


def _events(facts: Facts, notes: Sequence[Excerpt], least: int) -> tuple[Value | None, list[Event]]:
    """No events if one of them has no note or no day."""
    reader = facts.reader
    shown = sorted(reader.fitting(notes), key=lambda note: note.age)
    most = (
        least
        if least < 2 or len(re.findall(r",|\band\b", reader.inquiry.text)) < 2 or alternatives(reader.inquiry.text)
        else 4
    )
    stated, readings = reader.events(shown, least, most) if shown else (None, [])
    if len({reading.words for reading in readings}) == len(readings):  # else only their numbers tell them apart
        readings = [_recounted(reading, shown) for reading in readings]
    cited = next((each.note for each in readings if each.note), None)
    source = source_of(stated, cited, shown, reader.inquiry.today, "") if stated else None
    events: list[Event] = []
    for reading in readings:
        if not (event := _event(reading, events, reader.inquiry)):
            events = []
            break
        events.append(event)
    events = [_as_last_planned(event, facts) for event in events]
    return Value(stated, source) if stated and source else None, events


def _as_last_planned(event: Event, facts: Facts) -> Event:
    """A day that was still to come when it was noted may have been moved since."""
    if not event.days.day or (event.note.day and event.days.day <= event.note.day):
        return event
    inquiry = replace(facts.reader.inquiry, text=f"When is {event.what}?", as_asked="")
    planned = Value(spoken(event.day, today=event.day), event.note)
    latest = History(replace(facts.reader, inquiry=inquiry), facts.search).latest(planned, facts.search(event.what))
    days = [] if latest is planned else latest.note.mentioned(latest.words)
    return Event(event.what, latest.note, meant(days[0], latest.note, inquiry), [event.note]) if days else event


def _by_their_words(facts: Facts, notes: Sequence[Excerpt]) -> list[Event]:
    """Where the reader fails: the alternatives of which just one note has every word."""
    inquiry = facts.reader.inquiry
    events: list[Event] = []
    for option in alternatives(inquiry.as_asked or inquiry.text):
        words = {term[:_STEM] for term in term_set(option)}
        telling = {note.place: note for note in notes if words and words <= {term[:_STEM] for term in note.terms}}
        if len(telling) == 1 and (event := _event(Reading(option, *telling.values()), events, inquiry)):
            events.append(_as_last_planned(event, facts))
    return events


def _recounted(reading: Reading, notes: Sequence[Excerpt]) -> Reading:
    """A small model miscounts. A note with more of the event's words is the one that it meant."""
    words = term_set(reading.words)
    best = max(filter(None, (reading.note, *notes)), key=lambda note: (len(words & note.terms), bool(note.periods())))
    cited = len(words & reading.note.terms) if reading.note else len(words) // 2
    return replace(reading, note=best) if len(words & best.terms) > cited else reading


def _as_asked(events: list[Event], inquiry: Inquiry) -> list[Event]:
    """Two events get the question's own words for them, where it is clear which is which."""
    options = alternatives(inquiry.as_asked or inquiry.text)
    if len(options) != 2 or len(events) != 2:
        return events
    own = [term_set(option) - term_set(other) for option, other in zip(options, options[::-1], strict=True)]

    def fit(order: list[Event]) -> int:
        pairs = zip(own, order, strict=True)
        return sum(len(words & event.note.terms) + len(words & term_set(event.what)) for words, event in pairs)

    order = max(events, events[::-1], key=fit)
    if fit(order) == fit(order[::-1]):
        return events
    if not all(words & event.note.terms for words, event in zip(own, order, strict=True)) and all(
        map(is_english, (*options, *(event.note.text for event in order)))
    ):
        return []
    return [replace(event, what=option) for option, event in zip(options, order, strict=True)]


def _event(reading: Reading, others: Sequence[Event], inquiry: Inquiry) -> Event | None:
    """On the date that stands nearest to its words, else on the day of its note."""
    if (note := reading.note) is None:
        return None
    words = term_set(reading.words)
    stated = [part for part in sentences(note.written) if not is_question(part)] or sentences(note.written)
    sentence = max(
        stated, key=lambda part: (len(words & term_set(part)), bool(note.mentioned(part)), part == note.core)
    )
    places = [found.start() for found in re.finditer(r"\w+", sentence) if term_set(found[0]) & words] or [0]
    taken = [other.days for other in others if other.note is note]
    named = [each for each in note.mentioned(sentence) if each.period not in taken]
    if not named:  # "I use those pads. I got them a month ago."
        later = note.mentioned(note.written.partition(sentence)[2] if note.day and not taken else None)
        named = [
            each
            for each in later
            if each.period not in taken and (taken or not note.day or each.period.days_from(note.day) < 0)
        ]

    def distance(mention: Mention) -> int:
        return min(abs(mention.start - place) for place in places) - _EXACT * bool(mention.day)

    if nearest := min(named, key=distance, default=None):
        return Event(reading.words, note, meant(nearest, note, inquiry))
    return Event(reading.words, note, Period.of(note.day)) if note.day else None


def _is_length(words: str) -> bool:
    return len(words.split()) <= 8 and not dates(words)


def _dates_an_event(length: Value) -> bool:
    """The "3 months" of "3 months ago"."""
    written = length.note.written
    return any(
        length.words in written[each.start : each.end] and each.period.days_from(length.note.day) < 0
        for each in length.note.mentioned()
        if length.note.day
    )


def _when(event: Event, inquiry: Inquiry) -> str:
    return f"{'' if event.days.day else '≈ '}{inquiry.day(event.day)}"


def _span(days: int, inquiry: Inquiry) -> str:
    def is_asked(unit: str) -> bool:
        plural = inquiry.phrase(unit).split()[1]
        return bool(re.search(rf"\b{plural}" if plural.isascii() else plural, inquiry.text, re.IGNORECASE))

    unit = next(filter(is_asked, _DAYS), None) or next(unit for unit, least in _UNASKED if days >= least)
    unit = unit if round(days / _DAYS[unit]) else "day"
    count = round(days / _DAYS[unit])
    return f"{count} {inquiry.phrase(unit).split()[count != 1]}"
