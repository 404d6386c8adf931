"""Dates that are written out, with a month's name or in figures. Only forms with one reading count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from beckmann_agent.language.date_grammar import calendar_names

# full: with its year. stamp: part of a name, as in BKM-20261225-001. The last two are read from the day of writing.
Kind = Literal["full", "stamp", "yearless", "relative"]


@dataclass(frozen=True)
class Spelled:
    start: int
    end: int
    kind: Kind
    year: int  # 0 where it is not given, like the day
    month: int
    day: int


def _one_of(group: str, names: dict[str, int]) -> str:
    return rf"(?<![a-zа-я])(?P<{group}>{'|'.join(names)})(?![a-zа-я])"


MONTHS = calendar_names("months")
YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = _one_of("month", MONTHS) + r"\.?"
_ENGLISH_MONTH = _one_of("month", calendar_names("months", "en"))
_M, _D = r"(?P<month>[01]?\d)", r"(?P<day>[0-3]?\d)"
_DAY = rf"{_D}(?:st|nd|rd|th|er|o|\.)?"
_NO_MONTH = r"(?P<day>1[3-9]|[23]\d)"  # 03/04/2026 is March in one country and April in the next
_OF = r",?\s*(?:(?:of|de)\s+)?"
# Of two that overlap, the first counts.
_SPELLED: tuple[tuple[Kind, str], ...] = (
    ("stamp", rf"(?<=[a-z_-]){YEAR}[-/._]{_M}[-/._]{_D}"),
    ("full", rf"{YEAR}\s?[-/._年년]\s?{_M}\s?[-/._月월]\s?{_D}[日号일]?"),
    ("stamp", rf"{YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)"),
    ("full", rf"{_D}\.{_M}\.{YEAR}"),
    ("full", rf"{_M}/{_NO_MONTH}/{YEAR}"),
    ("full", rf"{_NO_MONTH}/{_M}/{YEAR}"),
    ("full", rf"{_DAY}{_OF}{_MONTH}{_OF}{YEAR}"),
    ("full", rf"{_MONTH}\s*(?:the )?{_DAY}(?:,\s*|\s+){YEAR}"),
    ("full", rf"{_MONTH}{_OF}{YEAR}"),
    ("full", rf"{YEAR}[-年년]\s?{_M}月?"),
    ("yearless", rf"(?:(?<=: )|(?<=\b(?:am|on|is) )|(?<=\bbis )){_D}\.{_M}\.(?!\w)"),
    ("yearless", rf"(?<![\w./]){_M}/{_NO_MONTH}(?![\w/])"),
    ("yearless", rf"(?<![\w./]){_NO_MONTH}/(?P<month>\d\d)(?![\w/])"),
    ("yearless", r"(?<![\w./:-])(?P<month>0[1-9]|1[0-2])-(?P<day>\d\d)(?=[.,;)]|$)"),
    ("yearless", rf"\b{_DAY} (?:of |de )?{_MONTH}"),
    (
        "yearless",
        rf"{_ENGLISH_MONTH}\.? (?:the )?{_D}(?:st|nd|rd|th)?\b(?![:%]|[.,]\d| times\b|, 1[0-8]\d\d\b)",
    ),
)


def spelled(folded: str, *, yearless: bool) -> Iterator[Spelled]:
    for kind, form in _SPELLED:
        if yearless or kind != "yearless":
            for found in re.finditer(rf"(?<!\d){form}(?!\d)", folded):
                parts = found.groupdict()
                month, day = MONTHS.get(parts["month"]) or int(parts["month"]), int(parts.get("day", 0))
                if month and (day or "day" not in parts):
                    yield Spelled(*found.span(), kind, int(parts.get("year", 0)), month, day)
