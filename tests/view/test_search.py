import pytest

from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from tests.view.tab import UPRIGHT, graph_of

GRAPH = graph_of(
    [
        Node("Human brain", "Organ", "It aims to explain, and will be free again."),
        Node("Air", "", "What we breathe."),
        Node("Alignment", "", "Making an AI do what is meant.", "open question"),
        Node("Lesson_for_AI"),
        Node("Compatibilism", "", "Free will and determinism agree."),
        Node("Free will", "", "Choosing."),
        Node("thing in itself", "", "Kant’s limit."),
        Node("Time travel", "", "Forward only.", notes="Zeitdilatation (Basisdiagramm), große Wirkung"),
        Node("C"),
        Node("C++"),
        Node("自由意志の問題"),
    ],
    [Edge("Human brain", "needs", "Air", "For its mitochondria."), Edge("Human brain", "has", "Free will")],
)
FREE_WILL = ["Free will", "Compatibilism", "Human brain"]
HITS = {
    "free will?": FREE_WILL,
    "“free will”": FREE_WILL[:2],
    '"free will"': FREE_WILL[:2],
    "  FREE_WILL ": FREE_WILL,
    "freewill": ["Free will"],
    "thing-in-itself": ["thing in itself"],
    "Kant's": ["thing in itself"],
    "AI": ["Lesson_for_AI", "Alignment", "Air", "Human brain"],
    "Zeitdilatation": ["Time travel"],
    "dilatation grosse": ["Time travel"],
    "open question": ["Alignment"],
    "mitochondria": ["Human brain → Air"],
    "意志": ["自由意志の問題"],
    "++": ["C++"],
    "zebra": [],
}


def test_what_people_type_finds_what_they_mean(tab):
    tab.show(GRAPH, UPRIGHT)
    assert {query: tab.search(query) for query in HITS} == HITS
    assert tab.search("C++")[:2] == ["C++", "C"]
    assert tab.search("Do we really have free will?")[0] == "Free will" and "These have some" in tab.text()
    tab.search("Zeitdilatation")
    assert tab.page.inner_text("mark") == "Zeitdilatation"
    tab.press("Enter")
    assert "Zeitdilatation (Basisdiagramm)" in tab.opened("Time travel")


@pytest.mark.slow
def test_the_real_graph(tab, shared, settings):
    graph = GraphSource(settings, str(shared / "graph/graph.json")).load()
    tab.show(graph)
    assert tab.search("Zeitdilatation")[0] == "Relativistic time travel (forward)"
    assert tab.search("thing-in-itself")[0] == "thing in itself"
    assert tab.search("free will?")[0] == tab.search('"free will"')[0] == tab.search("free will")[0]
    assert all("AI" in name for name in tab.search("AI")[:5])
