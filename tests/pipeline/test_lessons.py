"""What follows "No," or "Actually": learned, or answered."""

import pytest

from beckmann_agent.meaning.trouble import reports_trouble

ORDERS_AND_WISHES = [
    ("Deploy on Fridays", "No, ", "deploy on Mondays"),
    ("We deploy on Fridays", "No, ", "deploy on Mondays"),
    ("Run tests with unittest", "No, ", "run tests with pytest, not unittest"),
    ("I use unittest", "No, ", "run tests with pytest, not unittest"),
    ("I prefer short answers", "Actually, ", "I want long answers"),
]


def in_hot(agent):
    return [entry.text for entry in agent.parts.memory.hot_entries()]


@pytest.mark.parametrize(("old", "opening", "new"), ORDERS_AND_WISHES)
def test_an_order_or_a_wish_is_learned_only_where_it_contradicts_an_entry(old, opening, new, desk):
    agent = desk.agent()
    agent.remember("My cat is called Tom")
    assert "Remembered" not in agent.ask(opening + new).answer
    agent.remember(old)
    assert agent.ask(opening + new).answer.startswith("Remembered")
    assert agent.ask(opening + new).answer.startswith("Already known")
    assert in_hot(agent) == ["My cat is called Tom", new]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("No, deploy on Mondays", "deploy on Mondays"),
        ("Actually, I need a ramp", "I need a ramp"),
        ("No, the quiz is called Who Knows?", "the quiz is called Who Knows?"),
        ("No. 5 is my locker", "No. 5 is my locker"),
        ("No meetings on Fridays", "No meetings on Fridays"),
    ],
)
def test_add_keeps_any_text_without_its_opening(text, kept, desk):
    agent = desk.agent()
    agent.remember(text)
    assert in_hot(agent) == [kept]


@pytest.mark.parametrize("text", ["Actually the backup fails with an error", "No, the login page is still broken"])
def test_a_problem_is_answered_and_not_stored(text, desk, server):
    server.script("Look at the log.")
    agent = desk.agent()
    assert "Remembered" not in agent.ask(text).answer
    assert in_hot(agent) == []


def test_a_problem_is_stored_when_the_user_says_to_remember_it(desk):
    agent = desk.agent()
    agent.ask("Actually, remember that the login page is still broken")
    assert in_hot(agent) == ["the login page is still broken"]


def test_the_embedder_tells_problems_from_facts_in_any_wording(real_embedder_env, desk):
    problems = ["my screen keeps flickering", "the export produces an empty file", "mon ordinateur ne démarre plus"]
    facts = ["my dentist is Dr Okafor", "we no longer use Redis", "I can't eat gluten", "der Port ist 8080"]
    models = desk.agent().parts.models
    if models.graph_embedder() is None:
        pytest.skip("the English encoder could not be downloaded")
    found = [text for text in problems + facts if reports_trouble(text, models.embedder, models.graph_embedder)]
    assert found == problems
