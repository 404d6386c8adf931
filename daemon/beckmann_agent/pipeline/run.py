"""One question on its way through the steps."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from beckmann_agent.meaning.questions import Reviewers, same_question
from beckmann_agent.models.protocol import OnText
from beckmann_agent.outbox.result import Result, Route
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.pipeline.question import Question
from beckmann_agent.pipeline.rooms import Rooms, side_effect
from beckmann_agent.pipeline.triage.classify import Triage, triage
from beckmann_agent.storage.markup import inline


@dataclass
class Run:
    question: Question
    rooms: Rooms
    on_text: OnText | None = None
    check_stop: Callable[[], object] = bool  # raises at shutdown, which must never pass for a model's failure
    _compared: dict[tuple[str, str], bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.question.persona:
            self.rooms.personas.require(self.question.persona)

    @cached_property
    def verdict(self) -> Triage:
        models = self.rooms.models
        verdict = triage(self.question.text, models.embedder(), self.rooms.settings.cache_dir, models.graph_embedder)
        return replace(verdict, category=self.question.category or verdict.category)

    def same_question(self, a: str, b: str) -> bool:
        if (a, b) not in self._compared:  # reuse is looked for again before writing, and once more in filing
            models = self.rooms.models
            self._compared[a, b] = same_question(
                a, b, models.embedder(), Reviewers(models.verifier, models.graph_embedder)
            )
        return self._compared[a, b]

    @cached_property
    def background(self) -> Background:
        rooms, question, now = self.rooms, self.question, self.rooms.now()
        identity = notes = conversation = ""
        hot: list[str] = []
        with side_effect("read the workspace"):
            identity, notes = rooms.proactive.alignment(now, question.persona)
            conversation = rooms.proactive.before_answer(question.thread, question.persona, now, question=question.text)
        with side_effect("read hot memory"):
            hot += rooms.personas.hot_entries(question.persona) if question.persona else []
            # Newest first among equals: a correction must survive a small window.
            entries = sorted(rooms.memory.hot_entries(), key=lambda entry: (not entry.confirmed, -entry.line))
            hot += [entry.for_prompt for entry in entries]
        return Background(identity, hot, conversation or question.earlier, notes)

    def say(self, text: str) -> str:
        """Stream a piece of the answer to whoever is waiting, and return it."""
        self.check_stop()
        if self.on_text:
            self.on_text(text)
        return text

    def result(self, route: Route, answer: str, **details: Any) -> Result:
        question = self.question
        return Result(
            id=question.id,
            question=question.text,
            route=route,
            category=details.pop("category", None) or self.verdict.category,
            confidence=details.pop("confidence", None) or self.verdict.confidence,
            answer=answer.strip(),
            project=question.project,
            persona=question.persona,
            thread=question.thread,
            created=self.rooms.now().isoformat(timespec="seconds"),
            name=question.name,
            **details,
        )

    def cite(self, file: Path | str) -> str:
        """A file as the user knows it: `self-improving/memory.md`."""
        settings, path = self.rooms.settings, Path(file)
        root = next((root for root in (settings.memory_dir, settings.workspace_dir) if path.is_relative_to(root)), None)
        return inline(str(path.relative_to(root.parent) if root else path))

    def log(self, record: str) -> None:
        """Append to corrections.md; a persona has its own, so that no other can find the record."""
        from beckmann_agent.storage.shared.file import append_text

        if persona := self.question.persona:
            path = self.rooms.settings.workspace_dir / "personas" / persona / "corrections.md"
            with self.rooms.memory.lock:
                append_text(path, f"\n{record}\n", header="# Corrections Log\n")
        else:
            self.rooms.memory.corrections.append(record, self.rooms.now())
