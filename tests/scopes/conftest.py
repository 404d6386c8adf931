"""Every test in this folder runs once for the main memory and once for a persona."""

import pytest


@pytest.fixture
def agent(desk):
    return desk.agent()


@pytest.fixture(params=[None, "work"], ids=["main", "persona"])
def persona(request, two_personas):
    return request.param


@pytest.fixture
def two_personas(desk, clock):
    personas = desk.agent().parts.personas
    for slug in ("work", "home"):
        personas.set_weight(slug, 0.9, clock())


@pytest.fixture
def scope(agent, persona):
    return agent.parts.scope(persona)


@pytest.fixture
def found(agent, persona):
    """The texts that a search in the scope gives."""
    return lambda query: [hit.text for hit in agent.search(query, 50, persona)]
