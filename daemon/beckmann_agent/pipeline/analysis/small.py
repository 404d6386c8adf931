"""A few small tasks, each with a short prompt and the first words of its reply, for a small model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from loguru import logger

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import is_english, term_set, terms
from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.pipeline.analysis.checks import Prose, Verdict
from beckmann_agent.pipeline.analysis.material import few_facts
from beckmann_agent.pipeline.analysis.wording import PROMPTS, prompt_text
from beckmann_agent.pipeline.analysis.writer import Writer
from beckmann_agent.pipeline.notes.background import cut_to_fit
from beckmann_agent.storage.templates import table

USUAL_TOKENS = (520, 160)
SENTENCE_TOKENS = 70  # the most that is paid for a sentence; the model stops when it has written enough
# A prompt's parts, in tokens, where the window allows.
FACTS, BACKGROUND, QUESTION, WORDING = 400, 160, 120, 110
_ENGLISH_ONLY = re.compile("smollm2", re.IGNORECASE)  # its German, Portuguese and Chinese are nonsense
_PADDING = term_set(" ".join(stop_words("padding")))
_FEWEST_NEW_WORDS = 3
_LEAST_FROM_SOURCE = 0.4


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


class SmallWriter(Writer):
    def write(self) -> None:
        foreign = not is_english(self.page.dossier.question)
        self.english_only = foreign and bool(_ENGLISH_ONLY.search(self.model.name))
        self._english = not foreign or self.english_only
        room = self.model.window - 2 * SENTENCE_TOKENS - WORDING
        self._share = min(1.0, room / (FACTS + BACKGROUND + QUESTION))
        # Without the graph's text, a model has only a question that it may be unable to read.
        tasks = [t for t in tasks_for(self.page.dossier.category) if t.with_graph or not self.english_only]
        for name in self.page.fields.keys() - {task.field for task in tasks}:
            self.page.settle(name)
        for task in tasks:
            self.page.settle(task.field, self._do(task))

    def _do(self, task: Task) -> Prose:
        for retry in (False, True):
            prompt = self._prompt(task, retry=retry)
            reply = self.ask(prompt) if prompt else None
            if prompt is None or reply is None:
                return ()
            verdict = self._judge(task, prompt, reply)
            if not verdict.faults:
                return verdict.prose
            logger.debug("Rejected the model's {}: it {}", task.name, verdict.faults[0])
        self.rejected.append(task.field)
        return ()

    def _judge(self, task: Task, prompt: Prompt, reply: Completion) -> Verdict:
        if reply.prompt_cut:
            used = self.model.count_tokens(prompt.system) / (FACTS + BACKGROUND) if task.with_graph else 1
            self._share = min(self._share, used) * 0.7
            return Verdict(faults=("answers a prompt that was cut",))
        written = reply.text.removeprefix(prompt.opening)
        if not terms(written):
            return Verdict(faults=("is empty",))
        field = replace(self.page.fields[task.field], sentences=task.sentences, items=0)
        verdict = self.page.verifier.verify(field, reply.text, cut_off=reply.cut_off)
        dossier = self.page.dossier
        if verdict.faults:
            return verdict
        if task.field != "questions" and "?" in verdict.prose[0]:
            return Verdict(faults=("asks instead of answering",))
        if task.extra and not _adds_to(written, dossier.question):
            return Verdict()
        if field.cites and self._english:
            kept = _grounded_part(verdict.prose[0], dossier.words())
            answers = _adds_to(kept.removeprefix(prompt.opening), dossier.question)
            return Verdict((kept,)) if answers else Verdict(faults=("does not say what the graph says",))
        return verdict

    def _prompt(self, task: Task, *, retry: bool) -> Prompt | None:
        count, dossier = self.model.count_tokens, self.page.dossier
        facts = few_facts(dossier, count, int(FACTS * self._share))
        if not facts:
            self.no_room = not self.prompt_cut
            return None
        notes, _ = self.background.fit(count, int(BACKGROUND * self._share))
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


def _adds_to(text: str, question: str) -> bool:
    """A small model pads, which no citation check sees."""
    return len(term_set(text) - term_set(question) - _PADDING) >= _FEWEST_NEW_WORDS


def _grounded_part(text: str, source: str) -> str:
    """The text up to where the model drifts from the source's words to what it recalls."""

    def grounded(sentence: str) -> bool:
        words = term_set(sentence) - _PADDING
        return len(words & term_set(source)) >= _LEAST_FROM_SOURCE * len(words)

    return " ".join(takewhile(grounded, sentences(text)))
