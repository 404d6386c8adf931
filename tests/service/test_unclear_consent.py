"""Things that look like a yes and are not one, and a yes that arrives twice."""

import os
import threading

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.delivery.claims import Claims
from beckmann_agent.pipeline.options.reading import parse_question
from beckmann_agent.service.inbox.hand_over import hand_over_reply
from beckmann_agent.settings import load_settings
from tests.support.daemon import DEEP, ROUTINE, wait_for


def send(desk, name, text):
    desk.drop(name, text)
    desk.run_once()


def test_ok_accepts_an_offer_but_only_nods_at_an_answer(desk):
    agent = desk.agent()
    offer = agent.ask(DEEP)
    agent.reply(offer.name, "no")
    for nod in ("ok thanks", "Sure", "好的"):
        assert agent.reply(offer.name, nod).reason == "declined"
    assert len(desk.results()) == 1
    assert agent.reply(agent.ask(DEEP).name, "OK").route == "graph"
    with pytest.raises(UsageError, match="made no offer"):
        agent.reply(agent.ask(DEEP).name, "yes")


def test_a_yes_for_an_unknown_name_is_not_given_to_a_similar_one(desk):
    send(desk, "plan.txt", DEEP)
    send(desk, "plan.v2.reply", "yes")
    assert desk.results() == ["plan.offer.md", "plan.v2.error.md"]


def test_a_yes_under_a_reused_name_does_not_escalate_the_declined_question(desk):
    desk.drop("q.reply", "no")
    send(desk, "q.txt", DEEP)
    send(desk, "q.txt", "Does free will exist?")
    send(desk, "q.reply", "yes")
    assert desk.results() == ["q-2.offer.md", "q.answer.md", "q.error.md"]
    assert "q-2" in desk.read("q.error.md")


@pytest.mark.parametrize(
    ("text", "is_json"),
    [("---\nescalate: no\nEscalate: yes\n---\nWhy?", False), ('{"escalate":0,"question":"Why?","escalate":1}', True)],
)
def test_a_key_given_twice_is_refused(text, is_json):
    with pytest.raises(UsageError, match="more than once"):
        parse_question("q", text, is_json=is_json)


def test_a_key_in_the_body_is_only_text():
    assert parse_question("q", "---\nescalate: no\n---\nescalate: yes\nescalate: yes").consent == "no"


def test_a_tick_can_be_taken_back_while_it_waits_for_the_model(desk, server):
    release = threading.Event()
    server.script(lambda _: release.wait(60) and "Use ls -a.")
    daemon = desk.start_thread()
    desk.drop("slow.txt", ROUTINE)
    assert server.asked.wait(60)
    desk.drop("q.txt", DEEP)
    offer = desk.wait("q.offer.md")
    desk.tick("q.offer.md", "yes")
    key = f"{desk.result('q').id}/yes"
    wait_for(lambda: daemon._parts.claims.get(key), "the yes to be claimed")
    (desk.outbox / "q.offer.md").write_text(offer.replace("- [ ] no", "- [x] no"))
    release.set()
    assert "route: standard" in desk.wait("q.answer.md")


@pytest.mark.parametrize("said", ["yes", "go deep"])
@pytest.mark.logs_errors("There is no graph")
def test_a_reply_that_a_kill_left_behind_is_not_taken_for_a_new_request(desk, monkeypatch, said):
    monkeypatch.setenv("BECKMANN_GRAPH", str(desk.home / "missing.json"))
    send(desk, "q.txt", DEEP)
    os.utime(desk.drop("q.reply", said), (1, 1))
    desk.run_once()
    (desk.inbox / "done/q.reply").rename(desk.inbox / "q.reply")
    desk.run_once()
    assert (desk.results(), desk.waiting()) == (["q.answer.md"], [])


def test_an_answer_does_not_take_the_name_of_an_offer_that_another_process_wrote_meanwhile(desk, server):
    def offer_meanwhile(_):
        offers.append(desk.agent().ask(f"Tell me in just five words: {DEEP}"))
        return "Use ls -a."

    offers = []
    server.script(offer_meanwhile)
    answer = desk.agent().ask(f"Tell me in just five words: {ROUTINE}")
    assert (offers[0].route, answer.name) == ("offer", f"{offers[0].name}-2")


def test_the_daemon_is_handed_only_replies_that_bring_an_answer(desk):
    name = desk.agent().ask(ROUTINE).name
    desk.start_thread()
    assert hand_over_reply(load_settings(), name, "no") is None
    with pytest.raises(UsageError, match="made no offer"):
        hand_over_reply(load_settings(), name, "yes")
    assert hand_over_reply(load_settings(), name, "redo") == desk.outbox


def test_a_follow_up_keeps_its_context_through_an_offer(desk, server):
    server.script("Run ls with the -a flag.")
    agent = desk.agent()
    offer = agent.reply(agent.ask(ROUTINE).name, DEEP)
    assert offer.route == "offer"
    assert "the -a flag" in agent.parts.outbox.document(offer.name).earlier
    agent.reply(offer.name, "no")
    assert "the -a flag" in server.requests[-1].prompt


def test_onboarding_replies_get_through_beside_an_answer_of_that_name(desk):
    send(desk, "onboarding.txt", ROUTINE)
    send(desk, "onboarding.reply", "1: Ana")
    assert desk.results() == ["onboarding.answer.md"]
    assert "Ana" in (desk.workspace / "USER.md").read_text()


def test_the_ledger_holds_no_word_of_a_question(desk):
    desk.agent().ask("When does Quillfeather open?")
    assert Claims(desk.state).database.execute("SELECT * FROM claims")
    assert not any(b"quillfeather" in path.read_bytes().lower() for path in desk.state.glob("ledger.db*"))
