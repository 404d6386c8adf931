"""Whether the names, numbers and dates of an answer stand in what it was made from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property

from beckmann_agent.language.amounts import misstated, numbers
from beckmann_agent.language.dates import WEEKDAYS, Mention, Period, mentions
from beckmann_agent.language.names import names
from beckmann_agent.language.tongues import ENGLISH, tongue_of
from beckmann_agent.language.words import all_terms, stem, term_set
from beckmann_agent.pipeline.notes.excerpts import Excerpt

_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+\w|\b(?:https?://|www\.)\S*[\w/]")
_LIST_NUMBER = re.compile(r"(?m)^\s*\d{1,2}[.)] ")
_SHARED = 0.5  # of a short answer's words; the rest may be the reader's own way to put them


@dataclass(frozen=True)
class Known:
    notes: Sequence[Excerpt]
    today: date
    also: str = ""  # the question

    def unsupported(self, text: str, tongue: str = ENGLISH) -> list[str]:
        """The dates, numbers, addresses and names in the text that stand in none of the sources."""
        found: list[str] = []
        rest = _LIST_NUMBER.sub("", text)
        for mention in reversed(mentions(rest, self.today)):
            if mention.kind != "relative":
                written, rest = rest[mention.start : mention.end], f"{rest[: mention.start]} {rest[mention.end :]}"
                found += [] if self._has_date(mention, written) else [written]
        found += [str(number) for number in numbers(rest) - self._numbers]
        found += misstated(rest, self._text)
        found += [address for address in _ADDRESS.findall(rest) if address.casefold() not in self._text.casefold()]
        found += [day for day in WEEKDAYS if len(day) > 5 and stem(day) in set(all_terms(rest)) - self._words]
        return found + [name for name in names(rest, tongue) if not self._has_name(name)]

    def says(self, answer: str) -> bool:
        """For a few words that were to be copied. In another language only their names and numbers can be checked."""
        if not any(map(str.isalnum, answer)):
            return False
        if any(each.kind == "relative" for each in mentions(answer, self.today)) and not self._has_relative(answer):
            return False
        tongue, own = tongue_of(self._text), term_set(answer)
        if self.unsupported(answer, "German" if "German" in (tongue, tongue_of(self.also)) else ENGLISH):
            return False
        if mentions(answer, self.today) or numbers(answer) or len(own & self._words) > _SHARED * len(own):
            return True
        if not own:
            return bool(re.search(rf"(?<!\w){re.escape(answer.strip('. '))}(?!\w)", self._text, re.IGNORECASE))
        return bool(self.also) and any(tongue_of(note.text) != tongue_of(self.also) for note in self.notes)

    @cached_property
    def _text(self) -> str:
        return "\n".join([*(note.told for note in self.notes), self.also])

    @cached_property
    def _words(self) -> set[str]:
        days = (day for period in self._periods if (day := period.day))
        weekdays = {day.isoweekday() for day in days}
        return {*all_terms(self._text), *(stem(name) for name, number in WEEKDAYS.items() if number in weekdays)}

    @cached_property
    def _numbers(self) -> set[Decimal]:
        afternoons = {Decimal(int(hour) - 12) for hour in re.findall(r"\b(1[3-9]|2[0-3]):\d\d", self._text)}
        return numbers(self._text) | afternoons | {Decimal(note.day.year) for note in self.notes if note.day}

    @cached_property
    def _periods(self) -> list[Period]:
        asked = (each.period for each in mentions(self.also, self.today))
        spelled_out = (each.period for note in self.notes for each in note.mentioned(note.text))
        return [*(period for note in self.notes for period in note.periods()), *spelled_out, *asked]

    def _has_name(self, name: str) -> bool:
        """The letters of a code such as KX7731 are no word of their own."""
        return set(all_terms(name)) <= self._words or bool(re.search(rf"{name}\d|\d{name}", self._text))

    def _has_relative(self, answer: str) -> bool:
        """The reader may put a note's "tomorrow" in another language, or name the weekday of its date."""
        weekday = any(stem(day) in self._words & set(all_terms(answer)) for day in WEEKDAYS)
        noted = (each for note in self.notes for each in mentions(note.written, self.today))
        return weekday or any(each.kind == "relative" for each in noted)

    def _has_date(self, mention: Mention, written: str) -> bool:
        def parts(ordinal: int) -> tuple[int, ...]:
            day = date.fromordinal(ordinal)
            whole_year = mention.period.last - mention.period.first > 31
            return day.year * (mention.kind != "yearless"), day.month * (not whole_year), day.day * bool(mention.day)

        ends = (end for period in self._periods if period.day or not mention.day for end in (period.first, period.last))
        return parts(mention.period.first) in map(parts, ends) or written.casefold() in self._text.casefold()


def source_of(words: str, cited: Excerpt | None, others: Iterable[Excerpt], today: date, asked: str) -> Excerpt | None:
    """The note that says it. A small model copies better than it counts, so the one that it cites may be another."""
    notes = [*filter(None, [cited]), *others]
    alone = (note for note in notes if Known([note], today).says(words))
    with_question = (note for note in notes[:1] if note is cited and Known([note], today, asked).says(words))
    return next(alone, None) or next(with_question, None)
