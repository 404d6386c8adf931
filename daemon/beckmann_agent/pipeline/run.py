"""One question on its way through the steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from beckmann_agent.clock import Clock
from beckmann_agent.language.lessons import Lesson
from beckmann_agent.language.words import terms
from beckmann_agent.memory.analyses.stored import StoredAnalysis
from beckmann_agent.models.protocol import OnText
from beckmann_agent.outbox.result import Result, Route
from beckmann_agent.pipeline.question import Consent, Question
from beckmann_agent.pipeline.triage.classify import Triage
from beckmann_agent.proactive.context.threads import Turn
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import inline


@dataclass
class Run:
    question: Question
    scope: Scope
    triage: Callable[[str], Triage]
    compare: Callable[[str, str], bool]
    lesson_in: Callable[["Run"], Lesson | None]
    followed_in: Callable[["Run"], StoredAnalysis | None]
    now: Clock
    turns: Sequence[Turn] = ()  # of its thread, so far
    on_text: OnText | None = None
    check_stop: Callable[[], object] = bool  # raises at shutdown or `cancel`, which is no model's failure
    notices: list[str] = field(default_factory=list)  # what could not be read or done; the answer says so
    bookkeeping: dict[str, Callable[[], object]] = field(default_factory=dict)  # by what it does; the courier runs it

    @cached_property
    def verdict(self) -> Triage:
        verdict = self.triage(self.question.text)
        if self.followed:
            return replace(verdict, category=self.followed.category, confidence="high")
        if not terms(self.question.text) and any(self.exchange_before):  # "and why?" has no subject of its own
            verdict = replace(verdict, category="none")
        return replace(verdict, category=self.question.category or verdict.category)

    @cached_property
    def followed(self) -> StoredAnalysis | None:
        """The deep answer whose case this stays with."""
        return self.followed_in(self)

    @property
    def consent(self) -> Consent | None:
        return "yes" if self.followed else self.question.consent

    @property
    def exchange_before(self) -> tuple[str, str]:
        """The question that this one follows, and its answer."""
        if self.question.earlier:
            asked, _, answered = self.question.earlier.removeprefix("User: ").partition("\nAssistant: ")
            return asked, answered
        return (self.turns[-1].question, self.turns[-1].answer) if self.turns else ("", "")

    @cached_property
    def lesson(self) -> Lesson | None:
        """A message sent to the graph is a question, however it starts."""
        return None if self.question.consent == "yes" else self.lesson_in(self)

    @cached_property
    def same_question(self) -> Callable[[str, str], bool]:
        """Remembered, because reuse is looked for again before writing, and once more in filing."""
        return cache(self.compare)

    def say(self, text: str) -> str:
        """Stream a piece of the answer to whoever is waiting, and return it."""
        self.tell(text)
        return text

    def tell(self, text: str) -> None:
        self.check_stop()
        if self.on_text:
            self.on_text(text)

    def take_notices(self) -> str:
        text = "\n\n".join(f"**Note:** {inline(notice)}" for notice in self.notices)
        self.notices.clear()
        return text

    def result(self, route: Route, answer: str, **details: Any) -> Result:
        question, notices = self.question, self.take_notices()
        return Result(
            id=question.id,
            question=question.text,
            route=route,
            category=details.pop("category", None) or self.verdict.category,
            confidence=details.pop("confidence", None) or self.verdict.confidence,
            answer=(answer + (notices and self.say(f"\n\n{notices}"))).strip(),
            project=question.project,
            persona=question.persona,
            thread=question.thread,
            created=self.now().isoformat(timespec="seconds"),
            name=question.name,
            **details,
        )

    def cite(self, file: Path | str) -> str:
        return inline(self.scope.cite(file))
