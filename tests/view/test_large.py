"""Large graphs. How fast they are is measured by `scripts/bench pages`."""

import random

import pytest

from beckmann_agent.graph.model import Edge, Node
from tests.view.tab import DESKTOP, UPRIGHT, graph_of, overlapping

pytestmark = pytest.mark.slow


def tangle(size, hub_links=0):
    chance = random.Random(1)
    names = [f"Concept number {number}" for number in range(size)]
    pairs = {
        (n, max(0, n - chance.randint(1, 12 if chance.random() < 0.9 else 400)))
        for n in [*range(1, size - 10), *range(1, size * 2 // 3)]
    } | {(n, 0) for n in range(1, hub_links + 1)}
    return graph_of([Node(name) for name in names], [Edge(names[a], "leads to", names[b]) for a, b in sorted(pairs)])


def test_750_nodes_are_all_drawn_and_stay_readable(tab):
    page = tab.show(tangle(750))
    assert len(labels := tab.labels()) >= 30 and overlapping(labels) == []
    points = page.evaluate("beckmann.cy.nodes().map(node => node.renderedPosition())")
    assert len({(point["x"] // 6, point["y"] // 6) for point in points}) > 0.95 * 750


@pytest.mark.parametrize("size", [DESKTOP, UPRIGHT])
def test_of_5000_nodes_each_can_be_reached_and_the_map_says_what_it_leaves_out(tab, size):
    graph = tangle(5000, hub_links=900)
    page = tab.show(graph, size)
    assert "of 5,000 nodes" in page.inner_text("#caption")
    assert len(labels := tab.labels()) >= 5 and overlapping(labels) == [] and tab.nodes_are_in_sight()

    page.click(".row")
    assert "LINKS IN (900)" in tab.opened("Concept number 0") and "800 more" in tab.text()
    assert len(labels := tab.labels()) > 6 and overlapping(labels) == []
    assert "of 900 neighbours" in page.inner_text("#caption")

    tab.search("concept")
    assert "5,000 HITS" in tab.text() and "4,900 more" in tab.text()
    for name in ("Concept number 4321", "Concept number 4999"):
        assert tab.search(name)[0] == name
        tab.press("Enter")
        tab.opened(name)
        near = {end for edge in graph.edges if name in edge.triple for end in (edge.subject, edge.object)}
        assert {label["name"] for label in tab.labels() if label["name"]} == near | {name}


@pytest.mark.parametrize("edges", [0, 60], ids=["no relations", "all linked to all"])
def test_odd_shapes_open(tab, edges):
    names = [f"N{number}" for number in range(edges or 1500)]
    links = [Edge(a, "meets", b) for a in names for b in names] if edges else []
    page = tab.show(graph_of([*map(Node, names)], links))
    assert tab.nodes_are_in_sight() and page.inner_text("#caption")
    tab.search("N7")
    tab.press("Enter")
    assert "N7" in tab.lit()
