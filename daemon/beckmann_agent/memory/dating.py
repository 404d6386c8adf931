"""The day on which an entry was said, by its own marks, its headings or its file."""

import re
from datetime import date, timedelta
from functools import lru_cache

from beckmann_agent.language.dates import dates, mentions, period
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.provenance import distilled_on

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_OPENING = 40  # characters


def day_in(text: str) -> date | None:
    """A month counts as its first day."""
    found = period(text)
    return date.fromordinal(found.first) if found else None


def own_day(entry: Entry, latest: date) -> date | None:
    """By our stamp, a pattern block's field, or the daily note that it was distilled from."""
    marked = entry.origin != "other" or entry.kind == "pattern"
    return distilled_on(entry.text) or (entry.written(latest) if marked else None)


def opening_day(text: str) -> date | None:
    """Only a date that an entry starts with is its own. A later one is its subject."""
    if not _YEAR.search(text, 0, _OPENING):
        return None
    opening = re.sub(r"^\W+", "", text[:_OPENING])
    return next((each.day for each in dates(opening) if each.start == 0 and each.kind == "full"), None)


@lru_cache(maxsize=256)
def heading_day(context: str, file_name: str, latest: date) -> date | None:
    """Of the innermost heading that has one. "3 May" takes its year from above, or is the last by `latest`."""
    headings = context.split(" › ")
    for depth in reversed(range(len(headings))):
        if found := period(headings[depth]):
            return date.fromordinal(found.first)
        if any(map(str.isdigit, headings[depth])):
            years = _YEAR.findall(" ".join((file_name, *headings[:depth])))
            middle = date(int(years[-1]), 7, 2) if years else latest - timedelta(days=181)
            yearless = (each.day for each in mentions(headings[depth], middle) if each.kind == "yearless")
            if day := next(yearless, None):
                return day
    return None
