import re

import pytest

from beckmann_agent.service.status import collect

QUESTION = "If the galaxy is so old, why have we heard from no aliens?"


@pytest.fixture
def first(agent, persona):
    result = agent.ask(QUESTION, escalate=True, persona=persona)
    assert result.analysis
    return result


def traces(agent, persona):
    """What a search finds of an analysis: its file, its line, its record and its reflection."""
    hits = agent.search("Fermi paradox analysis insight reflection lesson", 100, persona)
    marks = ("Key insight", "Unverified analysis", "CONTEXT: Beckmann")
    return {hit.tier for hit in hits} & {"analysis"} | {mark for hit in hits for mark in marks if mark in hit.text}


def test_wrong_withdraws_file_line_record_and_reflection(agent, persona, scope, first):
    assert len(traces(agent, persona)) == 4
    agent.reply(first.name, "wrong")
    assert traces(agent, persona) == set()
    assert re.findall(r"(?m)^Status: (\w+)", scope.corrections.read_text()) == ["withdrawn"]
    assert agent.ask(QUESTION, persona=persona).route == "offer"


@pytest.mark.parametrize(
    "line",
    ["status: wrong", "status: Withdrawn", 'Status: "WRONG, see Ada"', "status:\n  - wrong", "status: [superseded]"],
)
def test_a_status_set_by_hand_withdraws_it_too(desk, persona, scope, first, line):
    file = scope.analyses / f"{first.analysis}.md"
    file.write_text(edited := re.sub(r"(?m)^status:.*$", line, file.read_text()))
    agent = desk.agent()
    assert agent.ask(QUESTION, persona=persona).route == "offer"
    assert traces(agent, persona) == set()
    assert file.read_text() == edited


@pytest.mark.parametrize("status", ["incorrect", "Rejected by Ada", "not correct"])
def test_a_search_alone_notices_a_status_set_by_hand(agent, persona, scope, first, status):
    assert traces(agent, persona)
    file = scope.analyses / f"{first.analysis}.md"
    file.write_text(file.read_text().replace("status: tentative", f"status: {status}"))
    assert traces(agent, persona) == set()
    assert agent.ask(QUESTION, persona=persona).route == "offer"


@pytest.mark.parametrize(
    ("status", "route"), [("falsch", "offer"), ("validated, then refuted", "offer"), ("Confirmed", "memory")]
)
def test_only_a_status_known_to_be_good_is_reused(agent, persona, scope, first, status, route):
    file = scope.analyses / f"{first.analysis}.md"
    file.write_text(file.read_text().replace("status: tentative", f"status: {status}"))
    assert agent.ask(QUESTION, persona=persona).route == route
    assert len(traces(agent, persona)) == 4


def test_an_analysis_whose_record_is_rejected_is_not_reused(agent, persona, scope, first):
    scope.corrections.write_text(scope.corrections.read_text().replace("Status: tentative", "Status: rejected"))
    assert agent.ask(QUESTION, persona=persona).route == "offer"


def test_an_analysis_of_no_category_is_filed_as_general(agent, persona, scope):
    result = agent.ask("Tell me about the Fermi paradox", escalate=True, persona=persona)
    assert (result.route, result.category) == ("graph", "none")
    record = scope.corrections.read_text()
    assert "CONTEXT: Beckmann analysis — general\n" in record and not re.search(r"(?m)[ #]none$", record)


def test_a_fresh_analysis_supersedes_the_earlier_one(agent, persona, first, found):
    second = agent.ask(QUESTION, escalate=True, fresh=True, persona=persona)
    assert agent.ask(QUESTION, persona=persona).analysis == second.analysis != first.analysis
    assert not [text for text in found("Fermi paradox insight") if first.analysis in text]


def test_three_reuses_validate_it(agent, persona, scope, first, clock):
    for _ in range(3):
        clock.advance(hours=1)
        assert agent.ask(QUESTION, persona=persona).route == "memory"
    agent.heartbeat()
    assert f"Analysis validated by reuse {first.analysis}" in scope.hot.read_text()
    assert "Status: validated" in scope.corrections.read_text()
    assert "\nstatus: validated\n" in (scope.analyses / f"{first.analysis}.md").read_text()


def test_numbers_are_shared_and_analyses_are_not(agent, first):
    other = agent.ask(QUESTION, escalate=True, persona="home")
    assert (other.route, other.analysis > first.analysis) == ("graph", True)


@pytest.mark.logs_errors("Could not file the analysis")
def test_an_analysis_that_cannot_be_filed_says_so_in_the_answer_and_in_status(agent, persona, scope, settings):
    scope.root.mkdir(exist_ok=True)
    scope.analyses.touch()
    result = agent.ask(QUESTION, escalate=True, persona=persona)
    assert (result.route, result.analysis) == ("graph", None)
    assert "**Note:** Could not file the analysis" in result.answer
    assert "Could not file the analysis" in collect(settings)["last_error"]["message"]
