"""The twelve questions: answered in one sitting, a few at a time, in the file itself, or by the way."""

from datetime import date
from functools import partial

from beckmann_agent.errors import UsageError
from beckmann_agent.proactive.onboarding import progress
from beckmann_agent.proactive.onboarding.profile import with_field
from beckmann_agent.proactive.onboarding.progress import IN_PROGRESS, SKIPPED, Question
from beckmann_agent.proactive.onboarding.topics import Topic, overheard, topic_of
from beckmann_agent.proactive.workspace.drift import Drift
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, cleaned
from beckmann_agent.scope import Scope
from beckmann_agent.screening.scan import fingerprint
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.text import readable_text

_MOST_CHARACTERS = 1000


class Interview:
    def __init__(self, scope: Scope, drift: Drift) -> None:
        self._scope = scope
        self._drift = drift
        self._record = scope.private / "onboarding.json"
        self.path = scope.workspace / "ONBOARDING.md"

    def questions(self) -> list[Question]:
        return progress.questions(readable_text(self.path))

    def status(self, field: str) -> str:
        return progress.status(readable_text(self.path), field)

    def choose(self, mode: str, today: date) -> None:
        """`interactive`, `drip` or `skip`."""
        state = SKIPPED if mode == "skip" else IN_PROGRESS
        change = partial(progress.with_status, state=state, mode=mode)
        edit_text(self.path, lambda text: progress.with_progress(change(text), today))

    def answer(self, number: int, answer: str, source: str, today: date) -> None:
        listed = self.questions()
        if not 1 <= number <= len(listed):
            raise UsageError(f"There is no question {number}.", f"{self.path} has {len(listed)} questions.")
        self._save(listed[number - 1], as_value(answer), source, today)

    def overhear(self, message: str, today: date) -> None:
        """What the user said outright is never replaced by what was only overheard."""
        for topic, value in overheard(message) if LEFT_OUT not in message else ():
            question = next((question for question in self.questions() if topic_of(question.text) == topic), None)
            learned = f"{as_value(value)} (learned {today})"
            if question is None:
                self.fill(topic, learned)
            elif not question.answer or "(learned " in question.answer:
                self._save(question, learned, "conversation", today)

    def adopt(self) -> None:
        """Answers that were there before we came are another agent's work, and it has filed them."""
        with self._scope.workspace_lock:
            if not self._record.exists():
                answered = (question for question in self.questions() if question.answer)
                save_record(self._record, {"filed": [_mark(question.text, question.answer) for question in answered]})

    def take_edits(self, today: date) -> None:
        """File the answers that were typed into ONBOARDING.md itself."""
        self.adopt()
        filed = load_record(self._record).get("filed", ())
        for question in self.questions():
            if question.answer and _mark(question.text, question.answer) not in filed:
                self._save(question, question.answer, "file", today)

    def fill(self, topic: Topic, value: str) -> None:
        if topic.file == "SOUL.md":
            self._drift.edit(topic.file, lambda text: with_field(text, topic.label, value))
        else:
            edit_text(self._scope.workspace / topic.file, lambda text: with_field(text, inline(topic.label), value))

    def _save(self, question: Question, value: str, source: str, today: date) -> None:
        def change(text: str) -> str:
            text = progress.with_answer(text, question.number, value, source)
            if source != "conversation" and progress.status(text, "state") == progress.NOT_STARTED:
                text = progress.with_status(text, state=IN_PROGRESS)
            return progress.with_progress(text, today)

        with self._scope.workspace_lock:
            self.adopt()
            edit_text(self.path, change)
            self.fill(topic_of(question.text), as_value(value) if source == "file" else value)
            filed = [*load_record(self._record).get("filed", ()), _mark(question.text, value)]
            save_record(self._record, {"filed": list(dict.fromkeys(filed))[-100:]})


def as_value(answer: str) -> str:
    return inline(shorten(cleaned(answer), _MOST_CHARACTERS))


def _mark(question: str, answer: str) -> str:
    return fingerprint(f"{question} {answer}")
