"""A few small tasks, each with its own short prompt and first words, for a small model."""

from dataclasses import dataclass, replace
from itertools import groupby

from loguru import logger

from beckmann_agent.models.protocol import Prompt
from beckmann_agent.pipeline.analysis.attempt import Attempt
from beckmann_agent.pipeline.analysis.checks import Prose, Verifier
from beckmann_agent.pipeline.analysis.material import few_facts
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import prompt_text, table
from beckmann_agent.pipeline.background import Background, cut_to_fit

USUAL_TOKENS = (900, 260)
QUESTION_TOKENS = 120


@dataclass(frozen=True)
class Task:
    field: str
    ask: str
    opening: str
    sentences: int
    tokens: int
    facts: int = 0


def tasks_for(category: str) -> list[Task]:
    return [Task(**entry) for entry in table("prompts/small_tasks.toml")["task"]]


@dataclass
class SmallWriter:
    page: Page
    verifier: Verifier
    attempt: Attempt
    background: Background

    def write(self) -> None:
        tasks = tasks_for(self.page.dossier.category)
        for name in set(self.page.fields) - {task.field for task in tasks}:
            self.page.settle(name)
        for name, group in groupby(tasks, key=lambda task: task.field):
            self.page.settle(name, tuple(text for task in group for text in self._do(task)))

    def _do(self, task: Task) -> Prose:
        field = replace(self.page.fields[task.field], sentences=task.sentences, items=0)
        count = self.attempt.model.count_tokens
        for _ in range(2):
            facts = few_facts(self.page.dossier, count, task.facts)
            question = cut_to_fit(self.page.dossier.question, count, QUESTION_TOKENS)
            user = prompt_text("small_user", context=facts, question=question, ask=task.ask)
            reply = self.attempt.ask(
                Prompt(table("prompts/small_tasks.toml")["system"], user, task.tokens, task.opening)
            )
            if reply is None:
                return ()
            verdict = self.verifier.verify(field, reply.text, cut_off=reply.cut_off)
            if not verdict.faults and not reply.prompt_cut:
                self.verifier.accept(verdict.prose)
                return verdict.prose
            logger.debug("Rejected the model's {}: {}", task.field, verdict.faults)
        self.attempt.rejected.append(task.field)
        return ()
