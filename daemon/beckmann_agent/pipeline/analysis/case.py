"""The asker's side of an analysis: the day, the language, their notes, and what a follow-up follows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from beckmann_agent.graph.finding.selection import Retrieval
from beckmann_agent.language.messages import is_about_oneself, is_about_the_past
from beckmann_agent.language.sentences import is_question, sentences
from beckmann_agent.language.tongues import ENGLISH

Form = Literal["dead_end", "post_mortem", "history", "forecast", "paradox", "design", "open", "follow_up"]

_FORMS: dict[str, Form] = {"strategic": "dead_end", "forecast": "forecast", "paradox": "paradox", "ai-safety": "design"}


@dataclass(frozen=True)
class Note:
    text: str
    file: str  # as it is cited, safe as Markdown
    line: int
    path: str = ""


@dataclass(frozen=True)
class Case:
    today: date
    tongue: str = ENGLISH  # of the answer
    notes: Sequence[Note] = ()  # those that bear on it most come first
    asked_before: str = ""  # the question that opened the case, if this one follows it up
    answered_before: str = ""
    reasons: Sequence[str] = ()  # that answer's, for its nodes
    queued: str = ""  # the candidate that asks the graph's author for its subject


def form_of(question: str, category: str, retrieval: Retrieval, case: Case) -> Form:
    """A failure that is over gets no advice and no date."""
    asked = [sentence for sentence in sentences(question) if is_question(sentence)] or [question]
    if case.asked_before:
        return "follow_up"
    if retrieval.of_a_case and category not in ("forecast", "ai-safety") and not is_about_oneself(" ".join(asked)):
        return "history"
    category = "strategic" if retrieval.by_method and category != "forecast" else category
    if category == "strategic" and all(map(is_about_the_past, asked)):
        return "post_mortem"
    return _FORMS.get(category, "open")
