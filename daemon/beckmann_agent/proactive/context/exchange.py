"""A question and its answer, reduced to what is worth keeping, and the log where they wait for the next flush."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from beckmann_agent.language.lessons import parse_lesson
from beckmann_agent.language.messages import own_words, statements
from beckmann_agent.language.sentences import is_question
from beckmann_agent.language.words import key
from beckmann_agent.outbox.deep_page import advice_in, section_in
from beckmann_agent.outbox.result import Result, reply_in
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.workspace.daily import ASKED, CORRECTION, IN_MEMORY, SAID, Note, parse_note
from beckmann_agent.proactive.workspace.prose import LEFT_OUT, cleaned, prose_sentences
from beckmann_agent.scope import Scope
from beckmann_agent.storage.lines import Lines
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.records import Fields

_MOST_ANSWER = 1200
_MOST_QUESTION = 1000


@dataclass(frozen=True)
class Exchange:
    id: str
    time: str
    question: str
    answer: str  # only prose that a model wrote; lists of hits and fixed messages are not worth keeping
    route: str
    reason: str | None = None
    thread: str | None = None
    project: str | None = None
    unaided: bool = False  # neither a model nor a note had anything to say
    new_question: str = ""
    analysis: str = ""  # the one that was written for it

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)

    @property
    def own_words(self) -> str:
        return own_words(self.question)

    def facts(self) -> list[Note]:
        found, was_learned = extract(self.own_words), not self.answer and parse_lesson(self.question)
        return self.in_project(
            [replace(n, who=IN_MEMORY) if was_learned and n.label == CORRECTION else n for n in found]
        )

    def said(self, facts: Sequence[Note]) -> list[Note]:
        """What else the user stated, as in "I moved to Leipzig. Where is a good gym?". A lesson is in memory."""
        taken = key(" ".join(fact.text for fact in facts))
        stated = [] if parse_lesson(self.question) else statements(self.question)
        rest = [part for part in dict.fromkeys(stated) if key(part) not in taken and LEFT_OUT not in part]
        return self.in_project([Note(SAID, _within(rest, _MOST_QUESTION))] if rest else [])

    def asked(self, facts: Sequence[Note]) -> Note:
        return replace(asked_note(self.own_words, self.answer, facts), project=self.project or "")

    def in_project(self, notes: Sequence[Note]) -> list[Note]:
        return [replace(note, project=self.project or "") for note in notes]


def asked_note(question: str, answer: str, facts: Sequence[Note]) -> Note:
    """The exchange in one line, without the facts that get lines of their own."""

    def is_taken(sentence: str) -> bool:
        words = key(sentence) if taken else ""
        return any(fact in words for fact in taken)

    taken = [key(part) for fact in facts for part in prose_sentences(fact.text)]
    rest = [part for part in prose_sentences(question) if is_question(part) or not is_taken(part)]
    rest = [part for part in dict.fromkeys(rest) if not (facts and part.endswith(":"))]  # the heading of their list
    gist = [part for part in prose_sentences(answer) if not is_taken(part)]
    rest = [_less(part, facts) for part in rest]
    return Note(ASKED, _within(list(filter(None, rest)), _MOST_QUESTION), answer=_within(gist, _MOST_ANSWER))


def exchange_of(result: Result, now: datetime) -> Exchange:
    answer = "\n".join(advice_in(result.answer)) or reply_in(result.answer)
    new = (line for line in answer.split("\n") if not parse_note(line).label)  # a model may recite the daily note
    answer = "\n".join(new) if result.model != "none" else ""
    opened = [part for part in prose_sentences(section_in(result.answer, "New questions opened")) if is_question(part)]
    return Exchange(
        result.id,
        now.isoformat(timespec="seconds"),
        cleaned(result.question),
        cleaned(answer.strip())[:_MOST_ANSWER],
        result.route,
        result.reason,
        result.thread,
        result.project,
        unaided=result.route == "standard" and result.model == "none" and not result.sources,
        new_question=cleaned(opened[0]) if opened and result.route == "graph" else "",
        analysis=(result.route == "graph" and result.analysis) or "",
    )


def _less(question: str, facts: Sequence[Note]) -> str:
    """Of "We chose X, so what next?", the part that asks."""
    for fact in facts:
        head, found, tail = question.partition(fact.text.rstrip("."))
        question = tail.lstrip(",;:—– ") if found else head
    return question


def _within(parts: list[str], limit: int) -> str:
    """Whole sentences where they fit, and the last question in any case."""
    if len(" ".join(parts)) > limit and (last := next(filter(is_question, reversed(parts[1:])), "")):
        return f"{_within(parts[: parts.index(last)][:1], limit // 2)} {shorten(last, limit // 2)}".strip()
    while len(parts) > 1 and len(" ".join(parts)) > limit:
        parts = parts[:-1]
    return shorten(" ".join(parts), limit)


class Pending(Lines[Exchange]):
    """Exchanges that are not yet in a daily note. Callers hold the workspace lock."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.private / "pending.jsonl", _exchange, asdict)

    def read(self) -> list[Exchange]:
        """An exchange whose delivery was tried again is there twice."""
        found: dict[tuple[str, str], Exchange] = {}
        for exchange in super().read():
            found.setdefault((exchange.id, exchange.route), exchange)
        return list(found.values())


def _exchange(fields: Fields) -> Exchange:
    fields.pop("name", None)  # once stored, but it repeats the question's words where `forget` misses them
    return Exchange(**fields)
