"""A small model's way through an answer: one short task for each sentence, written side by side in a few rounds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from string import Template

from loguru import logger

from beckmann_agent.graph.model import PLAIN_LINK
from beckmann_agent.language.sentences import ends
from beckmann_agent.language.tongues import ENGLISH, tongue_of
from beckmann_agent.language.words import term_set
from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.pipeline.analysis.checks import Prose
from beckmann_agent.pipeline.analysis.entailment import PADDING
from beckmann_agent.pipeline.analysis.small_tasks import TASKS, Task, rounds_for
from beckmann_agent.pipeline.analysis.wording import finished, gist, plain, prompt_text
from beckmann_agent.pipeline.analysis.writer import Writer
from beckmann_agent.pipeline.notes.background import cut_to_fit
from beckmann_agent.storage.markup import code
from beckmann_agent.storage.templates import table

USUAL_TOKENS = (700, 170)  # the second counts a round's tokens at what they cost side by side
_FIRST_SENTENCE, _NEXT_SENTENCE = 52, 16  # the most tokens that are paid; the slowest task sets a round's time
# A prompt's parts, in tokens, where the window allows.
_BACKGROUND, _QUESTION, _NOTES, _TEXTS, _SO_FAR = 160, 260, 170, 420, 170
_STANDING = 110  # of the background
_WORDING = 100
_ONE_TEXT, _ALL_TEXTS = 400, 800  # characters of the nodes' descriptions
_FEWEST_NEW_WORDS = 3
# A small model goes on after it has made its point: ", leading to …". That costs a third of its time.
_AFTERTHOUGHT = (
    r", (?:\w+ing (?:the|an?|to|in|it|that|more|their|your)|which|as|thereby|thus|despite|such as|a phenomenon)\b"
)
_REPORTED = re.compile(r" because it \w+ (?:\w+ )?that (.+)")  # "… because it suggests that …"
_LONG_ENOUGH = rf"(?<=[^.]{{75}}[^.,]{{25}}){_AFTERTHOUGHT}"


class SmallWriter(Writer):
    def write(self) -> None:
        room = self.model.window - _FIRST_SENTENCE - _NEXT_SENTENCE - _WORDING
        self._share = min(1.0, room / (_BACKGROUND + _QUESTION + _NOTES + _TEXTS + _SO_FAR))
        self.no_room = self._share < 1 / 4
        self.background = replace(self.background, notes="")  # the day's other questions would creep into this one
        self._written: dict[Task, Prose] = {}
        self._shown: dict[Task, Prose] = {}
        rounds = [] if self.no_room else rounds_for(self.page.dossier)
        for number, tasks in enumerate(rounds):
            self._round(tasks)
            if number == 0 and not self._foretold(tasks[0]):
                return  # all the rest builds on the verdict
            self._settle({task.field for later in rounds[number + 1 :] for task in later})

    def _foretold(self, first: Task) -> bool:
        if first not in self._shown:
            self._round([first], retry=True)
        if first in self._shown:
            self.page.foretell(self._shown[first][0])
        self.rejected = first not in self._shown and not self.failure
        return first in self._shown

    def _round(self, tasks: Sequence[Task], *, retry: bool = False) -> None:
        prompts = [self._prompt(task, retry=retry) for task in tasks]
        passed = []
        for task, reply in zip(tasks, self.ask_all(prompts), strict=False):
            prose, fault = self._checked(task, reply)
            if fault:
                logger.debug("Dropped the model's {}: it {}", task.name, fault)
            else:
                self._written[task] = prose
                passed.append(task)
        translated = iter(self.translated([text for task in passed for text in self._written[task]]))
        self._shown |= {task: tuple(islice(translated, len(self._written[task]))) for task in passed}

    def _settle(self, to_come: set[str]) -> None:
        for name in self.page.unsettled:
            if name not in to_come:
                own = ((task.node, text) for task, prose in self._shown.items() if task.field == name for text in prose)
                self.page.settle(name, tuple(f"{code(node)}: {text}" if node else text for node, text in own))

    def _checked(self, task: Task, reply: Completion) -> tuple[Prose, str]:
        """The prose, and what is wrong with it."""
        if reply.prompt_cut:
            self._share *= 0.6
            return (), "answers a prompt that was cut"
        field = replace(self.page.fields[task.field], sentences=1 if task.items else task.sentences, items=task.items)
        verdict = self.page.verifier.verify(field, _whole_part(reply, task))
        if not verdict.prose:
            return (), next(iter(verdict.faults), "does not follow from the graph")
        text = " ".join(verdict.prose)
        if not task.asks and re.search("[?？]", text):
            return (), "asks instead of answering"
        if (
            task.reads
            and task.field in ("why", "verdict")
            and self.page.support.contradicts(text, task.node or task.reads[0])
        ):
            return (), "contradicts its node"
        reported = _REPORTED.search(text) if task.name == "bearing" else None
        if reported and not self.page.support.source_of(reported[1], task.node):
            return (), "does not follow from its node"
        beside = (
            " ".join(said) for other, said in self._written.items() if other.field == task.field and not other.step
        )
        asked = "" if task.leads or task.asks or task.name == "bearing" else self.page.dossier.question
        known = term_set(" ".join([asked, task.opening, *beside]))
        fewest = 1 if task.node or task.field == "check" else _FEWEST_NEW_WORDS
        # A small model pads, which no citation check sees.
        return verdict.prose, "" if len(term_set(text) - known - PADDING) >= fewest else "says nothing new"

    def _prompt(self, task: Task, *, retry: bool) -> Prompt:
        """What the tasks share comes first, so that the embedded model reads it once."""
        dossier, case = self.page.dossier, self.page.dossier.case
        notes = "\n".join(f"- {note.text}" for note in case.notes)
        so_far = " ".join(prose[0] for other, prose in self._written.items() if other.leads and task.builds)
        nodes = [dossier.nodes[name] for name in task.reads]
        texts = "\n".join(
            f"{node.label}: {gist(node.description, min(_ONE_TEXT, _ALL_TEXTS // len(nodes)))}" for node in nodes
        )
        if len(nodes) > 1 and not dossier.has_method:  # notes are short, and leave cause and effect to their links
            texts = "\n".join([texts, *self._links(task.reads)])
        asked, answered = self._cut(case.asked_before, _QUESTION * 2 // 3), self._cut(case.answered_before, _SO_FAR)
        in_english = "" if tongue_of(dossier.question) == ENGLISH else _context("english")
        ask = Template(task.ask).substitute(node=dossier.nodes[task.node].label if task.node else "")
        general = " ".join(prose[0] for other, prose in self._written.items() if other.name == "general")
        question = (
            asked and _context("before", asked=asked, answered=answered),
            self._cut(dossier.question, _QUESTION // 3 if asked else _QUESTION),
            notes and _context("notes", notes=self._cut(notes, _NOTES)),
        )
        read = texts and _context("texts", texts=self._cut(texts, _TEXTS))
        told = () if task.blind else (general,) if task.apart and general else question
        parts = (
            *((read, *told) if dossier.coverage == "subject" else (*told, read)),
            so_far and _context("so_far", text=self._cut(so_far, _SO_FAR)),
            " ".join(filter(None, (ask, _context("retry") * retry, in_english))),
        )
        background = self.notes(int(_STANDING * self._share), int(_BACKGROUND * self._share))
        return Prompt(
            prompt_text("small_system", background=background),
            "\n\n".join(filter(None, parts)),
            _FIRST_SENTENCE + _NEXT_SENTENCE * (task.sentences > 1 or task.field == "verdict"),
            task.opening,
            task.sentences,
            stop=rf"{_LONG_ENOUGH}." if task.is_trimmed else "",
        )

    def _links(self, among: Sequence[str]) -> list[str]:
        nodes, edges = self.page.dossier.nodes, self.page.dossier.edges
        typed = (each for each in edges if each.predicate != PLAIN_LINK and {each.subject, each.object} <= {*among})
        return [f"{nodes[each.subject].label} {plain(each.predicate)} {nodes[each.object].label}." for each in typed]

    def _cut(self, text: str, tokens: int) -> str:
        return cut_to_fit(text, self.model.count_tokens, int(tokens * self._share))


def _context(name: str, **values: str) -> str:
    return Template(table(TASKS)["context"][name]).substitute(values)


def _whole_part(reply: Completion, task: Task) -> str:
    """Of a reply that ran out of tokens, its finished sentences, or else what stands before its last afterthought."""
    if task.is_trimmed and (long_enough := re.search(_LONG_ENOUGH, reply.text)):
        return finished(reply.text[: long_enough.start()])
    if not reply.cut_off:
        return reply.text
    if end := max(ends(reply.text), default=0):
        return reply.text[:end]
    return (
        finished(found[1])
        if (found := re.match(r"(.{40,}[^,]{25}), (?:\w+ing|which|as|but|so|where)\b", reply.text))
        else ""
    )
