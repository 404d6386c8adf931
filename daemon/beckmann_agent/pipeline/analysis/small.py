"""A few small tasks, each with a short prompt and the first words of its reply, for a small model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from loguru import logger

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.tongues import ENGLISH, UNNAMED, answer_tongue, tongue_of
from beckmann_agent.language.words import term_set, terms
from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.models.replies import writes_only_english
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
STANDING = 110  # of the background
_VERBATIM = re.compile(r"`[^`]+`|\d{2,}")
_PADDING = term_set(" ".join(stop_words("padding")))
_FEWEST_NEW_WORDS = 3
_LEAST_FROM_SOURCE = 0.4


@dataclass(frozen=True)
class Task:
    name: str
    field: str
    ask: str
    opening: dict[str, str]  # by language
    sentences: int = 1
    with_graph: bool = True
    extra: bool = False


def tasks_for(category: str) -> Iterator[Task]:
    for name, entry in table(f"{PROMPTS}/small_tasks.toml").items():
        if category in entry.get("for", [category]):
            yield Task(name, **{key: value for key, value in entry.items() if key != "for"})


class SmallWriter(Writer):
    def write(self) -> None:
        wanted = answer_tongue(self.page.dossier.question, self.background.hot)
        self.english_only = wanted != ENGLISH and writes_only_english(self.model.name)
        self._tongue = ENGLISH if self.english_only else wanted
        room = self.model.window - 2 * _sentence_tokens(self._tongue) - WORDING
        self._share = min(1.0, room / (FACTS + BACKGROUND + QUESTION))
        # Without the graph's text, a model has only a question that it may be unable to read.
        tasks = [t for t in tasks_for(self.page.dossier.category) if t.with_graph or not self.english_only]
        for name in self.page.fields.keys() - {task.field for task in tasks}:
            self.page.settle(name)
        for task in tasks:
            self.page.settle(task.field, self._do(task))

    def _do(self, task: Task) -> Prose:
        # What speaks for the graph is held to the graph's words, so it is written in the graph's language first.
        cites = self.page.fields[task.field].cites and not writes_only_english(self.model.name)
        tongue = self._graph_tongue() if cites else self._tongue
        for retry in (False, True):
            prompt = self._prompt(task, tongue, retry=retry)
            reply = self.ask(prompt) if prompt else None
            if prompt is None or reply is None:
                return ()
            verdict = self._judge(task, prompt, reply)
            if not verdict.faults:
                return verdict.prose if tongue == self._tongue else self._translated(task, verdict.prose[0])
            logger.debug("Rejected the model's {}: it {}", task.name, verdict.faults[0])
        self.rejected.append(task.field)
        return ()

    def _graph_tongue(self) -> str:
        found = tongue_of(" ".join(node.description for node in self.page.dossier.core))
        return self._tongue if found == UNNAMED else found

    def _translated(self, task: Task, text: str) -> Prose:
        """Verified prose in the answer's language, with the same ids and numbers; failing that, as it is."""
        field = replace(self.page.fields[task.field], cites=False)
        for retry in ("", prompt_text("small_translate_retry")):
            user = prompt_text("small_translate", language=self._tongue, text=text, retry=retry)
            limit = task.sentences * _sentence_tokens(self._tongue)
            opening = task.opening.get(self._tongue, "")
            if not (
                reply := self.ask(Prompt(prompt_text("small_system_bare"), user, limit, opening, len(sentences(text))))
            ):
                break
            prose = self.page.verifier.verify(field, reply.text, cut_off=reply.cut_off).prose
            if (
                prose
                and {*_VERBATIM.findall(prose[0])} == {*_VERBATIM.findall(text)}
                and tongue_of(prose[0]) != tongue_of(text)
            ):
                return prose
        self.untranslated = True
        return (text,)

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
        if task.field != "questions" and re.search("[?？]", verdict.prose[0]):
            return Verdict(faults=("asks instead of answering",))
        if task.extra and not _adds_to(written, dossier.question):
            return Verdict()
        if field.cites:
            kept = _grounded_part(verdict.prose[0], dossier.words())
            answers = _adds_to(kept.removeprefix(prompt.opening), dossier.question)
            return Verdict((kept,)) if answers else Verdict(faults=("does not say what the graph says",))
        return verdict

    def _prompt(self, task: Task, tongue: str, *, retry: bool) -> Prompt | None:
        count, dossier = self.model.count_tokens, self.page.dossier
        facts = few_facts(dossier, count, int(FACTS * self._share))
        if not facts:
            self.no_room = not self.prompt_cut
            return None
        notes = self.notes(int(STANDING * self._share), int(BACKGROUND * self._share))
        system = prompt_text("small_system" if task.with_graph else "small_system_bare", background=notes, facts=facts)
        in_english = tongue == ENGLISH == tongue_of(dossier.question)
        user = prompt_text(
            "small_user",
            question=cut_to_fit(dossier.question, count, int(QUESTION * self._share)),
            ask=task.ask,
            language="" if in_english else prompt_text("small_language", language=tongue),
            retry=prompt_text("small_retry") if retry else "",
        )
        opening = task.opening.get(tongue, "")
        return Prompt(
            re.sub("\n{3,}", "\n\n", system), user, task.sentences * _sentence_tokens(tongue), opening, task.sentences
        )


def _sentence_tokens(tongue: str) -> int:
    """Other languages take more tokens to say as much."""
    return SENTENCE_TOKENS * (1 if tongue == ENGLISH else 2)


def _adds_to(text: str, question: str) -> bool:
    """A small model pads, which no citation check sees."""
    return len(term_set(text) - term_set(question) - _PADDING) >= _FEWEST_NEW_WORDS


def _grounded_part(text: str, source: str) -> str:
    """The text up to where the model drifts from the source's words to what it recalls."""

    def grounded(sentence: str) -> bool:
        words = term_set(sentence) - _PADDING
        return len(words & term_set(source)) >= _LEAST_FROM_SOURCE * len(words)

    return " ".join(takewhile(grounded, sentences(text)))
