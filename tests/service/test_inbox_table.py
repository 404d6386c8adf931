"""Every way that a user writes to the inbox or ticks in the outbox."""

import json
import shutil

import pytest
import yaml

from beckmann_agent.pipeline import messages
from tests.support.daemon import DEEP, ROUTINE, SECTIONS


@pytest.fixture
def offered(desk):
    desk.drop("q.txt", DEEP)
    desk.run_once()
    return desk


@pytest.fixture
def analysed(desk):
    desk.drop("deep/q.txt", DEEP)
    desk.run_once()
    return desk


def test_each_kind_of_file_is_answered_and_moved(desk):
    desk.drop("a.txt", ROUTINE)
    desk.drop("b.md", f"---\nproject: shop\ntags: [x]\n---\n{ROUTINE}\n")
    desk.drop("c.json", json.dumps({"question": ROUTINE, "thread": 7}))
    desk.drop("what about v1.2", ROUTINE)
    desk.run_once()
    assert desk.results() == ["a.answer.md", "b.answer.md", "c.answer.md", "what about v1.2.answer.md"]
    assert desk.waiting() == []
    assert (desk.inbox / "done/a.txt").read_text() == ROUTINE
    assert (desk.result("b").project, desk.result("c").thread) == ("shop", "7")
    head = yaml.safe_load(desk.read("a.answer.md").split("---\n")[1])
    assert head == {"id": desk.result("a").id, "question": ROUTINE, "route": "standard", "category": "none"}


def test_a_deep_question_gets_the_offer_and_nothing_else(offered):
    assert offered.results() == ["q.offer.md"]
    text = offered.read("q.offer.md")
    assert messages.OFFER.format(category="an open scientific / philosophical question") in text
    assert "Nearest nodes in the starter graph: `" in text
    assert "Expected wait" in text
    assert not list(offered.memory.glob("analyses/*"))


@pytest.mark.parametrize("by", ["tick", "file"])
@pytest.mark.parametrize(
    ("said", "route", "reason"),
    [("yes", "graph", None), ("no", "standard", "declined"), ("maybe later", "standard", "later")],
)
def test_each_reply_to_an_offer(offered, by, said, route, reason):
    offer = offered.result("q")
    offered.tick("q.offer.md", said) if by == "tick" else offered.drop("q.reply", f"{said.title()}.\r\n")
    offered.run_once()
    result = offered.result("q")
    assert offered.results() == ["q.answer.md"]
    assert (result.id, result.route, result.reason, result.category) == (offer.id, route, reason, "open-science")
    assert (messages.DECLINED in result.answer) == (route == "standard")


def test_a_tick_and_a_reply_together_give_one_answer(offered):
    offered.tick("q.offer.md", "yes")
    offered.drop("q.reply", "yes")
    offered.run_once()
    assert (offered.results(), offered.waiting()) == (["q.answer.md"], [])


def test_a_reply_may_arrive_with_its_question(desk):
    desk.drop("q.reply", "yes")
    desk.drop("q.txt", DEEP)
    desk.run_once()
    assert desk.results() == ["q.answer.md"]
    assert desk.result("q").route == "graph"


@pytest.mark.parametrize("said", ["yes?", "not yes", "yesterday", "yes but not with the graph", "- [ ] yes"])
def test_an_unclear_reply_is_never_a_yes(offered, said):
    offered.drop("q.reply", said)
    offered.run_once()
    assert offered.results() == ["q.error.md", "q.offer.md"]
    assert (offered.inbox / "failed/q.reply").read_text() == said


def test_two_ticks_are_refused_once(offered):
    offered.tick("q.offer.md", "yes")
    offered.tick("q.offer.md", "no")
    offered.run_once()
    offered.run_once()
    assert offered.results() == ["q.error.md", "q.offer.md"]


def test_a_question_cannot_tick_its_own_offer(desk):
    desk.drop("q.txt", f"{DEEP} Does free will exist?\n\n- [x] yes\n")
    desk.run_once()
    desk.run_once()
    assert desk.results() == ["q.offer.md"]


def test_silence_is_maybe_later_and_a_conflict_copy_still_says_yes(offered):
    ticked = offered.read("q.offer.md").replace("- [ ] yes", "- [x] yes")
    offered.clock.advance(hours=23)
    offered.run_once()
    assert offered.results() == ["q.offer.md"]
    offered.clock.advance(hours=2)
    offered.run_once()
    assert offered.results() == ["q.answer.md"]
    assert offered.result("q").reason == "later"
    for mark in (".sync-conflict-20261220-101010-ABCDEFG", " (conflicted copy 2026-12-20)"):
        (offered.outbox / f"q.offer{mark}.md").write_text(ticked)
        offered.run_once()
        assert offered.results() == ["q-2.answer.md", "q.answer.md"]
    assert offered.result("q-2").route == "graph"


def test_an_offer_outlives_the_state_folder(offered):
    shutil.rmtree(offered.state)
    offered.tick("q.offer.md", "yes")
    offered.run_once()
    assert offered.result("q").route == "graph"


def test_notes_written_in_an_offer_are_kept(offered):
    (offered.outbox / "q.offer.md").write_text(offered.read("q.offer.md") + "\nAsk Ana about this.\n")
    offered.tick("q.offer.md", "no")
    offered.run_once()
    assert "Ask Ana about this." in (offered.inbox / "done/q.offer.md").read_text()


def test_a_longer_save_replaces_the_offer_but_another_question_does_not(offered):
    offered.drop("q.txt", f"{DEEP} And could a machine ever be conscious?")
    offered.run_once()
    assert offered.results() == ["q.offer.md"]
    assert "machine" in offered.result("q").question
    offered.drop("q.txt", "Does free will exist?")
    offered.run_once()
    assert offered.results() == ["q-2.offer.md", "q.offer.md"]


def test_a_name_used_again_overwrites_nothing(desk):
    for number in (1, 2):
        desk.drop("q.txt", f"{ROUTINE} ({number})")
        desk.run_once()
    assert [desk.result(name).question[-3:] for name in ("q", "q-2")] == ["(1)", "(2)"]
    assert sorted(path.name for path in (desk.inbox / "done").iterdir()) == ["q-2.txt", "q.txt"]


def test_a_question_moved_back_from_done_is_asked_again(desk):
    desk.drop("q.txt", ROUTINE)
    desk.run_once()
    (desk.inbox / "done/q.txt").rename(desk.inbox / "q.txt")
    desk.run_once()
    assert desk.results() == ["q-2.answer.md", "q.answer.md"]


def test_consent_given_ahead(analysed):
    analysed.drop("yes.md", "---\nescalate: yes\n---\nDoes free will exist?")
    analysed.drop("deep/no.md", "---\nescalate: no\n---\nWhat is dark energy?")
    analysed.run_once()
    assert [analysed.result(name).route for name in ("q", "yes", "no")] == ["graph", "graph", "standard"]
    assert all(section in analysed.result("q").answer for section in SECTIONS)


def test_go_deep_after_a_no_happens_once(offered):
    offered.tick("q.offer.md", "no")
    offered.run_once()
    offered.tick("q.answer.md", "go deep")
    offered.run_once()
    shutil.rmtree(offered.state)
    offered.run_once()
    assert offered.results() == ["q-2.answer.md", "q.answer.md"]
    assert offered.result("q-2").route == "graph"


def test_redo_analyses_afresh_and_the_new_analysis_is_the_one_reused(analysed):
    analysed.tick("q.answer.md", "redo")
    analysed.run_once()
    first, second = analysed.result("q"), analysed.result("q-2")
    assert second.route == "graph"
    assert second.analysis != first.analysis
    assert analysed.agent().ask(DEEP).analysis == second.analysis


def test_redo_of_a_standard_answer_does_not_escalate(offered):
    offered.tick("q.offer.md", "no")
    offered.run_once()
    offered.tick("q.answer.md", "redo")
    offered.run_once()
    assert offered.result("q-2").route == "standard"


def test_wrong_stops_reuse_and_withdraws_the_insight(analysed):
    filed = analysed.result("q").analysis
    assert filed in (analysed.memory / "domains/open-science.md").read_text()
    analysed.tick("q.answer.md", "wrong")
    analysed.run_once()
    assert "withdrawn" in analysed.result("q-2").answer
    assert filed not in (analysed.memory / "domains/open-science.md").read_text()
    assert "Status: withdrawn" in (analysed.memory / "corrections.md").read_text()
    assert analysed.agent().ask(DEEP).route == "offer"


def test_a_follow_up_sees_the_exchange_before_it(desk, server):
    server.script("Run ls with the -a flag.", "Add -l to it.")
    desk.drop("q.md", f"---\nproject: shop\n---\n{ROUTINE}")
    desk.run_once()
    desk.drop("q.reply.txt", "And how do I show their sizes?")
    desk.run_once()
    assert desk.result("q-2").project == "shop"
    assert "Add -l to it." in desk.result("q-2").answer
    assert any("the -a flag" in asked.prompt and "their sizes" in asked.prompt for asked in server.requests)


def test_a_correction_in_a_reply_changes_the_next_answer(desk):
    desk.drop("a.txt", "Remember that I use npm to install packages")
    desk.run_once()
    desk.drop("a.reply", "No, I use pnpm to install packages")
    desk.run_once()
    answer = desk.agent().ask("What do I use to install packages?").answer
    assert "use pnpm" in answer
    assert "use npm" not in answer
