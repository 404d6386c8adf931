"""An agent on given notes, with a model that a test tells how to do each of the reader's tasks."""

import json
import re

import pytest

from beckmann_agent import Agent
from beckmann_agent.settings import load_settings
from beckmann_agent.storage.templates import table
from tests.support.doubles import ScriptedModel

TASKS = table("pipeline/notes/prompts/reader.toml")


class Desk:
    """Today is Saturday, 19 December 2026."""

    def __init__(self, agent):
        self.agent, self.tasks = agent, {"confirm": "right", "scope": "private"}
        self.model = agent.parts.models.language = ScriptedModel(self._reply)

    def note(self, name, *lines):
        """`name` is a day of 2026, as 11-30, or a file in the memory folder."""
        settings = self.agent.settings
        path = settings.memory_dir / name if ".md" in name else settings.workspace_dir / f"memory/2026-{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"- {line}\n" for line in lines), encoding="utf-8")

    def ask(self, question, **options):
        return self.agent.ask(question, escalate=False, **options)

    def reply(self, question, **options):
        return self.ask(question, **options).answer.split("\n\n")[0].replace("\\", "")

    def copies(self, pattern):
        """A reader that copies the match from the oldest note that has one, as a careless one does."""

        def fact(prompt):
            found = self.matches(pattern, prompt)
            return {"answer": found[-1][0], "note": found[-1][1]} if found else {"answer": None, "note": 0}

        self.tasks["fact"] = fact

    def picks(self, task, pattern, many="found", field="words", **more):
        self.tasks[task] = lambda prompt: (
            more | {many: [{field: words, "note": number} for words, number in self.matches(pattern, prompt)]}
        )

    @staticmethod
    def matches(pattern, prompt):
        notes = re.findall(r"(?m)^(\d+)\. (?:\([^)]*\) )?(.*)", prompt.user)
        return [(found[0], int(number)) for number, text in notes if (found := re.search(pattern, text))]

    def _reply(self, prompt):
        task = next((name for name, text in TASKS.items() if prompt.system.startswith(text.strip())), None)
        if task not in self.tasks:
            return self.tasks.get("text", "No idea.")
        reply = self.tasks[task]
        return json.dumps(reply(prompt) if callable(reply) else reply)


@pytest.fixture
def notes(clock):
    with Agent.open(load_settings(model={"backend": "openai", "name": "unused"}), clock=clock) as agent:
        yield Desk(agent)
