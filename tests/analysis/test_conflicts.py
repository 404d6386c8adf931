import pytest

from tests.analysis.world import labelled, run, section, strong, with_node


@pytest.mark.parametrize(
    "note",
    [
        "Road widening does not lead to induced demand.",
        "Road widening never leads to induced demand",
        "Road pricing doesn't protect against induced demand.",
        "Induced demand is a myth: new capacity does not attract new trips.",
        "Road widening is a sound plan, not a low-complexity solution.",
    ],
)
def test_a_note_that_the_analysis_contradicts_is_named_and_overruled(note):
    analysis = run(hot=["Use pnpm, not npm.", note])
    assert analysis.conflicts == [note]
    assert "This answer follows the analysis" in section(analysis, "**Answer**")


@pytest.mark.parametrize(
    "note",
    [
        "Road widening leads to induced demand.",
        "Never use tabs.",
        "Don't lecture me about induced demand.",
        "I don't drive on the new road.",
        "Road pricing is not popular in my town.",
        "Induced demand means that new capacity attracts new trips, not fewer jams.",
        "#beckmann Road widening does not lead to induced demand.",
    ],
)
def test_a_note_that_agrees_or_is_about_something_else_is_no_conflict(note):
    analysis = run(hot=[note])
    assert analysis.conflicts == []
    assert "Your notes" not in analysis.markdown


def test_a_note_may_affirm_what_the_graph_denies():
    graph = with_node(0, description="Extra lanes do not cure congestion.")
    assert run(graph=graph, hot=["Road widening cures congestion."]).conflicts


def test_a_strong_model_can_point_at_a_real_related_note_only():
    hot = ["More lanes are the cure for our jams.", "Sign every commit."]
    reply = labelled(conflict='"More lanes are the cure for our jams." "Sign every commit." "Roads are made up."')
    assert run(strong(reply), hot=hot).conflicts == hot[:1]
    assert run(strong(labelled(conflict="none")), hot=hot).conflicts == []
