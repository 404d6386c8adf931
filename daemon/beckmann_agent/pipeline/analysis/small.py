"""A few small tasks, each with a short prompt and the first words of its reply, for a small model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from loguru import logger

from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.pipeline.analysis.attempt import Attempt
from beckmann_agent.pipeline.analysis.checks import Prose, Verdict, Verifier
from beckmann_agent.pipeline.analysis.language import language_of
from beckmann_agent.pipeline.analysis.material import few_facts
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.wording import prompt_text, table
from beckmann_agent.pipeline.background import Background, cut_to_fit
from beckmann_agent.search.words import terms

USUAL_TOKENS = (700, 240)
SENTENCE_TOKENS = 70  # the most that is paid for a sentence; the model stops when it has written enough
# A prompt's parts, in tokens, where the window allows.
FACTS, BACKGROUND, QUESTION, WORDING = 340, 160, 120, 110


@dataclass(frozen=True)
class Task:
    name: str
    field: str
    ask: str
    sentences: int
    with_graph: bool


def tasks_for(category: str) -> Iterator[Task]:
    for name, entry in table("prompts/small_tasks.toml").items():
        if category in entry.get("for", [category]):
            yield Task(name, entry["field"], entry["ask"], entry["sentences"], entry.get("with_graph", True))


class SmallWriter:
    def __init__(self, page: Page, verifier: Verifier, attempt: Attempt, background: Background) -> None:
        self._page = page
        self._verifier = verifier
        self._attempt = attempt
        self._background = background
        self._language = language_of(page.dossier.question)
        self._openings = table("prompts/openings.toml").get(self._language, {})
        room = attempt.model.window - 3 * SENTENCE_TOKENS - WORDING
        self._share = min(1.0, room / (FACTS + BACKGROUND + QUESTION))

    def write(self) -> None:
        tasks = list(tasks_for(self._page.dossier.category))
        for name in self._page.fields.keys() - {task.field for task in tasks}:
            self._page.settle(name)
        for name, group in groupby(tasks, key=lambda task: task.field):
            self._page.settle(name, tuple(text for task in group for text in self._do(task)))

    def _do(self, task: Task) -> Prose:
        for retry in (False, True):
            prompt = self._prompt(task, retry=retry)
            reply = self._attempt.ask(prompt) if prompt else None
            if prompt is None or reply is None:
                return ()
            verdict = self._judge(task, prompt, reply)
            if not verdict.faults:
                self._verifier.accept(verdict.prose)
                return verdict.prose
            logger.debug("Rejected the model's {}: it {}", task.name, verdict.faults[0])
        self._attempt.rejected.append(task.field)
        return ()

    def _judge(self, task: Task, prompt: Prompt, reply: Completion) -> Verdict:
        if reply.prompt_cut:
            self._share /= 2
            return Verdict(faults=("answers a prompt that was cut",))
        if not terms(reply.text.removeprefix(prompt.opening)):
            return Verdict(faults=("is empty",))
        field = replace(self._page.fields[task.field], sentences=task.sentences, items=0)
        return self._verifier.verify(field, reply.text, cut_off=reply.cut_off)

    def _prompt(self, task: Task, *, retry: bool) -> Prompt | None:
        count, dossier = self._attempt.model.count_tokens, self._page.dossier
        facts = few_facts(dossier, count, int(FACTS * self._share))
        if not facts:
            self._attempt.no_room = not self._attempt.prompt_cut
            return None
        notes = self._background.render(count, int(BACKGROUND * self._share))
        system = prompt_text("small_system" if task.with_graph else "small_system_bare", background=notes, facts=facts)
        language = self._openings.get("name", "the language of the question")
        user = prompt_text(
            "small_user",
            question=cut_to_fit(dossier.question, count, int(QUESTION * self._share)),
            ask=task.ask,
            language="" if self._language == "en" else prompt_text("small_language", language=language),
            retry=prompt_text("small_retry") if retry else "",
        )
        opening = self._openings.get(task.name, "")
        return Prompt(re.sub("\n{3,}", "\n\n", system), user, task.sentences * SENTENCE_TOKENS, opening, task.sentences)
