from itertools import count

import pytest

from beckmann_agent.agent import Agent
from beckmann_agent.outbox.result import Result
from beckmann_agent.settings import load_settings
from tests.support.doubles import ScriptedModel


@pytest.fixture
def model():
    return ScriptedModel("That should work well.", window=2048)


@pytest.fixture
def start(clock, model):
    """Open an agent with the scripted model. Calling it again is a restart."""
    agents = []

    def start(**overrides):
        agent = Agent.open(
            load_settings(**{"model": {"backend": "openai", "name": "unused"}, **overrides}), clock=clock
        )
        agents.append(agent)
        agent.parts.models.language = model
        agent.parts.make_folders()
        return agent

    yield start
    for agent in agents:
        agent.close()


@pytest.fixture
def agent(start):
    return start()


@pytest.fixture
def workspace(settings):
    return settings.workspace_dir


@pytest.fixture
def notes(workspace):
    """The text of all daily notes, global or a persona's."""

    def notes(persona=None):
        root = workspace / "personas" / persona if persona else workspace
        return "".join(path.read_text() for path in sorted(root.glob("memory/*.md")))

    return notes


@pytest.fixture
def said(agent, clock):
    """Record an exchange without running the pipeline."""
    numbers = count()

    def said(question, answer="Fine.", route="standard", **details):
        details = {"id": f"q{next(numbers)}", "model": "scripted", "reason": "no-trigger", **details}
        result = Result(question=question, route=route, category="none", confidence="high", answer=answer, **details)
        agent.parts.proactive.after_answer(
            agent.parts.main.for_persona(result.persona) if result.persona else agent.parts.main, result, clock()
        )
        return result

    return said


@pytest.fixture
def live(agent, clock):
    """Let days pass as the daemon would, and return the suggestions' names."""

    def live(days=0):
        for hours in [0] + [12] * (days * 2):
            now = clock.advance(hours=hours)
            agent.parts.proactive.flush(now)
            agent.parts.proactive.check_in(now)
        return sorted(path.stem for path in agent.settings.outbox_dir.glob("suggestions/*"))

    return live
