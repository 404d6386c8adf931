"""The picture of an answer."""

from pathlib import Path

import pytest

from beckmann_agent.agent import Agent
from beckmann_agent.graph.model import Edge, Node
from tests.view.tab import DESKTOP, PHONES, SMALL, UPRIGHT, graph_of, overlapping

PATH = [
    ["Dominant expectation", "leads to", "Low-complexity solution"],
    ["Low-complexity solution", "is reversed by", "Reversal effect"],
    ["Reversal effect", "triggers", "New actual level"],
    ["External check", "protects against", "Reversal effect"],
    ["Hidden assumption", "shapes", "Problem level"],
    ["Problem level", "calls for", "Process orientation"],
    ["Process orientation", "revises", "Problem level"],
]
NAMES = [*dict.fromkeys(name for subject, _, target in PATH for name in (subject, target)), "Capacity limit"]
GRAPH = graph_of([*map(Node, NAMES), Node("Unused")], [Edge(*step) for step in PATH])
TRAIL = {"question": "Why do fixes backfire?", "nodes": NAMES, "path": PATH, "ids": ["BKM-20261219-004"]}


@pytest.mark.parametrize("size", [DESKTOP, *(pytest.param(size, marks=pytest.mark.slow) for size in PHONES)])
def test_chains_are_numbered_coloured_and_named_in_full(tab, size):
    page = tab.show(GRAPH, size, trail=TRAIL)
    if size != DESKTOP:
        page.get_by_role("button", name="Map", exact=True).tap()
        tab.refitted()
    labels = tab.labels()
    assert sorted(label["text"] for label in labels if label["name"]) == sorted(NAMES)
    arrows = [label["text"].rpartition(": ")[2] for label in labels if label["predicate"]]
    assert sorted(arrows) == sorted(step[1] for step in PATH)
    inks = {label["step"]: label["ink"] for label in labels if label["step"]}
    assert [inks[step] for step in range(1, 8)] == [*["chain-0"] * 3, "chain-1", *["chain-2"] * 3]
    assert overlapping(labels) == []
    starts = page.evaluate("beckmann.labels.visible.filter((dot) => dot.rings.length).map((dot) => dot.node.name)")
    assert sorted(starts) == ["Dominant expectation", "External check", "Hidden assumption"]
    assert page.locator(".start b").all_text_contents() == sorted(starts)
    assert page.locator(".link b").all_text_contents() == [*"1234567"]
    assert len(set(page.evaluate("beckmann.cy.edges().map((edge) => edge.style('line-color'))"))) == 3
    assert page.title() == "Why do fixes backfire?"


@pytest.mark.slow
def test_the_path_can_be_seen_in_the_whole_graph_and_is_found_by_its_id(tab):
    page = tab.show(GRAPH, trail=TRAIL)
    alone = tab.lit()
    page.click("text=Show it in the whole graph")
    assert tab.lit() == alone and page.evaluate("beckmann.cy.$('node.dim').data('name')") == "Unused"
    assert tab.search("BKM-20261219-004") == tab.search("fixes backfire") == ["This answer"]


@pytest.mark.slow
def test_what_a_later_release_lacks_is_said_and_a_long_question_is_whole(tab):
    question = "Why floods? " * 40 + "The end."
    path = [["Rain", "leads to", "Flood"], ["Flood", "breaks", "Dyke"]]
    page = tab.show(SMALL, trail={"question": question, "nodes": ["Flood", "Rain", "Gone"], "path": path})
    assert tab.lit() == ["Dyke", "Flood", "Rain", "leads to"]
    page.click("summary")
    assert all(text in tab.text() for text in ("Not in this release", "breaks (not in this release)", "The end."))


@pytest.mark.slow
def test_an_answer_that_used_no_node_shows_its_question_and_its_candidate(tab, settings, clock, beckmann):
    with Agent.open(settings, clock=clock) as agent:
        agent.ask("Where do European eels spawn?", escalate=True)
        agent.ask("why do CATS purr", escalate=True)
        result = agent.ask("Why do cats purr?", escalate=True)
    html = Path(beckmann("graph", "view", result.name).stdout.strip()).read_text()
    assert result.nodes == [] and "eels spawn" not in html and "why do CATS" not in html
    page = tab.open(html, UPRIGHT)
    assert page.title() == page.inner_text("h2") == "Why do cats purr?" and "used no node" in tab.text()
    [title] = tab.rows()
    assert title in tab.lit()
    page.tap(".row")
    assert page.locator("code").first.inner_text().split()[3] in result.answer
