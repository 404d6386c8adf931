"""Coverage, notes, follow-ups and near analyses, through the Python API."""

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.deep_page import verdict_in
from tests.support.daemon import DEEP

STUCK = (
    "We are a bakery of twelve and most of our sales go to one hotel. We tried a market stall, a web shop and "
    "leaflets, and each attempt left us more dependent on that hotel. Why does it keep backfiring?"
)
UNCOVERED = "Why do zebras have stripes?"


@pytest.fixture
def agent(desk, real_embedder_env, embedder):
    return desk.agent()


def test_the_offer_says_which_coverage_to_expect_and_the_answer_has_it(agent):
    for question, coverage, route in ((DEEP, "subject", "graph"), (STUCK, "method", "graph")):
        offer = agent.ask(question)
        assert f"Expected coverage: **{coverage}**" in offer.answer
        answer = agent.reply(offer.name, "yes")
        assert (offer.coverage, answer.coverage, answer.route) == (coverage, coverage, route)
        assert ("is queued for its author as BKM-" in answer.answer) == (coverage == "method")
        assert agent.ask(question).coverage == coverage
    assert agent.ask(UNCOVERED, escalate=True).coverage == "none"
    assert agent.ask(UNCOVERED, escalate=False).coverage is None


@pytest.mark.parametrize("by_thread", [False, True])
def test_a_follow_up_keeps_consent_category_and_nodes(agent, desk, by_thread):
    def after(result, text):
        return agent.ask(text, thread="bakery") if by_thread else agent.reply(result.name, text)

    first = agent.ask(STUCK, escalate=True, thread="bakery" if by_thread else None)
    second = after(first, "Should we ring-fence two bakers for the shop, or raise the hotel's price?")
    third = after(second, "And if that fails?")
    for each in (second, third):
        assert (each.route, each.category, each.coverage, each.nodes) == ("graph", "strategic", "method", first.nodes)
    assert len({first.analysis, second.analysis, third.analysis}) == 3
    assert (desk.memory / "corrections.md").read_text().count("-EXT]") == 1
    assert after(third, "What is dark energy?").route == "offer"
    assert agent.ask(STUCK).analysis == first.analysis
    assert agent.ask("And if that fails?").analysis is None


@pytest.mark.parametrize("text", ["Thanks, that helps.", "When is my dentist appointment?"])
def test_a_yes_covers_nothing_but_its_case(agent, text):
    assert agent.reply(agent.ask(STUCK, escalate=True).name, text).route == "standard"


def test_a_no_and_a_standard_answer_pass_on_no_consent(agent):
    agent.ask(STUCK, escalate=True, thread="t")
    assert agent.ask("And if that fails?", thread="t", escalate=False).route == "standard"
    assert agent.ask("Why is that?", thread="t").route == "standard"


def test_a_near_analysis_is_shown_and_used_only_if_chosen(agent, desk):
    first = agent.ask("What is dark energy?", escalate=True)
    offer = agent.ask("What is dark matter?")
    assert f"> {verdict_in(first.answer)}" in offer.answer
    assert "- [ ] use that analysis" in (desk.outbox / f"{offer.name}.offer.md").read_text()
    chosen = agent.reply(offer.name, "use that analysis")
    assert (chosen.route, chosen.analysis) == ("memory", first.analysis)
    with pytest.raises(UsageError, match="shows no analysis"):
        agent.reply(agent.ask("Does free will exist?").name, "use that analysis")


def test_a_chosen_analysis_that_is_gone_is_no_yes(agent, desk):
    first = agent.ask("What is dark energy?", escalate=True)
    offer = agent.ask("What is dark matter?")
    (desk.memory / f"analyses/{first.analysis}.md").unlink()
    answer = agent.reply(offer.name, "use that analysis")
    assert answer.route == "standard" and "withdrawn or removed" in answer.answer


def test_a_projects_notes_reach_the_model_and_are_cited(desk, server):
    for project, note in (("bakery", "The hotel takes every loaf before dawn."), ("garden", "Slugs ate the kale.")):
        desk.agent().remember(note, project=project)
    server.script("VERDICT: Every loaf is gone before dawn, so the stall gets none.")
    result = desk.agent().ask(STUCK, escalate=True, project="bakery")
    assert "before dawn" in str(server.requests[0]) and "Slugs" not in str(server.requests)
    assert "before dawn.” (self-improving/projects/bakery.md, line " in result.answer
    assert result.sources == [str(desk.memory / "projects/bakery.md")]


def test_a_story_that_the_graph_lacks_is_answered_and_not_looked_up(desk, server, real_embedder_env, embedder):
    server.script("Stripes keep biting flies from landing.")
    story = f"I took my niece to the zoo and could not answer her. {UNCOVERED}"
    result = desk.agent().ask(story, escalate=True)
    assert (result.reason, result.basis) == ("no-coverage", "general")
    assert result.answer.startswith("Stripes keep")
