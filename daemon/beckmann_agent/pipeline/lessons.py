"""Messages that teach rather than ask: "Remember that…", corrections, and `wrong`."""

from dataclasses import dataclass
from functools import partial

from beckmann_agent.language.lessons import Lesson, is_told_to_keep, possible_lesson
from beckmann_agent.meaning.trouble import reports_trouble
from beckmann_agent.memory.analyses.filing import reflection
from beckmann_agent.memory.store import Memories
from beckmann_agent.models.protocol import EmbedderSource, EnglishSource
from beckmann_agent.outbox.result import Result
from beckmann_agent.personas.roster import Personas
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.partner import Proactive
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline, shorten


@dataclass(frozen=True)
class Lessons:
    memories: Memories
    personas: Personas
    proactive: Proactive
    embedder: EmbedderSource
    english: EnglishSource

    def lesson_in(self, run: Run) -> Lesson | None:
        """After "No,", an order, a wish or a problem is answered, unless memory holds what it corrects."""
        text = run.question.text
        lesson = possible_lesson(text)
        if lesson is None or not lesson.correction or is_told_to_keep(text):
            return lesson
        if not lesson.doubtful and not reports_trouble(lesson.text, self.embedder, self.english):
            return lesson
        known = self.memories.of(run.scope).bears_on_an_entry(lesson.text, run.now(), run.question.project)
        return lesson if known else None

    def may_need_the_model(self, run: Run) -> bool:
        lesson = possible_lesson(run.question.text)
        return bool(lesson and lesson.correction and self.memories.rivals.judge.language())

    def learn(self, run: Run) -> Result | None:
        question, lesson = run.question, run.lesson
        if lesson is None:
            if run.scope.persona:
                note = partial(self.personas.note_question, run.scope, question.id, question.text)
                run.bookkeeping["log the persona's question"] = lambda: note(run.now())
            return None
        kept = self.memories.of(run.scope).remember(lesson, run.now(), question.project)
        if lesson.correction and not kept.repeat:
            self._reflect(run, "A correction by the user", "What was assumed before was wrong.", redact(lesson.text))
        opening = "Already known, and counted as a use" if kept.repeat else "Remembered"
        parts = [f"{opening} in {run.cite(kept.file)}:", f"> {inline(lesson.text)}"]
        if kept.superseded:
            earlier = ", ".join(f"“{inline(shorten(old, 100))}”" for old in kept.superseded)
            parts.append(f"It replaces {earlier}, which is kept in the archive.")
        if kept.conflict:
            parts.append("It may disagree with another line. Both are kept; a page in outbox/memory/ asks you.")
        parts.append("*No model wrote this. `beckmann memory undo` takes it back.*")
        text = run.say("\n\n".join(parts))
        return run.result("standard", text, reason="no-trigger", category="none", sources=[str(kept.file)])

    def take_back(self, run: Run, wrong: Result) -> None:
        memory = self.memories.of(run.scope)
        if analysis := wrong.analysis or (wrong.route == "graph" and memory.give_up(wrong.id)):
            memory.withdraw(analysis, "withdrawn — marked wrong by the user", run.now())
        self.proactive.withdraw(run.scope, wrong, run.now())
        self._reflect(
            run,
            f"Answer to “{shorten(redact(wrong.question), 160)}”",
            f"The user marked this {wrong.route} answer as wrong.",
            f"Do not rely on {wrong.analysis or 'that answer'} for this question.",
        )

    def _reflect(self, run: Run, context: str, finding: str, lesson: str) -> None:
        record, corrections = reflection(context, finding, lesson), self.memories.of(run.scope).corrections
        run.bookkeeping["log the reflection"] = lambda: corrections.append(record, run.now())
