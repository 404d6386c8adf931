from dataclasses import replace
from itertools import pairwise

import pytest

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.graph.retrieval import Retriever
from beckmann_agent.graph.source import GraphSource
from beckmann_agent.graph.tracing import Network

EXAMPLES = [
    ("What is consciousness?", "open-science", "Consciousness"),
    ("Does free will exist?", "open-science", "Free will"),
    ("What is dark energy?", "open-science", "Dark energy"),
    ("How will work change in 20 years?", "forecast", "Long-range forecasting"),
    ("What are the systemic risks of AI?", "forecast", "Systemic risk"),
    ("The obvious solutions have repeatedly failed. Why?", "strategic", "Strategic dead end"),
    ("Is a false presupposition embedded here?", "epistemological", "False presupposition"),
    ("Can value alignment make AI safe?", "ai-safety", "Value alignment"),
    ("How is the liar paradox resolved?", "paradox", "Liar paradox"),
]


@pytest.fixture
def starter(settings):
    return GraphSource(settings).load()


@pytest.fixture(params=["lexical", "embedder"])
def retriever(request, settings):
    embedder = request.getfixturevalue(request.param)
    return Retriever(lambda: embedder, settings.cache_dir)


def test_the_starter_answers_each_category_with_true_chains(retriever, starter):
    for question, category, expected in EXAMPLES:
        found = retriever.retrieve(starter, question, category)
        ids = [node.id for node in found.nodes]
        assert found.covered, question
        assert expected in ids[:5], question
        assert 1 <= len(found.chains) <= 3
        for chain in found.chains:
            assert 1 <= len(chain) <= 4
            assert all(edge in starter.edges and {edge.subject, edge.object} <= set(ids) for edge in chain)
            assert all(first.object == second.subject for first, second in pairwise(chain))


def test_a_thin_new_node_covers_its_question(retriever, starter):
    question = "Why do whales strand on beaches?"
    assert not retriever.retrieve(starter, question, "open-science").covered
    node = Node("Whales_strand", "Open problem", "Left to write.")
    grown = replace(starter, nodes=starter.nodes | {node.id: node}, content_hash="grown")
    found = retriever.retrieve(grown, question, "open-science")
    assert (found.covered, found.nodes[0]) == (True, node)


def test_odd_questions_and_an_empty_graph(retriever, starter):
    assert not any(retriever.retrieve(starter, question).covered for question in ("", "???"))
    assert not retriever.retrieve(replace(starter, nodes={}, edges=[], content_hash="empty"), "Why?").covered
    story = "I took the bus to town. " * 500 + "What is dark energy?"
    assert "Dark energy" in [node.id for node, _ in retriever.nearest(starter, story)]


def test_other_languages_and_missing_concepts(embedder, settings, starter):
    retriever = Retriever(lambda: embedder, settings.cache_dir)
    for question in ("Was ist dunkle Energie?", "什么是暗能量？", "O que é a energia escura?"):
        found = retriever.retrieve(starter, question)
        assert (found.covered, found.nodes[0].id, found.missing_concepts) == (True, "Dark energy", [])
    assert retriever.retrieve(starter, "Could a chatbot be a conscious machine?").missing_concepts == ["chatbot"]


def test_vectors_are_cached_by_text_and_a_broken_cache_is_rebuilt(lexical, source_of, content, tmp_path):
    class Counting:
        name, semantic, count = "counting", True, 0

        def embed(self, texts):
            self.count += len(texts)
            return lexical.embed(texts)

    embedder, graph = Counting(), source_of(content).load()

    def restarted():
        return Retriever(lambda: embedder, tmp_path / "cache")

    assert not restarted().ready(graph)
    restarted().prepare(graph)
    assert restarted().ready(graph)
    embedder.count = 0
    content["entities"].append({"id": "Storm", "description": "Water."})
    restarted().prepare(source_of(content).load())
    assert embedder.count == 3  # the name, the summary and the one new word
    next((tmp_path / "cache").rglob("*.npz")).write_bytes(b"PK broken")
    assert restarted().nearest(graph, "Moon")[0][0].id == "Moon"


def test_anchors_count_only_where_the_graph_has_them(lexical, settings, shared, starter):
    retriever = Retriever(lambda: lexical, settings.cache_dir)
    released = GraphSource(settings, str(shared / "graph")).load()
    found = retriever.retrieve(released, "Is superintelligence development safe?", "ai-safety")
    assert found.anchors == ["Expectation firewall", "Process orientation"]
    assert any({edge.subject, edge.object} & set(found.anchors) for chain in found.chains for edge in chain)
    assert retriever.retrieve(starter, "Is superintelligence safe?", "ai-safety").anchors == ["Process orientation"]


def test_named_nodes_without_a_path_are_reported(lexical, settings, source_of, content):
    content["entities"].append({"id": "Earthquake", "description": "The ground shakes."})
    retriever, graph = Retriever(lambda: lexical, settings.cache_dir), source_of(content).load()
    [pair] = retriever.retrieve(graph, "Does the Moon cause earthquakes?").unlinked
    assert set(pair) == {"Moon", "Earthquake"}
    assert retriever.retrieve(graph, "Does the Moon cause tides?").unlinked == []


@pytest.mark.parametrize("weaker", [Edge("A", "mentions", "B"), Edge("A", "leads to", "B", status="metaphor")])
def test_causal_and_established_links_are_preferred(starter, weaker):
    stronger = Edge("A", "Leads_To", "C", status="established")
    graph = replace(starter, nodes={name: Node(name) for name in "ABC"}, edges=[weaker, stronger])
    assert Network(graph).best_chain("A", dict.fromkeys("ABC", 1.0)) == (stronger,)
