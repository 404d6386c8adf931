"""A line of history, as the archive holds it."""

from datetime import date

import pytest

from beckmann_agent.memory.markdown.entries import Entry, Retired, struck_out

DAY, EARLIER = date(2026, 12, 19), date(2026, 3, 2)


@pytest.mark.parametrize(
    ("note", "read"),
    [
        ("2026-12-19, from memory.md, superseded by “x”", (None, DAY, "memory.md", None, "superseded by “x”")),
        ("2026-12-19, from projects/shop.md, said 2026-03-02, why", (EARLIER, DAY, "projects/shop.md", "shop", "why")),
        ("2026-12-19, from memory.md, project shop, said 2026-03-02, why", (EARLIER, DAY, "memory.md", "shop", "why")),
        ("withdrawn", (None, None, "", None, "withdrawn")),
    ],
)
def test_it_gives_back_its_text_and_its_days(note, read):
    text = "Use <b> and [x](y) (always), from 9:00"
    assert Entry(struck_out(Entry(f"- {text}"), note, DAY)).retired == Retired(text, *read)


def test_a_line_that_someone_else_struck_out_is_not_history():
    assert Entry("- ~~milk~~ (bought)").retired is None
