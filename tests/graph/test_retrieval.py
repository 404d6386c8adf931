from dataclasses import replace
from itertools import pairwise

import pytest

from beckmann_agent.agent import Agent
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.finding.texts import question_words
from beckmann_agent.graph.finding.tracing import Network
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import ModelUnavailableError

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


@pytest.fixture(params=["lexical", "embedder", "english"])
def retriever(request, settings):
    if request.param == "english":
        return request.getfixturevalue("best")
    embedder = request.getfixturevalue(request.param)
    return Retriever(lambda: embedder, settings.cache_dir)


class Counting:
    """Passes for an encoder of meaning."""

    semantic = True

    def __init__(self, name, lexical):
        self.name, self.count, self.broken, self._lexical = name, 0, False, lexical

    def embed(self, texts):
        if self.broken:
            raise ModelUnavailableError("The worker ended.")
        self.count += len(texts)
        return self._lexical.embed(texts)


def test_the_starter_answers_each_category_with_true_chains(retriever, starter):
    for question, category, expected in EXAMPLES:
        found = retriever.retrieve(starter, question, category)
        ids = [node.id for node in found.nodes]
        assert found.coverage != "none" and len(ids) <= 6, question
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
    embedder, graph = Counting("counting", lexical), source_of(content).load()

    def restarted():
        return Retriever(lambda: embedder, tmp_path / "cache")

    released = tmp_path / "cache/graph-vectors"
    released.mkdir(parents=True)
    (released / "encoder.npz").write_bytes(b"vectors of the first release")
    assert not restarted().ready(graph)
    restarted().prepare(graph)
    assert not released.exists()
    assert restarted().ready(graph)
    embedder.count = 0
    content["entities"].append({"id": "Storm", "description": "Water."})
    restarted().prepare(source_of(content).load())
    assert embedder.count == 3  # the name, the summary and the one new word
    for file in (tmp_path / "cache").iterdir():
        file.unlink()
    (tmp_path / "cache/graph-vectors.db").write_bytes(b"broken" * 100)
    assert restarted().nearest(graph, "Moon")[0][0].id == "Moon"


@pytest.mark.parametrize(
    ("question", "category", "expected"),
    [
        ("Why does it feel like something to be me?", "open-science", "Consciousness"),
        ("Are my choices really my own?", "open-science", "Free will"),
        ("Why is the universe expanding ever faster?", "open-science", "Dark energy"),
        ("Which jobs will be left in two decades?", "forecast", "Automation and the future of work"),
        ("How can more efficient engines lead to more fuel being burned?", "paradox", "Jevons paradox"),
        ("Every time we add developers to our late project it slips further. Why?", "strategic", "Brooks's law"),
        ("Whatever we do to lift morale, it sinks. What now?", "strategic", "Reversal effect"),
        ("Why do zebras have stripes?", "open-science", None),
        ("What is the dark web?", "open-science", None),
    ],
)
def test_paraphrases_are_covered_and_other_subjects_are_not(best, starter, question, category, expected):
    found = best.retrieve(starter, question, category)
    assert (found.coverage != "none") == (expected is not None)
    assert expected is None or expected in [node.id for node in found.nodes[:5]]


def test_the_english_encoder_reads_only_english_and_may_fail(lexical, source_of, content, tmp_path):
    general, english, graph = Counting("general", lexical), Counting("english", lexical), source_of(content).load()
    retriever = Retriever(lambda: general, tmp_path, lambda: english)
    for question in ("Was hebt das Meer?", "Wodurch entsteht Ebbe?", "什么是潮汐？"):
        retriever.retrieve(graph, question)
    assert english.count == 0
    assert not retriever.ready(graph)
    retriever.retrieve(graph, "What does the Moon do?")
    assert english.count > 0
    assert retriever.ready(graph)
    english.broken = True
    assert retriever.nearest(graph, "What is a dyke?")[0][0].id == "Dyke"


def test_the_english_encoder_is_not_fetched_in_vain(lexical, settings, source_of, content, tmp_path):
    def fetch():
        pytest.fail("this would start a download")

    assert Models(settings).graph_embedder() is None  # `embedder` is none
    assert Retriever(lambda: lexical, tmp_path, fetch).retrieve(source_of(content).load(), "What is a tide?").covered
    for entity in content["entities"]:
        entity["description"] = "Das Meer steigt und fällt, und der Mond ist die Ursache."
    retriever, german = Retriever(lambda: Counting("general", lexical), tmp_path, fetch), source_of(content).load()
    retriever.prepare(german)
    assert retriever.nearest(german, "What is a tide?")[0][0].id == "Tide"


def test_an_offer_does_not_load_the_english_encoder(embedder, real_embedder_env):
    with Agent.open() as agent:
        offer = agent.ask("Does free will exist?")
        assert "`Free will`" in offer.answer
        assert not agent.parts.models.graph_embedder_loaded()


def test_anchors_count_only_where_the_graph_has_them(lexical, settings, shared, starter):
    retriever = Retriever(lambda: lexical, settings.cache_dir)
    released = GraphSource(settings, str(shared / "graph")).load()
    found = retriever.retrieve(released, "Is superintelligence development safe?", "ai-safety")
    assert found.anchors == ["Expectation firewall", "Process orientation"]
    assert set(found.anchors) <= {node.id for node in found.nodes}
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


def test_vowel_signs_stay_in_their_words():
    assert question_words("गोलाकार बिजली?") == ["गोलाकार", "बिजली"]
