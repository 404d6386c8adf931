"""A question about the notes as the readers see it, and what they come to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from beckmann_agent.language.dates import Mention, asked, spoken
from beckmann_agent.language.messages import subject_of
from beckmann_agent.language.names import names
from beckmann_agent.language.tongues import ENGLISH
from beckmann_agent.language.words import term_set
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.storage.templates import table

LONGEST = 600  # characters of a question that are searched for and shown to a reader
_DANGLING = re.compile(r"(?: (?:on|in|during))? (?=[?,.]|$)")


def named_in(text: str, projects: Iterable[str]) -> list[str]:
    asked = term_set(text)
    return [name for name in projects if frozenset() < term_set(name) <= asked]


@dataclass(frozen=True)
class Inquiry:
    text: str  # the asker's own words
    today: date
    tongue: str  # of the answer
    project: str | None = None
    asked_before: str = ""  # the question that this one follows
    answered_before: str = ""
    as_asked: str = ""  # where `text` is a translation, or a follow-up that was made whole
    typed: str = ""  # by the asker, here and in the question before: unlike a model's wording, an answer may repeat it
    named: Sequence[str] = ()  # the projects that it names

    @cached_property
    def when(self) -> Mention | None:
        return asked(self.text, self.today)

    @cached_property
    def undated(self) -> str:
        return f"{self.text[: self.when.start]} {self.text[self.when.end :]}" if self.when else self.text

    @cached_property
    def terms(self) -> frozenset[str]:
        return term_set(subject_of(self.undated))

    @cached_property
    def names(self) -> frozenset[str]:
        """Their terms."""
        return term_set(" ".join(names(self.undated, self.tongue)))

    @property
    def in_context(self) -> str:
        return " ".join(filter(None, (self.asked_before, self.answered_before, self.text)))

    @property
    def one_project(self) -> str | None:
        return self.project or (self.named[0] if len(self.named) == 1 else None)

    def settled_by(self, notes: Sequence[Excerpt]) -> "Inquiry":
        """Without its "last week", if the notes are of that time: a small model cannot work that out."""
        when = self.when
        if notes and when and when.kind == "relative" and all(note.is_of(when.period) for note in notes):
            rest = _DANGLING.sub("", " ".join(self.undated.split()))
            return self if " 's " in rest else replace(self, text=rest)
        return self

    def phrase(self, name: str, **values: object) -> str:
        phrases = table("pipeline/notes/phrases.toml")
        return str(phrases.get(self.tongue, phrases[ENGLISH])[name]).format(**values)

    def day(self, day: date) -> str:
        return spoken(day, self.tongue, self.today)


@dataclass(frozen=True)
class Value:
    words: str
    note: Excerpt  # which says so


@dataclass(frozen=True)
class Finding:
    lines: Sequence[str]  # plain text; several make a list
    used: Sequence[Excerpt]
    outdated: Sequence[Excerpt] = ()  # cited for the history; that is no use which could promote them
