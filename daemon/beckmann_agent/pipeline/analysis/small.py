"""A few small tasks, each with a short prompt and the first words of its reply, for a small model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from loguru import logger

from beckmann_agent.language.words import is_english, terms
from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.pipeline.analysis.attempt import Attempt
from beckmann_agent.pipeline.analysis.checks import Prose, Verdict, Verifier
from beckmann_agent.pipeline.analysis.material import few_facts
from beckmann_agent.pipeline.analysis.page import Page
from beckmann_agent.pipeline.analysis.substance import adds_to, grounded_part
from beckmann_agent.pipeline.analysis.wording import PROMPTS, prompt_text
from beckmann_agent.pipeline.notes.background import Background, cut_to_fit
from beckmann_agent.storage.templates import table

USUAL_TOKENS = (520, 160)
SENTENCE_TOKENS = 70  # the most that is paid for a sentence; the model stops when it has written enough
# A prompt's parts, in tokens, where the window allows.
FACTS, BACKGROUND, QUESTION, WORDING = 400, 160, 120, 110
_ENGLISH_ONLY = re.compile("smollm2", re.IGNORECASE)  # its German, Portuguese and Chinese are nonsense


@dataclass(frozen=True)
class Task:
    name: str
    field: str
    ask: str
    opening: str
    sentences: int = 1
    with_graph: bool = True
    extra: bool = False


def tasks_for(category: str) -> Iterator[Task]:
    for name, entry in table(f"{PROMPTS}/small_tasks.toml").items():
        if category in entry.get("for", [category]):
            yield Task(name, **{key: value for key, value in entry.items() if key != "for"})


class SmallWriter:
    def __init__(self, page: Page, verifier: Verifier, attempt: Attempt, background: Background) -> None:
        self._page = page
        self._verifier = verifier
        self._attempt = attempt
        self._background = background
        foreign = not is_english(page.dossier.question)
        attempt.english_only = foreign and bool(_ENGLISH_ONLY.search(attempt.model.name))
        self._english = not foreign or attempt.english_only
        room = attempt.model.window - 2 * SENTENCE_TOKENS - WORDING
        self._share = min(1.0, room / (FACTS + BACKGROUND + QUESTION))

    def write(self) -> None:
        # Without the graph's text, a model has only a question that it may be unable to read.
        tasks = [t for t in tasks_for(self._page.dossier.category) if t.with_graph or not self._attempt.english_only]
        for name in self._page.fields.keys() - {task.field for task in tasks}:
            self._page.settle(name)
        for task in tasks:
            self._page.settle(task.field, self._do(task))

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
            used = self._attempt.model.count_tokens(prompt.system) / (FACTS + BACKGROUND) if task.with_graph else 1
            self._share = min(self._share, used) * 0.7
            return Verdict(faults=("answers a prompt that was cut",))
        written = reply.text.removeprefix(prompt.opening)
        if not terms(written):
            return Verdict(faults=("is empty",))
        field = replace(self._page.fields[task.field], sentences=task.sentences, items=0)
        verdict = self._verifier.verify(field, reply.text, cut_off=reply.cut_off)
        dossier = self._page.dossier
        if verdict.faults:
            return verdict
        if task.field != "questions" and "?" in verdict.prose[0]:
            return Verdict(faults=("asks instead of answering",))
        if task.extra and not adds_to(written, dossier.question):
            return Verdict()
        if field.cites and self._english:
            kept = grounded_part(verdict.prose[0], dossier.words())
            answers = adds_to(kept.removeprefix(prompt.opening), dossier.question)
            return Verdict((kept,)) if answers else Verdict(faults=("does not say what the graph says",))
        return verdict

    def _prompt(self, task: Task, *, retry: bool) -> Prompt | None:
        count, dossier = self._attempt.model.count_tokens, self._page.dossier
        facts = few_facts(dossier, count, int(FACTS * self._share))
        if not facts:
            self._attempt.no_room = not self._attempt.prompt_cut
            return None
        notes = self._background.render(count, int(BACKGROUND * self._share))
        system = prompt_text("small_system" if task.with_graph else "small_system_bare", background=notes, facts=facts)
        user = prompt_text(
            "small_user",
            question=cut_to_fit(dossier.question, count, int(QUESTION * self._share)),
            ask=task.ask,
            language="" if self._english else prompt_text("small_language"),
            retry=prompt_text("small_retry") if retry else "",
        )
        opening = task.opening if self._english else ""
        return Prompt(re.sub("\n{3,}", "\n\n", system), user, task.sentences * SENTENCE_TOKENS, opening, task.sentences)
