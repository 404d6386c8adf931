"""With the real entailment model: the graph's words in another sense do not pass."""

from contextlib import closing

import pytest

from beckmann_agent.graph.model import Node
from beckmann_agent.models.hub import Models
from beckmann_agent.pipeline.analysis.client import from_prose
from beckmann_agent.pipeline.analysis.entailment import Support, speaks_for_the_graph
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.settings import load_settings
from tests.analysis.world import NODES, PROSE, dossier_of, everything, labelled, make_graph, run, strong
from tests.conftest import CACHE_HOME

TESTED = Node(
    "Test awareness", description="An AI that notices that it is being tested makes alignment harder to verify."
)
GRAPH = make_graph([*NODES[:3], TESTED], [])
FIRM = "Our bakery has twelve vans and one wholesale customer. Why is the road always full?"


@pytest.fixture(scope="module")
def verifier():
    with closing(Models(load_settings(cache_dir=CACHE_HOME / "beckmann", embedder="", verifier=""))) as models:
        yield models.verifier() or pytest.skip("the verifier could not be downloaded")


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("According to the graph, added capacity draws more journeys.", "Induced demand"),
        ("The graph holds that alignment is harder to verify if an AI knows it is tested.", "Test awareness"),
        ("According to the graph, an AI that notices that it is being tested makes alignment easier to verify.", None),
        ("The graph holds that new capacity does not attract new trips.", None),
        ("The graph holds that congestion returns within 3 years.", None),
        ("According to the graph, new capacity attracts the bakery's twelve vans and its wholesale customer.", None),
    ],
)
def test_a_sentence_has_a_source_only_if_it_follows(verifier, sentence, source):
    found = Support(dossier_of(GRAPH, question=FIRM), lambda: verifier).source_of(sentence)
    assert (found and found.nodes[0]) == source


@pytest.mark.parametrize("field", ["account", "insight", "way"])
def test_the_opposite_of_its_source_is_neither_shown_nor_filed(verifier, field):
    opposite = "According to the graph, an AI that notices that it is being tested makes alignment easier to verify."
    honest = {"account": "The graph holds that new capacity attracts new trips.", "way": "Charge for it.", "why": None}
    analysis = run(model := strong(labelled(**honest | {field: opposite})), graph=GRAPH, verifier=verifier)
    assert "easier" not in everything(analysis)
    assert "says what the graph does not" in model.prompts[1].user
    assert PROSE["framing"] in analysis.markdown


def test_a_clients_unfounded_sentence_is_dropped_with_a_notice(verifier):
    account = "The graph holds that new capacity attracts new trips. Unicorns graze happily in the meadow."
    prose = {name: PROSE[name] for name in ("framing", "questions", "insight")} | {"account": account}
    analysis = from_prose(dossier_of(), prose, "theirs", Background(), lambda: verifier)
    assert "attracts new trips (`Induced demand`)." in analysis.markdown and "nicorn" not in everything(analysis)
    assert "failed verification" in analysis.notices[0]


def test_what_counts_as_speaking_for_the_graph():
    assert all(map(speaks_for_the_graph, ["So the graph claims it.", "The graph's view is that it ends."]))
    assert not any(map(speaks_for_the_graph, ["The graph has no data on you.", "Draw the graph of your sales."]))
