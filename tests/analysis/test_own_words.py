"""The answer that code writes alone, and the method's checks."""

from dataclasses import replace

import pytest

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.models.protocol import ModelUnavailableError
from tests.analysis.world import EDGES, NODES, QUESTION, make_graph, new_questions, no_model, retrieve, run, section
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
    assert len(new_questions(analysis)) >= 2
    assert all("`" in question and question.endswith("?") for question in new_questions(analysis))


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


def test_statuses_are_shown_and_set_the_confidence():
    assert "(status: hypothesis)" in section(run(), "**Relevant graph nodes used:**")
    assert "rates `Stau, täglich` as “hypothesis”" in section(run(), LIMITS)
    for status, words in [("established", "whole path as established"), ("metaphor", "only metaphor"), ("", "not say")]:
        assert words in section(run(graph=make_graph([replace(node, status=status) for node in NODES])), LIMITS)


def test_the_reversal_and_the_low_complexity_solution_are_named():
    limits = section(run(), LIMITS)
    assert "at the link `Induced demand` is_reversed_into `Stau, täglich`" in limits
    assert "`Road_widening`, and the method expects such a low-complexity solution to backfire" in limits
    assert "suspicious" not in limits


def test_a_path_that_arrives_at_a_low_complexity_solution_is_suspicious():
    graph = make_graph(edges=[Edge("Induced demand", "is reversed by", "Road_widening")])
    assert "do not take this answer as definitive" in section(run(graph=graph), LIMITS)


def test_gaps_are_limits_and_become_new_questions():
    gaps = {"missing_concepts": ["cycling"], "unlinked": [("Road pricing", "Stau, täglich")]}
    analysis = run(retrieval=retrieve(make_graph(), **gaps))
    assert "no node for “cycling”" in section(analysis, LIMITS)
    assert "no path between `Road pricing` and `Stau, täglich`" in section(analysis, LIMITS)
    assert "“cycling”" in new_questions(analysis)[1]


def test_the_graph_is_named_as_a_model_and_the_starter_as_the_starter():
    assert "roads, version 2.1.0. It is one author's model, not established fact" in run().markdown
    assert "the starter graph" in run(graph=make_graph(starter=True)).markdown


@pytest.mark.parametrize("chains", [[], [EDGES[:2]]])
def test_forecasts_branch(chains):
    answer = section(run(category="forecast", retrieval=retrieve(make_graph(), chains=chains)), "**Answer**")
    assert answer.count("\n- If ") >= 2


def test_epistemology_says_whether_the_chain_meets_the_limit():
    graph = make_graph([*NODES, Node("thing in itself", description="Reality apart from any observer.")])
    found = retrieve(graph, nodes=[*NODES[:4], graph.nodes["thing in itself"]], anchors=["thing in itself"])
    assert "does not reach `thing in itself`" in run(graph=graph, retrieval=found, category="epistemological").markdown
    met = replace(found, anchors=["Stau, täglich"])
    assert "meets a limit" in run(graph=graph, retrieval=met, category="epistemological").markdown


@pytest.mark.parametrize("category", CATEGORIES)
@pytest.mark.parametrize("nodes", [[], [Node("Lonely")]])
def test_a_bare_or_empty_subgraph_still_has_every_section(nodes, category):
    graph = make_graph(nodes, [])
    analysis = run(graph=graph, retrieval=retrieve(graph, covered=False), category=category)
    assert analysis.path == []
    assert "seems not to cover" in analysis.markdown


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
