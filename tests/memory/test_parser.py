from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beckmann_agent.memory.markdown.entries import Entry, bullet
from beckmann_agent.memory.markdown.parser import load, parse
from beckmann_agent.memory.passages import memory_sources, passages
from beckmann_agent.scope import Scope
from tests.memory.folders import write

TODAY = date(2026, 12, 19)


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("- a\n  - child\n- b\n", ["- a\n  - child", "- b"]),
        ("- Run:\n\n```\n- no\n# no\n```\n- b\n", ["- Run:\n\n```\n- no\n# no\n```", "- b"]),
        ("Wrapped\nprose.\n\n    code\n", ["Wrapped\nprose.\n\n    code"]),
        ("Steps:\n1. a\n2. b\n", ["Steps:\n1. a\n2. b"]),
        ("## 2026-05-01\nA\n- b\n\n---\n## Other\n- c\n", ["## 2026-05-01\nA\n- b\n\n---", "- c"]),
        ("### Charts\n- **Correction:** a\n- **Count:** 2\n", ["### Charts\n- **Correction:** a\n- **Count:** 2"]),
        ("**Work**\n- a\n- b\n", ["**Work**\n- a\n- b"]),
        ("Steps:\n- Run:\n\n```\nx\n```\n- b\n", ["Steps:\n- Run:\n\n```\nx\n```\n- b"]),
        ("<div>\n\n- a\n\n</div>\n", ["<div>\n\n- a\n\n</div>"]),
        ("<rules>\n\n" + "- a\n" * 50 + "\n</rules>\n", ["- a"] * 50),
        ("-\xa0pasted\n-\xa0bullets\n", ["-\xa0pasted", "-\xa0bullets"]),
        ("1、一\n2、二\n", ["1、一", "2、二"]),
        ("a | b\n--|--\n1 | 2\n", ["1 | 2"]),
        ("<details>\n\n- a\n\n</details>\n", ["<details>\n\n- a\n\n</details>"]),
        ("---\nk: v\n---\n<!--\n- sample\n-->\nInherits: global\n\n- Created: 2026-01-01\n- (no archives yet)\n", []),
        ("- a\u2028b\x0cc\n", ["- a\u2028b\x0cc"]),
    ],
)
def test_an_entry_is_what_a_reader_would_call_one(text, entries):
    assert [entry.raw for entry in parse(text).entries] == entries


@pytest.mark.parametrize(
    ("name", "entries", "confirmed"),
    [("untouched-template", 0, 0), ("chinese-sections", 96, 14), ("tables", 103, 14), ("dated-blocks", 27, 5)],
)
def test_the_shared_folders(name, entries, confirmed, shared):
    found = load(shared / "memory-folders" / name / "memory.md").entries
    assert (len(found), sum(entry.confirmed for entry in found)) == (entries, confirmed)


@pytest.mark.parametrize(
    ("heading", "confirmed"),
    [
        *((title, True) for title in ("Confirmed Preferences", "已确认偏好", "Bestätigte Vorlieben", "Подтверждённые")),
        *(
            (title, False)
            for title in ("Unconfirmed", "Not yet confirmed", "待确认", "Unbestätigt", "Неподтверждённые")
        ),
    ],
)
def test_a_heading_confirms_in_several_languages(heading, confirmed):
    assert parse(f"## {heading}\n- a rule\n").entries[0].confirmed is confirmed


def test_counters_do_not_change_which_entry_it_is():
    plain, counted = Entry("- Round prices last"), Entry("* Round prices last (used 6x)")
    assert (counted.key, counted.counter) == (plain.key, 6)
    assert Entry("- Sort by due date (corrected 12-30)").written(TODAY) == date(2025, 12, 30)


@pytest.mark.parametrize(
    "text",
    [
        "# no heading",
        "[x] no tick",
        "<!-- open",
        "1. one",
        "a | b `c` <b>",
        "C:\\new\\*.md",
        "two\n## lines",
        "run\n  x\n```",
    ],
)
def test_any_text_is_one_entry_that_reads_as_it_was_given(text):
    first, second = parse(bullet(text, "user", TODAY) + "\n- next\n").entries
    assert (first.text, first.origin, second.origin) == (text, "user", "other")


PIECES = [
    "- a",
    "  - b",
    "",
    "text",
    "```",
    "## 2026-01-01",
    "# T",
    "| a |",
    "|---|",
    "---",
    "<!--",
    "-->",
    "    c",
    "> q",
    "k: v",
]


@settings(max_examples=200)
@given(*[st.lists(st.sampled_from([*PIECES, "\n## H", "\n<!-- c -->", "[a]: b"]), max_size=10)] * 4)
def test_parsing_from_an_earlier_version_gives_the_same(above, old, new, below):
    earlier, text = parse("\n".join(above + old + below)), "\n".join(above + new + below)
    assert parse(text, earlier) == parse(text)


def test_sources_cover_every_tier_and_keep_personas_apart(settings):
    memory, workspace = settings.memory_dir, settings.workspace_dir
    expected = {
        memory / "memory.md": ("hot", None, None),
        memory / "projects" / "shop.md": ("warm", None, "shop"),
        memory / "archive" / "domains" / "a.md": ("cold", None, None),
        memory / "corrections.md": ("corrections", None, None),
        workspace / "memory" / "2026-12-01.md": ("daily", None, None),
        workspace / "personas" / "tech" / "index.md": ("warm", "tech", None),
        workspace / "personas" / "tech" / "analyses" / "BKM-20261201-001.md": ("analysis", "tech", None),
    }
    assert memory_sources(Scope.of(settings)) == []
    for path in (*expected, memory / "index.md", memory / ".hidden.md", memory / "memory.md~"):
        write(path, "# Title\n\n## 2026-12-01\n- one\n- two\n")
    sources = memory_sources(Scope.of(settings))
    assert {source.path: (source.tier, source.persona, source.project) for source in sources} == expected
    (daily,) = (source for source in sources if source.tier == "daily")
    found = [(passage.text, passage.line, passage.context) for passage in passages(daily)]
    assert found == [("one", 4, "Title › 2026-12-01"), ("two", 5, "Title › 2026-12-01")]
