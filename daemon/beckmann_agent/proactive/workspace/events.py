"""Birthdays, deadlines and appointments. A date counts only beside a word that makes it an event."""

import re
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from beckmann_agent.language.dates import MONTHS, Kind, dates
from beckmann_agent.language.words import key, unaccented
from beckmann_agent.proactive.workspace.prose import prose_sentences

SPELLED_OUT = ("full", "yearless")
_ANY_DAY = date(2000, 1, 1)  # stands in where the day of writing is unknown or does not matter
_YEARLY = re.compile(
    r"birthday|\bb-?day|\bborn\b|\bturns \d|anniversary"
    r"|geburtstag|hochzeitstag|день рождения|cumpleaños|anniversaire|生日|纪念日"
)
_OCCASION = (
    r"deadline|\bdue\b(?! to)|\bexpir|\brenew|\bappointment|\bsubmi|\bcloses\b|\bexam\b|\binterview"
    r"|\bconference|\bwedding|\bflight\b|\blaunch(?!ed)|\bends\b|\bruns out|\bmeeting\b|\bdentist|\bdoctor|\bparty\b"
    r"|\bpresentation|\bdemo\b|\bhearing\b|\bcut-?off|\bno later than|\bremind me|\bgoes live"
    r"|frist|abgabe|termin\b|fällig|дедлайн|\bсрок|fecha límite|date limite|截止|到期"
)
_BY = r"\b(?:by|before) (?=the \d|\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\w+day))"
_ONCE = re.compile(f"{_OCCASION}|{_BY}")
WORDINGS = (_YEARLY.pattern, _OCCASION, _BY)
_OVER = re.compile(r"\b(?<!\bbe )(?:cancell?ed|called off|done|submitted|missed|expired|renewed)\b|^~~|^\[x\]")
_PAST = re.compile(r"\b(?:was|were|had|went|attended)\b(?! (?:\w+ )?(?:moved|postponed|extended|pushed|set|scheduled))")
_BOOKKEEPING = re.compile(r"\((?:confirmed|corrected|learned|used|added|updated|noted|since|memory/)[^)]*\)")
_ENTRY_DATE = re.compile(r"^\W*\d{4}-\d\d-\d\d\W+")  # when it was noted, if another date follows


@dataclass(frozen=True)
class Event:
    text: str
    day: date
    yearly: bool
    any_year: bool  # it comes every year, or nothing tells its year

    def next_on(self, today: date) -> date | None:
        """The first time that it falls on or after `today`."""
        for year in (today.year, today.year + 1) if self.any_year else (self.day.year,):
            last = monthrange(year, self.day.month)[1]
            day = date(year, self.day.month, min(self.day.day, last))
            if day >= today and (self.yearly or self.day.day <= last):  # a birthday on 29 February is kept on the 28th
                return day
        return None


def events(text: str, written: date | None) -> list[Event]:
    """`written` is the day on which the text was noted, if known; it settles "Friday" and a missing year."""
    found = []
    text = _BOOKKEEPING.sub("", text)
    if (undated := _ENTRY_DATE.sub("", text)) != text and _days(undated, None):
        text = undated
    for sentence in prose_sentences(text):
        lower = sentence.lower()
        yearly = bool(_YEARLY.search(lower))
        coming = yearly or (_ONCE.search(lower) and not _PAST.search(lower))
        if coming and not _OVER.search(lower) and not lower.endswith("?"):
            for day, kind in _days(sentence, written):
                found.append(Event(sentence.strip(), day, yearly, yearly or (kind == "yearless" and not written)))
    return found


def mentions_event(sentence: str) -> bool:
    return bool(events(sentence, _ANY_DAY))


def without_dates(text: str) -> str:
    """What an event is about, for telling whether two lines mean the same one."""
    rest = re.sub(rf"{_YEARLY.pattern}|{_ONCE.pattern}|\d+\w*", " ", text.lower())
    return " ".join(word for word in key(rest).split() if unaccented(word) not in MONTHS)


def _days(text: str, written: date | None) -> Sequence[tuple[date, Kind]]:
    """Those spelled out; failing that, the first like "Friday"."""
    days = [(each.day, each.kind) for each in dates(text, written or _ANY_DAY) if each.day]
    spelled = [(day, kind) for day, kind in days if kind in SPELLED_OUT]
    return spelled if spelled or not written else [(day, kind) for day, kind in days if kind == "relative"][:1]
