from datetime import date

import pytest

from beckmann_agent.proactive.workspace.events import events


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mum turns 70 on 3 January.", [(1, 3)]),
        ("Jonas was born on 2 January 1990", [(1, 2)]),
        ("The report needs to be done by 4 January", [(1, 4)]),
        ("The deadline was moved to Sept. 3", [(9, 3)]),
        ("Leo's birthday is 12/30", [(12, 30)]),
        ("Birthday of Kim: 30.12.", [(12, 30)]),
        ("2026-12-30: deadline for the 2 grant forms", [(12, 30)]),
        ("2026-12-20: the lease ends 31 Dec", [(12, 31)]),
        ("2026-12-20: meeting with the bank on Jan 4", [(1, 4)]),
        ("The deadline is 3/4", []),
        ("My flight was on 2 January", []),
        ("We launched on 3 January", []),
        ("The launch needs Python 3.11.", []),
        ("The meeting room is open 24/7", []),
    ],
)
def test_coming_events_are_told_from_other_numbers(text, expected):
    assert [(event.day.month, event.day.day) for event in events(text, date(2026, 12, 25))] == expected
