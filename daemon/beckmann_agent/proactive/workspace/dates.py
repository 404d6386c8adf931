"""Birthdays, deadlines and appointments in a line of text.

A date counts only beside a word that makes it an event, and only in forms that have one reading: general date parsers
take "we" for Wednesday and "may" for May, and a false reminder costs more trust than a missed one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from beckmann_agent.proactive.workspace.sentences import sentences

_MONTHS = (
    "jan(?:uary|uar)?|января|enero|janvier",
    "feb(?:ruary|ruar)?|февраля|febrero|février",
    "mar(?:ch)?|märz|марта|marzo|mars",
    "apr(?:il)?|апреля|abril|avril",
    "may|mai|мая|mayo",
    "jun[ei]?|июня|junio|juin",
    "jul[yi]?|июля|julio|juillet",
    "aug(?:ust)?|августа|agosto|août",
    "sep(?:t|tember)?|сентября|septiembre|septembre",
    "o[ck]t(?:ober)?|октября|octubre|octobre",
    "nov(?:ember)?|ноября|noviembre|novembre",
    "de[cz](?:ember)?|декабря|diciembre|décembre",
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?:de )?(?P<year>\d{4})\b)?"
_FORMS = (
    r"(?<![\w-])(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?![\d-])",
    r"(?<![\w.])(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})\b",
    r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
    r"(?:(?<=: )|(?<=\bam )|(?<=\bon )|(?<=\bis )|(?<=\bbis ))(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?!\w)(?P<year>)",
    r"(?<![\w./])(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)(?:/(?P<year>\d{4}))?(?![\w/])",
    r"(?<![\w./])(?P<day>1[3-9]|[23]\d)/(?P<month>\d\d|\d(?=/))(?:/(?P<year>\d{4}))?(?![\w/])",
    r"(?<![\w./:-])(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)(?=[.,;)]|$)(?P<year>)",
    rf"\b{_DAY}\.? (?:of |de )?{_MONTH}{_YEAR}",
    rf"\b{_MONTH} (?:the )?{_DAY}\b(?!:){_YEAR}",
)
_RELATIVE = re.compile(
    rf"\b(?:(?P<tomorrow>tomorrow)|in (?P<count>\d\d?) (?P<unit>day|week)s?"
    rf"|(?<!every )(?<!last )(?P<weekday>{'|'.join(WEEKDAYS)}))\b"
)
_YEARLY = re.compile(
    r"birthday|\bb-?day|\bborn\b|\bturns \d|anniversary"
    r"|geburtstag|hochzeitstag|день рождения|cumpleaños|anniversaire|生日|纪念日"
)
_ONCE = re.compile(
    r"deadline|\bdue\b(?! to)|\bexpir|\brenew|\bappointment|\bsubmi|\bcloses\b|\bexam\b|\binterview"
    r"|\bconference|\bwedding|\bflight\b|\blaunch(?!ed)|\bends\b|\bruns out|\bmeeting\b|\bdentist|\bdoctor|\bparty\b"
    r"|\bpresentation|\bdemo\b|\bhearing\b|\bcut-?off|\bno later than|\bremind me|\bgoes live"
    r"|\b(?:by|before) (?=the \d|\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|\w+day))"
    r"|frist|abgabe|termin\b|fällig|дедлайн|\bсрок|fecha límite|date limite|截止|到期"
)
_OVER = re.compile(r"\b(?<!\bbe )(?:cancell?ed|called off|done|submitted|missed|expired|renewed)\b|^~~|^\[x\]")
_PAST = re.compile(r"\b(?:was|were|had|went|attended)\b(?! (?:\w+ )?(?:moved|postponed|extended|pushed|set|scheduled))")
_BOOKKEEPING = re.compile(r"\((?:confirmed|corrected|learned|used|added|updated|noted|since|memory/)[^)]*\)")
_ENTRY_DATE = re.compile(r"^\W*\d{4}-\d\d-\d\d\W+")  # when it was noted, if another date follows


@dataclass(frozen=True)
class Event:
    text: str
    month: int
    day: int
    year: int | None
    yearly: bool

    def next_on(self, today: date) -> date | None:
        """The first time that it falls on or after `today`."""
        for year in (self.year,) if self.year and not self.yearly else (today.year, today.year + 1):
            leap_day = self.yearly and (self.month, self.day) == (2, 29)
            day = _valid(year, self.month, self.day) or (date(year, 2, 28) if leap_day else None)
            if day and day >= today:
                return day
        return None


def events(text: str, written: date | None) -> list[Event]:
    """`written` is the day on which the text was noted, if known; it settles "Friday" and a missing year."""
    found = []
    text = _BOOKKEEPING.sub("", text)
    if (undated := _ENTRY_DATE.sub("", text)) != text and any(_absolute(undated.lower())):
        text = undated
    for sentence in sentences(text):
        lower = sentence.lower()
        yearly = bool(_YEARLY.search(lower))
        coming = yearly or (_ONCE.search(lower) and not _PAST.search(lower))
        if coming and not _OVER.search(lower) and not lower.endswith("?"):
            days = list(_absolute(lower)) or list(_relative(lower, written))
            found += [_anchored(Event(sentence.strip(), *day, yearly), written) for day in days]
    return found


def mentions_event(sentence: str) -> bool:
    return bool(events(sentence, date(2000, 1, 1)))


def first_date(text: str, today: date) -> date | None:
    """The first date that is spelled out, with or without an event beside it."""
    for month, day, year in _absolute(text.lower()):
        return _valid(year, month, day) if year else Event(text, month, day, None, False).next_on(today)
    return None


def without_dates(text: str) -> str:
    """What an event is about, for telling whether two lines mean the same one."""
    return re.sub(
        "|".join((_YEARLY.pattern, _ONCE.pattern, rf"\b(?:{'|'.join(_MONTHS)})\b", r"\d+\w*")), " ", text.lower()
    )


def _anchored(event: Event, written: date | None) -> Event:
    day = event.next_on(written) if written and not event.year else None
    return Event(event.text, event.month, event.day, day.year, event.yearly) if day else event


def _absolute(text: str) -> Iterator[tuple[int, int, int | None]]:
    for form in _FORMS:
        for found in re.finditer(form, text):
            name = found["month"]
            month = int(name) if name.isdigit() else next(n for n, m in enumerate(_MONTHS, 1) if re.fullmatch(m, name))
            if _valid(2000, month, int(found["day"])):
                yield month, int(found["day"]), int(found["year"]) if found["year"] else None
        text = re.sub(form, " ", text)


def _relative(text: str, written: date | None) -> Iterator[tuple[int, int, int]]:
    if written is None or not (found := _RELATIVE.search(text)):
        return
    if found["weekday"]:
        ahead = (WEEKDAYS.index(found["weekday"]) - written.weekday() - 1) % 7 + 1
    else:
        ahead = 1 if found["tomorrow"] else int(found["count"]) * (7 if found["unit"] == "week" else 1)
    day = written + timedelta(days=ahead)
    yield day.month, day.day, day.year


def _valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
