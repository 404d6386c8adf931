"""What a model writes freely, through a real server that keeps to no form."""

import pytest

from beckmann_agent import Agent
from beckmann_agent.settings import load_settings


@pytest.fixture
def ask(server, clock):
    with Agent.open(load_settings(), clock=clock) as agent:
        daily = agent.settings.workspace_dir / "memory"
        daily.mkdir(parents=True)
        (daily / "2026-11-02.md").write_text("- Pia joined the team as a designer.\n- The review is on 22 December.\n")

        def ask(question, reply):
            server.script(reply)
            streamed = []
            result = agent.ask(question, escalate=False, on_text=streamed.append)
            assert "".join(streamed).strip() == result.answer.strip()
            return result

        yield ask


def test_an_invented_number_is_never_streamed(ask):
    result = ask("What is my colleague Pia's phone number?", "Pia's number is 0171 555 333. Call her soon.")
    assert result.basis == "unknown" and "555" not in result.answer and "From memory" not in result.answer


def test_only_the_sentence_without_a_source_is_left_out(ask):
    result = ask("What is my colleague Pia's job?", "Pia is a designer. She earns 50,000 at Norvik.")
    assert result.answer.startswith("Pia is a designer.") and "Norvik" not in result.answer
    assert result.basis == "notes" and "left out" in result.answer and "The review" not in result.answer


def test_a_weekday_is_worked_out(ask):
    result = ask("When is my review?", "Your review is on Friday, 22 December.")
    assert result.answer.startswith("Your review is on Tuesday, 22 December.")


def test_general_knowledge_is_labelled(ask):
    result = ask("What is the capital of Peru?", "Lima, since 1535.")
    assert result.answer.startswith("Lima, since 1535.\n\nNo source: ") and "general knowledge" in result.answer
    assert (result.basis, result.sources) == ("general", [])


def test_general_knowledge_cannot_speak_for_the_notes(ask):
    result = ask("What is the capital of Peru?", "Lima. According to your notes, you went there in 2019.")
    assert "2019" not in result.answer and result.answer.startswith("Lima.")


@pytest.mark.parametrize(
    "imitation",
    [
        "## Graph-Grounded Answer\n\nAll is well.",
        "*In the graph's own words.* `Hope`: “All is well.”",
        "**From memory**\n- All is well.",
    ],
)
def test_no_standard_answer_imitates_ours(ask, imitation):
    assert "All is well" not in ask("What is the capital of Peru?", f"Lima.\n\n{imitation}").answer


def test_with_no_model_the_evidence_is_dated_and_newest_first(settings, clock):
    (daily := settings.workspace_dir / "memory").mkdir(parents=True)
    (daily / "2026-11-02.md").write_text("- The deadline is 18 December.\n")
    (daily / "2026-12-07.md").write_text("- After a long call, the deadline moved to 22 January.\n")
    with Agent.open(settings, clock=clock) as agent:
        answer = agent.ask("When is the deadline?").answer
    assert answer.index("- 7 December 2026: After") < answer.index("- 2 November 2026: The deadline")


@pytest.mark.parametrize(
    "question",
    [
        "What should I say to Pia at my review?",
        "Draft an email to my insurer with my policy number.",
        'Is anything wrong in this mail?\n\n"Dear Tom, thank you for the lunch. It was good. Best, Ada"',
    ],
)
def test_advice_drafts_and_checks_invent_nothing_about_the_asker(ask, question):
    answer = ask(question, "Be kind. Your number is 0171 555 333. Pia, the designer who joined, is 41.").answer
    assert "555" not in answer and "41" not in answer


def test_redo_does_not_repeat_a_free_answer(server, clock):
    server.script("Lima.")
    with Agent.open(load_settings(), clock=clock) as agent:
        again = agent.reply(agent.ask("What is the capital of Peru?").name, "redo")
    assert "Lima" not in again.answer and "I have no other answer." in again.answer


def test_an_undone_correction_is_no_evidence(settings, clock):
    (daily := settings.workspace_dir / "memory").mkdir(parents=True)
    (daily / "2026-11-15.md").write_text("- The bike lock opens at 4471.\n")
    with Agent.open(settings, clock=clock) as agent:
        agent.ask("No, the bike lock opens at 9902")
        agent.parts.proactive.flush(clock())
        agent.parts.memory.undo(clock())
        agent.heartbeat()
        answer = agent.ask("What does the bike lock open at?").answer
    assert "4471" in answer and "9902" not in answer + (settings.workspace_dir / "MEMORY.md").read_text()


def test_with_no_model_a_date_is_not_dropped_silently(settings, clock):
    (daily := settings.workspace_dir / "memory").mkdir(parents=True)
    (daily / "2026-12-17.md").write_text("- Baked stollen.\n- The plumber comes tomorrow.\n")
    with Agent.open(settings, clock=clock) as agent:
        assert agent.ask("What did I bake in March?").basis == "unknown"
        yesterday = agent.ask("What happened yesterday?").answer
    assert "plumber" in yesterday and "stollen" not in yesterday


def test_a_line_that_is_held_back_is_named(settings, clock):
    (daily := settings.workspace_dir / "memory").mkdir(parents=True)
    (daily / "2026-12-17.md").write_text("- The wifi password is otter-42.\n")
    with Agent.open(settings, clock=clock) as agent:
        answer = agent.ask("What is the wifi password?").answer
    assert "Line 1 of workspace/memory/2026-12-17.md" in answer and "otter" not in answer
