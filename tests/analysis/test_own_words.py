"""The answer that code writes alone, and the method's checks."""

import re
from dataclasses import replace
from string import Template

import pytest

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.models.protocol import ModelUnavailableError
from beckmann_agent.outbox.deep_page import verdict_in
from beckmann_agent.pipeline.analysis.wording import TONGUES
from beckmann_agent.storage.templates import table
from tests.analysis.world import (
    EDGES,
    NODES,
    QUESTION,
    by_method,
    make_graph,
    new_questions,
    no_model,
    retrieve,
    run,
    section,
    with_node,
)
from tests.support.doubles import ScriptedModel

CATEGORIES = ["open-science", "paradox", "forecast", "strategic", "ai-safety", "epistemological", "none"]
LIMITS = "**Confidence and limits**"


@pytest.mark.parametrize("category", CATEGORIES)
def test_without_a_model_the_graph_speaks_and_the_answer_says_so(category):
    model = no_model()
    analysis = run(model, category=category)
    assert not model.prompts
    assert analysis.model == "none"
    assert "No model wrote this answer" in section(analysis, LIMITS)
    assert "“Extra lanes make driving cheaper in time.”" in section(analysis, "**Answer**")
    assert verdict_in(analysis.markdown).startswith("The graph comes closest at `Road_widening`: “Extra lanes")
    assert new_questions(analysis) == ["What follows from `Stau, täglich`? The graph leads no further."]


@pytest.mark.parametrize("is_strong", [False, True])
def test_a_failing_model_is_asked_once_and_named_as_the_cause(is_strong):
    model = ScriptedModel(ModelUnavailableError("The server answered 401.", "Check the key."), strong=is_strong)
    analysis = run(model)
    assert len(model.prompts) == 1
    assert analysis.model == "none"
    assert "No model wrote" in analysis.notices[0]
    assert "401" in analysis.notices[1]


def test_ids_and_predicates_are_spelled_as_in_the_file():
    analysis = run()
    assert analysis.nodes == ["Road_widening", "Induced demand", "Stau, täglich", "Road pricing"]
    assert analysis.path == [list(edge.triple) for edge in EDGES]
    path = section(analysis, "**Reasoning path**")
    assert "1. `Road_widening` → leads to → `Induced demand` → is_reversed_into → `Stau, täglich`" in path
    assert '    n3["Stau, täglich"]' in path
    assert '    n4 -->|"protects against"| n2' in path


def test_what_the_graph_does_not_hold_is_not_cited_even_if_retrieval_offers_it():
    graph = make_graph()
    backwards = Edge("Stau, täglich", "leads to", "Induced demand")
    analysis = run(retrieval=retrieve(graph, nodes=[Node("Ghost"), *NODES[:2]], chains=[[EDGES[0], backwards]]))
    assert "Ghost" not in analysis.markdown
    assert analysis.path == [list(EDGES[0].triple)]


def test_statuses_are_shown_and_a_weak_one_is_a_limit():
    assert "(status: hypothesis)" in section(run(), "**Relevant graph nodes used:**")
    assert "rates `Stau, täglich` as “hypothesis”" in section(run(), LIMITS)
    assert "rates" not in run(graph=make_graph([replace(node, status="established") for node in NODES])).markdown
    figurative = run(graph=make_graph([replace(node, status="metaphor") for node in NODES]))
    assert "(metaphor or philosophy only)" in section(figurative, "**Reasoning path**")


def test_a_red_flag_is_raised_only_where_there_is_one():
    assert "**Red flag:** `Road_widening` is a low-complexity solution" in section(run(), LIMITS)
    assert "suspicious" not in run().markdown
    assert "Red flag" not in run(graph=with_node(0, type="Measure")).markdown


def test_a_path_that_arrives_at_a_low_complexity_solution_is_suspicious():
    graph = make_graph(edges=[Edge("Induced demand", "is reversed by", "Road_widening")])
    assert "do not take this answer as definitive" in section(run(graph=graph), LIMITS)


def test_gaps_are_limits():
    gaps = {"missing_concepts": ["cycling"], "unlinked": [("Road pricing", "Stau, täglich")]}
    analysis = run(retrieval=retrieve(make_graph(), **gaps))
    assert "no node for “cycling”" in section(analysis, LIMITS)
    assert "no path between `Road pricing` and `Stau, täglich`" in section(analysis, LIMITS)


def test_the_graph_is_named_as_a_model_and_the_starter_as_the_starter():
    assert "roads, version 2.1.0: one author's model, not established fact" in run().markdown
    assert "the starter graph" in run(graph=make_graph(starter=True)).markdown


@pytest.mark.parametrize("chains", [[], [EDGES[:2]]])
def test_forecasts_branch(chains):
    answer = section(run(category="forecast", retrieval=retrieve(make_graph(), chains=chains)), "**Answer**")
    assert answer.count("\n- If ") >= 2


def test_the_method_is_named_as_such_with_its_candidate_and_its_analogy():
    analysis = run(retrieval=by_method(make_graph(), analogy="Road pricing"), queued="BKM-20261219-001-EXT")
    assert (
        "only its method is applied. The subject is queued for its author as BKM-20261219-001-EXT" in analysis.markdown
    )
    assert "- `Road pricing` — *An analogy, not evidence:* “A toll" in analysis.markdown


def test_a_new_question_names_where_the_graph_goes_on():
    analysis = run(retrieval=retrieve(make_graph(), nodes=NODES[:2], chains=[EDGES[:1]]))
    assert new_questions(analysis) == ["Where does `Induced demand` lead? The graph links it to “Stau, täglich”."]


@pytest.mark.parametrize("tongue", TONGUES[1:])
def test_each_language_has_every_phrase_with_the_same_blanks(tongue):
    def blanks(name):
        groups = table(f"pipeline/analysis/phrases/{name}.toml").items()
        shown = ((group, phrases) for group, phrases in groups if group not in ("foot", "kind", "record"))
        return {
            (g, key): set(Template(text).get_identifiers()) for g, phrases in shown for key, text in phrases.items()
        }

    assert blanks(tongue) == blanks("English")


def test_our_own_sentences_are_in_the_questions_language():
    text = run(question="Warum enden die Staus nicht, wenn wir mehr bauen?").markdown
    assert "Quelle: roads, Version 2.1.0" in text
    assert not re.search(r"\b(?:the|of|is)\b", re.sub(r"“.*?”", "", text))


@pytest.mark.parametrize("category", CATEGORIES)
@pytest.mark.parametrize("nodes", [[], [Node("Lonely")]])
def test_a_bare_or_empty_subgraph_still_has_every_section(nodes, category):
    graph = make_graph(nodes, [])
    analysis = run(graph=graph, retrieval=retrieve(graph), category=category)
    assert analysis.path == []
    assert analysis.key_insight


def test_the_reflection_is_about_this_question_and_this_path():
    analysis = run()
    assert "Road_widening" in analysis.key_insight
    assert "Induced demand" in analysis.new_level
    assert QUESTION in analysis.reflection
    assert "“Road_widening” leads to “Induced demand”" in analysis.lesson


def test_the_lesson_names_a_link_of_the_nearest_node_even_if_it_only_leads_there():
    edges = [Edge("Induced demand", "leads to", "Stau, täglich"), Edge("Road pricing", "replaces", "Road_widening")]
    graph = make_graph(edges=edges)
    analysis = run(graph=graph, retrieval=retrieve(graph, chains=[edges[:1], edges[1:]]))
    assert "“Road pricing” replaces “Road_widening”" in analysis.lesson


@pytest.mark.parametrize("real", [False, True])
def test_answers_from_whole_graphs_are_sound(real, request, settings, lexical, tmp_path):
    location = str(request.getfixturevalue("shared") / "graph") if real else ""
    graph = GraphSource(settings, location).load()
    retriever = Retriever(lambda: lexical, tmp_path)
    for place, node in enumerate(list(graph.nodes.values())[::6]):
        question, category = f"What follows from {node.label}?", CATEGORIES[place % len(CATEGORIES)]
        found = retriever.retrieve(graph, question, category)
        analysis = run(graph=graph, retrieval=found, category=category, question=question)
        assert analysis.nodes == [node.id for node in found.nodes]
        assert len(analysis.notices) == 1
