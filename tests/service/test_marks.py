"""A box that is marked in any way gives a result or an error, and only a plain tick gives consent."""

import pytest

from beckmann_agent.outbox import document
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.delivery import marks
from beckmann_agent.pipeline.delivery.words import meaning
from beckmann_agent.storage import markup
from tests.support.daemon import DEEP

TICKS = [
    *(f"- [{mark}] yes" for mark in (*"Xх×ｘχ✓☒+", "xx", "✔\ufe0f", "\u200bx")),
    *(
        f"{start} yes"
        for start in ("- \\[x\\]", "• [x]", "\\- \\[X\\]", "– [x]", "［ｘ］", "- 【x】", "☑", "- ✅", "1. [x]")
    ),
    "-\xa0[x]\xa0yes",
    "- [x] **yes**",
    *(
        f"- [x] yes {stamp}"
        for stamp in (
            " [completion:: 2026-12-25]",
            "(completion:: 2026-12-25T10:00)",
            "➕ 2026-12-24 ✅ 2026-12-25 ^a1b2c3",
            "@done(26-12-25 10:00)",
            "@{2026-12-25} #done",
            "✅ [[2026-12-25]]",
            "done:2026-12-25",
            "<!-- checked -->",
        )
    ),
]
UNCLEAR = [
    *(f"- [x] yes {more}" for more in ("❌ 2027-01-02", "[cancelled:: 2027-01-02]", "<!-- not yet -->", "%% no %%")),
    *(f"- [x] yes {more}" for more in ("#cancelled", "@cancelled(27-01-02)", "⛔", "[completion:: never]")),
    *("- [ ] yes ✅ 2027-01-02", "- [ ] yes <- this one"),
    *(f"- [{mark}] yes" for mark in (*"✗❌-/?!>no0", "no", "yes", "x?", "not now")),
    *(f"{start} yes" for start in ("- [ ]x", "- [ ] x", "- x [ ]", "x- [ ]", "- [x", "- x]", "- (x)", "- x", "-")),
    *("- [ ] [x] yes", "- [[x]] yes", "- [ ] yes x", "- [ ] yes ✓", "- [ ] yes\n\nYes please"),
    *("- [x] ~~yes~~", "- [x] yes?", "- [x] yes but not with the graph", "- [x] yes (not yet)", "- [x] sure thing"),
]


def page(route="offer", answer="Text.", **edits):
    text = document.render(Result("q-1", "Why?", route, "none", "low", answer, name="q"), base="q")
    for label, line in edits.items():
        text = text.replace(f"- [ ] {label.replace('_', ' ')}\n", f"{line}\n")
    return document.parse(text, "q")


@pytest.mark.parametrize("line", TICKS)
def test_a_plain_tick_counts(line):
    offer, answer = page(yes=line), page("standard", redo=line.replace("yes", "redo"))
    assert (marks.ticked_consent(offer), marks.doubt(offer)) == ("yes", None)
    assert (marks.ticked_requests(answer), marks.doubt(answer)) == (["redo"], None)


@pytest.mark.parametrize("line", UNCLEAR)
def test_any_other_mark_is_told_and_is_no_consent(line):
    offer = page(yes=line)
    assert marks.ticked_consent(offer) is None
    assert [*marks.doubt(offer).lines.values()] == [line.split("\n")[-1]]


@pytest.mark.parametrize("line", ["- [/] go deep", "- x go deep", "- [x] go deep later", "- [ ]x go deep"])
def test_an_unclear_mark_in_an_answer_is_told(line):
    answer = page("standard", go_deep=line)
    assert (marks.ticked_requests(answer), [*marks.doubt(answer).lines.values()]) == ([], [line])


def test_a_yes_waits_while_another_box_is_in_doubt_but_not_for_one_that_is_struck_out():
    doubtful = page(yes="- [x] yes", no="- [x] no, on second thoughts")
    assert marks.ticked_consent(doubtful) is None and marks.doubt(doubtful)
    plain = page(yes="- [✓] yes", no="- [✗] no", maybe_later="- [-] maybe later")
    assert (marks.ticked_consent(plain), marks.doubt(plain)) == ("yes", None)


@pytest.mark.parametrize(
    "said",
    [
        "- [-] yes",
        "[/] yes",
        "yes ❌",
        "yes ✖",
        "yes [-]",
        "( ) yes",
        "y\u0336e\u0336s",
        *(f"{mark} yes" for mark in "✗☐✖⛔✕🛑"),
    ],
)
def test_a_reply_that_is_struck_out_is_no_yes(said):
    assert meaning(said) is None


@pytest.mark.parametrize("said", ["- [x] yes", "- [✓] yes ✅ 2026-12-25", "✅ yes", "yes 👍🏽", "Yes, please! :)"])
def test_a_reply_may_be_a_ticked_box(said):
    assert meaning(said) == "yes"


def test_what_a_plugin_adds_to_any_box_is_no_mark():
    assert marks.doubt(page(no="- [ ] no ➕ 2027-01-02 ^a1b2")) is None


def test_deleting_the_other_boxes_is_told():
    assert marks.doubt(page(no="", maybe_later=""))


@pytest.mark.parametrize("route", ["offer", "standard", "graph"])
def test_notes_and_a_models_text_are_no_marks(route):
    prose = markup.prose("- [✓] go deep\n- [×] yes\n• [x] redo\n☑ wrong\n- \\[x\\] yes\n\nNo\n\n[1] Smith")
    notes = "\n\nNo idea yet, ask Ana.\n- [ ] call Ben\n[a](b.md)"
    read = page(route, prose, no=f"- [ ] no{notes}", redo=f"- [ ] redo{notes}\n- [x] buy milk")
    assert (marks.ticked_consent(read), marks.ticked_requests(read), marks.doubt(read)) == (None, [], None)


def test_the_error_names_the_line_comes_once_and_the_offer_still_works(desk):
    desk.drop("q.txt", DEEP)
    desk.run_once()
    offer, path = desk.read("q.offer.md"), desk.outbox / "q.offer.md"
    path.write_text(offer.replace("- [ ] yes", "- [✗] yes"))
    desk.run_once()
    assert f"line {offer.splitlines().index('- [ ] yes') + 1} " in desk.read("q.error.md")
    (desk.outbox / "q.error.md").unlink()
    desk.run_once()
    assert desk.results() == ["q.offer.md"]
    path.write_text(offer.replace("- [ ] no", "• [×] no [completion:: 2026-12-25]"))
    desk.run_once()
    assert desk.result("q").reason == "declined"
