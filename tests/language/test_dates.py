import unicodedata
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.language.dates import dates

SATURDAY = date(2026, 12, 19)


@pytest.mark.parametrize(
    ("span", "day", "kind"),
    [
        ("2027-01-04", "2027-01-04", "full"),
        ("12/30/2026", "2026-12-30", "full"),
        ("8 мая 2027", "2027-05-08", "full"),
        (unicodedata.normalize("NFD", "3. März 2027"), "2027-03-03", "full"),
        ("20261225", "2026-12-25", "stamp"),
        ("24th of December", "2026-12-24", "yearless"),
        ("Jan 4", "2027-01-04", "yearless"),
        ("29 February", "2028-02-29", "yearless"),
        ("1月4日", "2027-01-04", "yearless"),
        ("tomorrow", "2026-12-20", "relative"),
        ("in 2 weeks", "2027-01-02", "relative"),
        ("Saturday", "2026-12-26", "relative"),
    ],
)
def test_a_date_has_its_span_and_its_day(span, day, kind):
    text = f"Zoe\u0308… ﬁles it {span}, at noon"
    assert [(text[each.start : each.end], str(each.day), each.kind) for each in dates(text, SATURDAY)] == [
        (span, day, kind)
    ]


def test_without_the_day_of_writing_only_dates_with_a_year_are_read():
    text = "Friday, 3 May, June 2020 or 2021-01-02"
    assert [text[each.start : each.end] for each in dates(text)] == ["June 2020", "2021-01-02"]
    assert len(dates(text, SATURDAY)) == 4


@pytest.mark.parametrize("text", ["we may", "3/4", "open 24/7", "Python 3.11.", "31 February", "see Marco 3 times"])
def test_what_has_another_reading_is_no_date(text):
    assert dates(text, SATURDAY) == []


@given(st.text(alphabet="0123 -./年月may\u0308…", max_size=30))
def test_spans_lie_in_the_text_and_apart(text):
    edges = [edge for each in dates(text, SATURDAY) for edge in (each.start, each.end)]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
