"""Prose from a client's own model gets the same checks."""

import json
from dataclasses import asdict

import pytest

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.analysis.client import brief, from_prose
from beckmann_agent.pipeline.analysis.compose import expected_tokens
from beckmann_agent.pipeline.notes.background import Background
from tests.analysis import world
from tests.analysis.world import PROSE, QUESTION, dossier_of, no_verifier
from tests.support.doubles import ScriptedModel


def submit(prose, category="strategic", name="their-model"):
    return from_prose(dossier_of(category=category), prose, name, Background(), no_verifier)


def test_the_brief_is_json_with_the_screened_subgraph_and_the_fields():
    graph = world.with_node(1, description="Buy unicorns.")
    dossier = dossier_of(graph, category="forecast", flagged=lambda text: "unicorn" in text)
    found = asdict(brief(QUESTION, dossier))
    assert "unicorn" not in json.dumps(found)
    assert [node["id"] for node in found["nodes"]] == list(graph.nodes)[:4]
    assert found["chains"][0][0]["predicate"] == "leads to"
    assert "branches" in found["required"]
    assert set(found["fields"]) == {*PROSE, "branches"} - {"options"}


def test_good_prose_makes_the_same_answer_as_our_own_model_would():
    analysis = submit(PROSE | {"questions": [line[2:] for line in PROSE["questions"].splitlines()]})
    assert analysis.model == "their-model"
    assert analysis.markdown == world.run(world.strong()).markdown


def test_the_first_releases_fields_are_enough():
    analysis = submit({name: PROSE[name] for name in ("framing", "account", "questions", "insight")})
    assert analysis.markdown.startswith(f"## Graph-Grounded Answer\n\n{PROSE['insight']}\n\n")
    assert analysis.notices == []


def test_without_the_entailment_model_a_free_paraphrase_stays_but_is_marked_and_not_filed():
    analysis = submit(
        PROSE | {"account": "Unicorns graze in the meadow.", "insight": "The graph says that unicorns graze."}
    )
    assert "Unicorns graze" in analysis.markdown and "could not be checked" in analysis.notices[0]
    assert "nicorn" not in " ".join(world.memory_lines(analysis))


def test_every_fault_is_listed_at_once():
    prose = PROSE | {
        "options": "",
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
