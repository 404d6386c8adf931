"""Messages that teach rather than ask: "Remember that…" and corrections."""

from beckmann_agent.language.lessons import Lesson, parse_lesson
from beckmann_agent.outbox.result import Result
from beckmann_agent.pipeline.insights.filing import reflection
from beckmann_agent.pipeline.question import Question
from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import inline


def lesson_in(question: Question) -> Lesson | None:
    """A message sent to the graph is a question, however it starts."""
    return None if question.consent == "yes" else parse_lesson(question.text)


def learn(run: Run) -> Result | None:
    question, rooms = run.question, run.rooms
    lesson = lesson_in(question)
    if lesson is None:
        if question.persona:
            with side_effect("log the persona's question"):
                rooms.personas.note_question(question.persona, question.id, question.text, rooms.now())
        return None
    if question.persona:
        kept = rooms.personas.remember(question.persona, lesson.text, rooms.now(), correction=lesson.correction)
    elif learned := rooms.memory.learn(question.text, now=rooms.now(), project=question.project):
        kept = learned
    else:
        return None
    if lesson.correction and not kept.repeat:
        with side_effect("log the reflection"):
            run.log(reflection("A correction by the user", "What was assumed before was wrong.", redact(lesson.text)))
    opening = "Already known, and counted as a use" if kept.repeat else "Remembered"
    parts = [f"{opening} in {run.cite(kept.file)}:", f"> {inline(lesson.text)}"]
    if kept.superseded:
        parts.append("It replaces an earlier entry, which is kept in the archive.")
    if kept.conflict:
        parts.append(
            "It disagrees with a line that someone else wrote. Both are kept; a page in outbox/memory/ asks you."
        )
    parts.append("*No model wrote this. `beckmann memory undo` takes it back.*")
    text = run.say("\n\n".join(parts))
    return run.result("standard", text, reason="no-trigger", category="none", sources=[str(kept.file)])
