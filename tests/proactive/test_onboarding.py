import json

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.proactive.onboarding.topics import TOPICS, overheard, topic_of


def test_the_twelve_questions_have_twelve_topics(agent):
    assert tuple(topic_of(question.text) for question in agent.parts.proactive.interview.questions()) == TOPICS


def test_the_interview_resumes_and_leaves_bastions_front_matter_alone(beckmann, workspace, shared):
    workspace.mkdir(parents=True)
    original = (shared / "memory-folders/bastion-personas/USER.md").read_bytes()
    (workspace / "USER.md").write_bytes(original)
    assert "in progress, 2 of 12" in beckmann("onboard", stdin="Ada\n\nShort\n").stdout
    done = beckmann("onboard", stdin="".join(f"answer {number}\n" for number in range(10)))
    assert "complete, 12 of 12" in done.stdout and "call you" not in done.stderr
    user = (workspace / "USER.md").read_bytes()
    assert user.startswith(original) and b"- **Name:** Ada\n" in user and b"- **Timezone:** answer 0\n" in user
    assert "- **Personality:** answer 9\n" in (workspace / "SOUL.md").read_text()
    assert "- **Progress:** 12/12 core questions" in (workspace / "ONBOARDING.md").read_text()
    assert json.loads(beckmann("onboard", "--json").stdout)["state"] == "complete"


def test_the_offer_comes_once_below_an_answer(agent, clock):
    first = agent.ask("How do I list hidden files?")
    assert "Got 5 min, or should I ask gradually?" in agent.parts.outbox.path(first.name, "answer").read_text()
    assert "Got 5 min" not in first.answer
    assert agent.parts.proactive.drip(clock.advance(days=30)) == ""


def test_the_drip_asks_two_a_day_takes_replies_and_gives_up_when_ignored(agent, workspace, clock):
    partner = agent.parts.proactive
    partner.drip(clock())
    partner.take_reply("onboarding", "Ada", clock())
    assert partner.drip(clock()) == ""
    assert partner.drip(clock.advance(days=1)).count("- Question") == 2
    partner.take_reply("onboarding", "CET\nShort", clock())
    partner.take_reply("onboarding", "10: A map\n# for cyclists", clock())
    with pytest.raises(UsageError):
        partner.take_reply("onboarding", "To what?", clock())
    assert agent.parts.proactive.alignment.identity(agent.parts.main).startswith(
        "Name: Ada\nTimezone: CET\nAnswer style: Short\nCurrent work: A map #"
    )
    feet = [partner.drip(clock.advance(days=1)) for _ in range(6)]
    assert len(set(feet[:3])) == 3 and feet[3:] == ["", "", ""]


def test_skipping_silences_the_drip_but_it_still_learns(agent, said, workspace, clock):
    agent.parts.proactive.take_reply("onboarding", "Skip.", clock())
    said("Call me Ada. I'm working on a map for cyclists. How do I draw tiles?")
    said("Call me Addie.")
    assert agent.parts.proactive.drip(clock.advance(days=9)) == ""
    assert agent.parts.proactive.alignment.identity(agent.parts.main).startswith(
        "Name: Addie\nCurrent work: a map for cyclists\n"
    )
    assert "- **Progress:** 2/12" in (workspace / "ONBOARDING.md").read_text()


def test_nothing_that_a_person_wrote_is_overwritten(agent, said, workspace, clock):
    (workspace / "USER.md").write_text("- **Name:** Augusta\n")
    said("My name is Ada.")
    assert (workspace / "USER.md").read_text() == "- **Name:** Augusta\n"
    agent.parts.proactive.interview.answer(1, "Countess", "interactive", clock().date())
    assert (workspace / "USER.md").read_text() == "- **Name:** Augusta\n\n## From onboarding\n\n- **Name:** Countess\n"


def test_another_agents_file_is_followed_and_can_be_answered_in_place(start, workspace, clock):
    workspace.mkdir(parents=True)
    file = workspace / "ONBOARDING.md"
    file.write_text(
        "## Status\n- **State:** partial_complete\n- **Progress:** 1/12 core questions\n\nSet `state: not_started`.\n\n"
        "## Core Questions\n### 1. You\n**Your name?**\n> Bo\n\n**What's your timezone?**\n> [not answered]\n\n"
        "**Tea or coffee?**\n>\n"
    )
    agent = start()
    assert agent.parts.proactive.drip(clock()) == ""
    file.write_text(file.read_text().replace("[not answered]", "UTC+2"))
    agent.parts.proactive.check_in(clock())
    assert agent.parts.proactive.alignment.identity(agent.parts.main).startswith("Timezone: UTC+2\nBe direct")
    assert "partial_complete\n- **Progress:** 2/3" in file.read_text()


def test_curiosity_joins_the_drip_afterwards(agent, said, live, workspace, clock):
    for number in range(1, 13):
        agent.parts.proactive.interview.answer(number, "so", "interactive", clock().date())
    said("How should I prepare for my meeting with Priya?")
    live()
    assert "Who is Priya to you?" in agent.parts.proactive.drip(clock())
    agent.parts.proactive.take_reply("onboarding", "My editor", clock())
    assert "**Who is Priya to you:** My editor" in (workspace / "USER.md").read_text()
    assert agent.parts.proactive.drip(clock.advance(days=6)) == "" != agent.parts.proactive.drip(clock.advance(days=1))


@pytest.mark.parametrize(
    "message",
    [
        "Translate: my name is Ada.",
        'He wrote "call me Ishmael".',
        "Don't call me Sir.",
        "Call me Monday.",
        "Is my name Bo?",
    ],
)
def test_not_everything_is_about_the_user(message):
    assert overheard(message) == []
