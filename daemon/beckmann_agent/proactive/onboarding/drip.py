"""A question or two at the foot of an answer: at most once a day, and none of them twice."""

import re
from datetime import date, timedelta
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.proactive.growth.areas import CURIOSITY, PERSON, Area
from beckmann_agent.proactive.onboarding.interview import Interview, as_value
from beckmann_agent.proactive.onboarding.progress import COMPLETE, IN_PROGRESS, NOT_STARTED, SKIPPED
from beckmann_agent.proactive.onboarding.topics import Topic
from beckmann_agent.scope import Scope
from beckmann_agent.storage.markup import code, inline
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.templates import fill

REPLY_NAME = "onboarding"
_AT_ONCE = 2
_MOST_IGNORED = 3
_CURIOUS_EVERY = timedelta(days=7)
_NUMBERED = re.compile(r"^[ \t]*(\d\d?)[.:)][ \t]+", re.MULTILINE)
_MODES = {
    "skip": r"skip(?: it| all| onboarding)?|stop|no thanks|no thank you",
    "drip": r"(?:ask )?(?:me )?gradually|drip",
    "interactive": r"interactive|now",
}


class Drip:
    def __init__(self, scope: Scope, interview: Interview, inbox_dir: Path) -> None:
        self._scope = scope
        self._interview = interview
        self._reply_file = inbox_dir / f"{REPLY_NAME}.reply"
        self._file = scope.private / "drip.json"

    def next(self, today: date) -> str:
        if load_record(self._file).get("day") == str(today) or not self._interview.path.exists():
            return ""
        with self._scope.workspace_lock:
            record = load_record(self._file)
            if record.get("day") == str(today) or record.get("ignored", 0) >= _MOST_IGNORED:
                return ""
            last = date.fromisoformat(record["day"]) if "day" in record else None
            chosen = self._pick(record.get("asked", []), last, today)
            if not chosen:
                return ""
            asked = [*record.get("asked", []), *chosen.values()]
            ignored = record.get("ignored", 0) + 1
            save_record(self._file, {"day": str(today), "asked": asked, "open": chosen, "ignored": ignored})
        offering = last is None and self._interview.status("state") == NOT_STARTED
        listed = "\n".join(f"- Question {number}: {inline(text)}" for number, text in chosen.items())
        page = f"proactive/templates/onboarding/{'offer' if offering else 'drip'}.md"
        return fill(page, questions=listed, file=code(str(self._reply_file))).strip()

    def take_reply(self, text: str, today: date) -> None:
        word = text.strip().rstrip(".!").lower().replace(",", "")
        with self._scope.workspace_lock:
            record = load_record(self._file)
            waiting = dict(record.get("open", {}))
            if mode := next((mode for mode, words in _MODES.items() if re.fullmatch(words, word)), ""):
                self._interview.choose(mode, today)
            else:
                answers = self._numbered(text, list(waiting))
                if self._interview.status("state") == NOT_STARTED:
                    self._interview.choose("drip", today)
                for number, answer in answers.items():
                    self._file_answer(number, waiting.pop(number, ""), answer, today)
            save_record(self._file, record | {"open": waiting, "ignored": 0})

    def choose(self, mode: str, today: date) -> None:
        """When the user asks for the drip, questions that went unanswered may come again."""
        self._interview.choose(mode, today)
        if mode == "drip":
            self._file.unlink(missing_ok=True)

    def _pick(self, asked: list[str], last: date | None, today: date) -> dict[str, str]:
        state, listed = self._interview.status("state"), self._interview.questions()
        unasked = [question for question in listed if not question.answer and question.text not in asked]
        if state == NOT_STARTED:
            return {str(question.number): question.text for question in unasked[:1] if last is None}
        dripping = state == IN_PROGRESS and self._interview.status("mode") == "drip"
        if dripping and unasked:
            return {str(question.number): question.text for question in unasked[:_AT_ONCE]}
        if state == SKIPPED or not (dripping or state == COMPLETE) or (last and today - last < _CURIOUS_EVERY):
            return {}
        curious = [row.text for row in Area(self._scope, CURIOSITY).rows() if row.label == PERSON]
        curious += fill("proactive/templates/onboarding/curiosity.txt").splitlines()
        return {str(len(listed) + 1): text for text in [text for text in curious if text not in asked][:1]}

    def _numbered(self, text: str, waiting: list[str]) -> dict[str, str]:
        """`3: answer` names its question. Otherwise one line goes to each open question, or all to the first."""
        head, *parts = _NUMBERED.split(text.strip())
        known = {*waiting, *(str(question.number) for question in self._interview.questions())}
        if parts and not head and known.issuperset(parts[::2]):
            return dict(zip(parts[::2], parts[1::2], strict=True))
        if not waiting or not text.strip():
            cause = "No onboarding question is waiting for this reply." if text.strip() else "The reply is empty."
            raise UsageError(cause, f"Start each answer with its number in {self._interview.path}, as in `1: Sam`.")
        lines = [line for line in text.splitlines() if line.strip()]
        return dict(zip(waiting, lines, strict=True)) if len(lines) == len(waiting) else {waiting[0]: text}

    def _file_answer(self, number: str, question: str, answer: str, today: date) -> None:
        if int(number) <= len(self._interview.questions()):
            self._interview.answer(int(number), answer, "drip", today)
        else:
            self._interview.fill(Topic(question.rpartition(". ")[2].rstrip("?"), ""), as_value(answer))
