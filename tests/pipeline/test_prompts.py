"""What stays the same from one prompt to the next, and the language that is asked for."""

import pytest

from beckmann_agent import Agent
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.settings import load_settings
from tests.analysis.test_small import small
from tests.analysis.world import QUESTION, run, strong
from tests.support.doubles import ScriptedModel

HOT = [f"Rule {number}: keep the ledger of shop {number * 37} in the blue folder" for number in range(90)]
LONG = "We have argued about this in the council for years. " * 30 + QUESTION


@pytest.fixture
def agent(clock):
    with Agent.open(load_settings(model={"backend": "openai", "name": "unused"}), clock=clock) as agent:
        agent.parts.models.language = ScriptedModel(window=2048)
        agent.parts.make_folders()
        yield agent


def test_standard_answers_share_their_system_message(agent):
    model = agent.parts.models.language
    (agent.settings.memory_dir / "memory.md").write_text("".join(f"- {line}\n" for line in HOT))
    for question in ("Hi?", "Where is the ledger of shop 37?", LONG, "Wo liegt das Buch von Laden 74?"):
        agent.ask(question, escalate=False, thread="shops")
    asked = [prompt for prompt in model.prompts if prompt.system.startswith("You are a careful personal")]
    (system,) = {prompt.system for prompt in asked}
    assert len(asked) == 4 and HOT[-1] in system and HOT[40] not in system
    assert HOT[40] in asked[0].user  # what is beyond the standing part is still told while there is room
    assert asked[-1].user.splitlines()[-1].startswith("Write in German")
    assert not any("Write in" in prompt.user for prompt in asked[:-1])
    assert all(model.count_tokens(p.system + p.user) + p.max_tokens <= model.window for p in asked)


@pytest.mark.parametrize("make", [small, lambda: strong(window=4096)])
def test_deep_answers_start_alike_up_to_the_end_of_hot_memory(make):
    starts = set()
    for question, talk in ((QUESTION, ""), (LONG, "User: And trains?\n" * 200)):
        model = make()
        run(model, question=question, background=Background("Be kind.", HOT, talk, talk and "- The bus was late"))
        text = next(text for p in model.prompts if HOT[0] in (text := p.system + p.user))
        starts.add(text[: text.index("\n\n", text.index(HOT[0]))].removesuffix("\n</background>"))
    assert len(starts) == 1


@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("¿Por qué no acaban los atascos?", "Spanish"),
        ("Warum enden die Staus nicht? Antworte auf Englisch.", "English"),
    ],
)
def test_a_strong_model_is_told_the_language_last(question, language):
    model = strong()
    run(model, question=question)
    assert model.prompts[0].user.splitlines()[-1].startswith(f"Write in {language}")
