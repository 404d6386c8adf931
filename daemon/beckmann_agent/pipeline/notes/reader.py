"""The model's part: small readings with a fixed form. Nothing that it returns is trusted yet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal

from beckmann_agent.language.amounts import in_noted_currency
from beckmann_agent.language.dates import spoken
from beckmann_agent.models.forms import Schema, filled, leaning
from beckmann_agent.models.protocol import LanguageModel, Prompt
from beckmann_agent.pipeline.notes.excerpts import NARROW, Excerpt
from beckmann_agent.pipeline.notes.inquiry import Inquiry
from beckmann_agent.storage.markup import one_line
from beckmann_agent.storage.templates import table

Wanted = Literal["names", "occasions", "amounts"]
SMALLEST_WINDOW = 1800  # tokens: the longest task, with its notes and its reply
_REPLY_TOKENS, _LIST_TOKENS = 160, 500
_NOTE_TOKENS, _MOST_NOTES = 400, 7  # for a small model, which is slow to read and easy to distract
_FEWEST = 4  # the embedder need not know that pnpm is a package manager; the reader does
_IN_FULL = 3  # notes; the others are cut closer to the sentence that matches
_STRONG = 4  # times as many
_WORDS: Schema = {"type": "string"}
_WORDS_OR_NONE: Schema = {"type": ["string", "null"]}
_NUMBER: Schema = {"type": "integer"}


class Sureness(IntEnum):
    """Log odds that an answer is right. Right ones get about 15, and near misses up to 3."""

    SURE = 4
    LIKELY = 2  # enough where a date matters, of which the reader is never sure
    LEANING = 0  # enough where the note has all the question's words
    NOT_AGAINST = -2  # enough where a later note shows that the matter has changed


@dataclass(frozen=True)
class Reading:
    words: str
    note: Excerpt | None


@dataclass(frozen=True)
class Reader:
    model: LanguageModel
    inquiry: Inquiry
    check_stop: Callable[[], object] = bool

    def fitting(self, notes: Sequence[Excerpt], *, relevant: bool = True) -> list[Excerpt]:
        """As many of the first as one reading should hold. With `relevant`, others only make up a handful."""
        notes = [note for place, note in enumerate(notes) if note.hit.relevant or place < _FEWEST or not relevant]
        factor = _STRONG if self.model.strong else 1
        room = min(_NOTE_TOKENS * factor, self.model.window // 4)
        kept: list[Excerpt] = []
        for place, each in enumerate(notes[: _MOST_NOTES * factor]):
            note = each if place < _IN_FULL or self.model.strong else each.at(NARROW)
            room -= self.model.count_tokens(note.shown(self.inquiry.today)) + 3
            if room < 0 and kept:
                break
            kept.append(note)
        return kept

    def is_public(self) -> bool:
        asked = one_line(f"{self.inquiry.asked_before} {self.inquiry.text}")
        return bool(self._ask("scope", [asked], _one_of("private", "public")) == "public")

    def fact(self, notes: Sequence[Excerpt], besides: str = "") -> Reading | None:
        question = self._about([note for note in notes if note.periods()])
        question[-1] += f" It is no longer {besides}." if besides else ""
        reply = self._ask("fact", [*self._numbered(notes), *question], _form(answer=_WORDS_OR_NONE, note=_NUMBER))
        return _reading(reply, "answer", notes) if reply["answer"] not in (None, "", "null") else None

    def whether(self, notes: Sequence[Excerpt]) -> tuple[str, str]:
        """Yes, no or unknown, and the words that settle it."""
        form = _form(quote=_WORDS, answer=_one_of("yes", "no", "unknown"))
        reply = self._ask("whether", [*self._numbered(notes), *self._question()], form)
        return reply["answer"], one_line(reply["quote"])

    def confirms(
        self,
        answer: str,
        note: Excerpt,
        links: Sequence[Excerpt] = (),
        *,
        beside: Sequence[Excerpt] = (),
        least: Sureness = Sureness.SURE,
    ) -> bool:
        return self.odds(answer, note, links, beside) >= least

    def odds(self, answer: str, note: Excerpt, links: Sequence[Excerpt] = (), beside: Sequence[Excerpt] = ()) -> float:
        """`links` lead from the question to the note. They are read as one with it, or the model misses the link."""
        today = self.inquiry.today
        shown = [" ".join(each.shown(today) for each in (*links, note)), *(each.shown(today) for each in beside)]
        lines = [*(f"Note: {each}" for each in shown), *self._about([note]), f"Answer: {answer}"]
        return leaning(self.model, self._prompt("confirm", lines), "right", "wrong")

    def items(self, notes: Sequence[Excerpt], wanted: Wanted) -> list[Reading]:
        form = _form(found=_several(_form(words=_WORDS, note=_NUMBER), 40))
        reply = self._ask(wanted, [*self._numbered(notes), *self._question()], form, _LIST_TOKENS)
        return [_reading(each, "words", notes) for each in reply["found"]]

    def events(self, notes: Sequence[Excerpt], least: int, most: int) -> tuple[str | None, list[Reading]]:
        """A length of time that a note states, and the events."""
        form = _form(
            stated=_WORDS_OR_NONE, events=_several(_form(what=_WORDS, note=_NUMBER), most) | {"minItems": least}
        )
        reply = self._ask("events", [*self._numbered(notes), *self._question()], form)
        return reply["stated"], [_reading(event, "what", notes) for event in reply["events"]]

    def amounts(self, notes: Sequence[Excerpt]) -> list[Reading]:
        form = _form(amounts=_several(_form(amount=_WORDS, note=_NUMBER), 2))
        reply = self._ask("gap", [*self._numbered(notes), *self._question()], form)
        return [_reading(each, "amount", notes) for each in reply["amounts"]]

    def differences(self, text: str, notes: Sequence[Excerpt]) -> list[tuple[str, Reading]]:
        form = _form(differences=_several(_form(text=_WORDS, notes=_WORDS, note=_NUMBER), 4))
        reply = self._ask("check", [*self._numbered(notes), f"Text: {one_line(text)}"], form)
        return [(one_line(each["text"]), _reading(each, "notes", notes)) for each in reply["differences"]]

    def translated(self, text: str, tongue: str) -> str:
        reply = self._ask("translate", [f"Text: {text}", f"Into: {tongue}"], _form(translation=_WORDS))
        return one_line(reply["translation"])

    def in_two_steps(self) -> tuple[str, str]:
        """A question for a name, and one with X in its place."""
        reply = self._ask("split", [f"Question: {self.inquiry.text}"], _form(first=_WORDS, then=_WORDS))
        return one_line(reply["first"]), one_line(reply["then"])

    def completed(self) -> str:
        inquiry = self.inquiry
        lines = [f"Before: {inquiry.asked_before} {inquiry.answered_before}", f"Last: {inquiry.text}"]
        whole = one_line(self._ask("complete", lines, _form(question=_WORDS))["question"])
        return re.sub(r"(?<=[?？])[^?？]+$", "", whole)  # it may go on to answer

    def _numbered(self, notes: Sequence[Excerpt]) -> list[str]:
        return [f"{number}. {note.shown(self.inquiry.today)}" for number, note in enumerate(notes, 1)]

    def _about(self, notes: Sequence[Excerpt]) -> list[str]:
        return replace(self, inquiry=self.inquiry.settled_by(notes))._question()

    def _question(self) -> list[str]:
        inquiry = self.inquiry
        lines = [
            f"Today is {spoken(inquiry.today)}." if inquiry.when or self.model.strong else "",
            f"The question is about the project {inquiry.project}." if inquiry.project else "",
        ]
        return [*filter(None, lines), f"Question: {inquiry.text}"]

    def _ask(self, task: str, lines: Sequence[str], form: Schema, tokens: int = _REPLY_TOKENS) -> Any:
        return filled(self.model, self._prompt(task, lines, tokens), form)

    def _prompt(self, task: str, lines: Sequence[str], tokens: int = 0) -> Prompt:
        self.check_stop()
        return Prompt(
            table("pipeline/notes/prompts/reader.toml")[task].strip(), "\n".join(lines), tokens, impersonal=True
        )


def _reading(reply: dict[str, Any], name: str, notes: Sequence[Excerpt]) -> Reading:
    number = int(reply["note"])
    note, words = notes[number - 1] if 0 < number <= len(notes) else None, one_line(reply[name])
    words = re.sub(rf"^{number}\. \((.*)\)$", r"\1", words)  # the note's number and day, as they were shown
    words = in_noted_currency(words, note.text) if note else words
    column, colon, cell = words.partition(": ")
    return Reading(cell if colon and note and column in re.split(r" [|›] ", note.hit.context) else words, note)


def _form(**fields: Schema) -> Schema:
    return {"type": "object", "properties": fields, "required": [*fields], "additionalProperties": False}


def _several(item: Schema, most: int) -> Schema:
    return {"type": "array", "items": item, "maxItems": most}


def _one_of(*options: str) -> Schema:
    return {"type": "string", "enum": [*options]}
