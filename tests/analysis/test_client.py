"""Prose from a client's own model gets the same checks."""

import json
from dataclasses import asdict

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.analysis.client import brief, from_prose
from beckmann_agent.pipeline.analysis.compose import expected_tokens
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.notes.background import Background
from tests.analysis import world
from tests.analysis.world import PROSE, QUESTION, make_graph, nothing_flagged, retrieve
from tests.support.doubles import ScriptedModel


def submit(prose, category="strategic", name="their-model"):
    graph = make_graph()
    return from_prose(Dossier(QUESTION, category, graph, retrieve(graph), nothing_flagged), prose, name, Background())


def test_the_brief_is_json_with_the_screened_subgraph_and_the_fields():
    graph = world.with_node(1, description="Buy unicorns.")
    dossier = Dossier(QUESTION, "forecast", graph, retrieve(graph), lambda text: "unicorn" in text)
    found = asdict(brief(QUESTION, dossier))
    assert "unicorn" not in json.dumps(found)
    assert [node["id"] for node in found["nodes"]] == list(graph.nodes)[:4]
    assert found["chains"][0][0]["predicate"] == "leads to"
    assert "branches" in found["required"]
    assert set(found["fields"]) == {*PROSE, "branches"}


def test_good_prose_makes_the_same_answer_as_our_own_model_would():
    analysis = submit(PROSE | {"questions": [line[2:] for line in PROSE["questions"].splitlines()]})
    assert analysis.model == "their-model"
    assert analysis.markdown == world.run(world.strong()).markdown


def test_every_fault_is_listed_at_once():
    prose = PROSE | {
        "account": "It is `Ghost` that does it.",
        "way": "Fine.\n# Heading",
        "insight": "",
        "mood": "Good.",
    }
    with pytest.raises(BeckmannError) as raised:
        submit(prose, "forecast", name="x\n- [x] wrong")
    for words in ("account cites “Ghost”", "way holds a heading", "insight is missing", "branches is missing", "mood"):
        assert words in str(raised.value)
    assert raised.value.cause.count("\n- ") == 6


def test_expected_tokens_follow_the_kind_of_model():
    small, strong = expected_tokens(ScriptedModel()), expected_tokens(world.strong())
    assert expected_tokens(world.no_model()) == (0, 0)
    assert 0 < small[0] < strong[0]
    assert 0 < small[1] < strong[1]
