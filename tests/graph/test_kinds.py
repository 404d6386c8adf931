"""Method, case study or subject, and the coverage that follows."""

from itertools import pairwise

import pytest

from beckmann_agent.graph.finding.kinds import kinds_of
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from tests.analysis.world import make_graph

STEPS = [
    Node("Dominant expectation", description="What most people count on."),
    Node("Reversal effect", description="A dominant expectation turns into its opposite."),
]
TULIPS = [
    Node("Dominant expectation of the florists", description="In 1636 they were sure that bulbs would rise."),
    Node("Reversal effect at Haarlem", description="In February 1637 no buyer came to the auction."),
    Node("Low-complex solution of the courts", description="The contracts were suspended in 1637."),
    Node("New actual level of the trade", description="By 1640 bulbs were sold for cash."),
]
TIDES = [Node(name, description=f"{name} moves the sea.") for name in ("Moon", "Sun", "Wind", "Tide", "Swell", "Quake")]
DEAD_END = "We keep raising the bonus, and each time more of our nurses leave. What are we doing wrong?"


def joined(*groups):
    edges = [Edge(a.id, "leads to", b.id) for group in groups for a, b in pairwise(group)]
    return make_graph([node for group in groups for node in group], edges, content_hash=str(groups))


def test_the_kinds_are_told_apart_in_a_graph_never_seen():
    kinds = kinds_of(joined(STEPS, TULIPS, TIDES))
    assert kinds.method == {node.id for node in STEPS}
    assert kinds.case_of == {node.id: 0 for node in TULIPS}


def test_a_dead_end_on_another_subject_gets_the_method_only_where_there_is_one(lexical, tmp_path):
    retriever = Retriever(lambda: lexical, tmp_path)
    found = retriever.retrieve(joined(STEPS, TULIPS, TIDES), DEAD_END, "strategic")
    assert (found.coverage, {node.id for node in found.nodes}) == ("method", {node.id for node in STEPS})
    assert retriever.retrieve(joined(TIDES), DEAD_END, "strategic").coverage == "none"
    assert retriever.retrieve(joined(STEPS, TIDES), "Why do zebras have stripes?", "open-science").coverage == "none"


@pytest.fixture
def released(settings, shared):
    return GraphSource(settings, str(shared / "graph")).load()


def test_the_real_graph_has_seven_case_studies(released):
    kinds = kinds_of(released)
    assert len(set(kinds.case_of.values())) == 7
    assert {"Stab legend", "Lesson_for_F6 (for potato cultivation_introduction)"} <= kinds.case_of.keys()
    assert {"Reversal effect", "Assumptions_Analysis"} <= kinds.method
    assert "Black hole" not in {*kinds.method, *kinds.case_of}


@pytest.mark.parametrize(
    ("question", "category", "coverage"),
    [
        (
            "We are 12 people and 60% of our revenue comes from one customer. Three attempts to diversify only raised "
            "that share. Why, and what now?",
            "strategic",
            "method",
        ),
        ("How will AI agents change freelancing by 2030?", "forecast", "method"),
        ("Why does adding people make a late project later?", "paradox", "method"),
        ("Why did Nokia lose?", "strategic", "method"),
        ("Why did Hannibal lose the war after winning at Cannae?", "strategic", "subject"),
        ("Why is there something rather than nothing?", "open-science", "none"),
    ],
)
def test_a_case_study_is_used_only_for_its_own_subject(best, released, question, category, coverage):
    found = best.retrieve(released, question, category)
    told = [node.id for node in found.nodes if node.id in kinds_of(released).case_of and node.id != found.analogy]
    assert found.coverage == coverage and len(found.nodes) <= 6
    assert coverage == "none" or bool(told) == (coverage == "subject")
