"""A question and its answer, reduced to what is worth keeping, and the log where they wait for the next flush."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from loguru import logger

from beckmann_agent.outbox.result import Result
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.workspace.daily import ASKED, Note, parse_note
from beckmann_agent.proactive.workspace.files import VERSION
from beckmann_agent.proactive.workspace.places import Places
from beckmann_agent.proactive.workspace.sentences import cleaned, is_question, key, sentences
from beckmann_agent.storage.files import make_dirs, write_atomic
from beckmann_agent.storage.markup import shorten

_MOST_ANSWER = 1200
_MOST_QUESTION = 1000
_FOOT = re.compile(r"^(?:\*\*From memory\*\*|No source:|\*Written by )", re.MULTILINE)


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

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)

    def facts(self) -> list[Note]:
        return extract(self.question)

    def asked(self, facts: Sequence[Note]) -> Note:
        return asked_note(self.question, self.answer, facts)


def asked_note(question: str, answer: str, facts: Sequence[Note]) -> Note:
    """The exchange in one line, without the facts that get lines of their own."""
    taken = [key(part) for fact in facts for part in sentences(fact.text)]
    rest = [part for part in sentences(question) if is_question(part) or not _among(key(part), taken)]
    rest = [part for part in dict.fromkeys(rest) if not (facts and part.endswith(":"))]  # the heading of their list
    gist = [part for part in sentences(answer) if not _among(key(part), taken)]
    rest = [_less(part, facts) for part in rest]
    return Note(ASKED, _within(list(filter(None, rest)), _MOST_QUESTION), answer=_within(gist, _MOST_ANSWER))


def exchange_of(result: Result, now: datetime) -> Exchange:
    answer = _section(result.answer, "Answer") or _FOOT.split(result.answer)[0]
    answer = _without_echo(answer) if result.model != "none" else ""
    opened = [part for part in sentences(_section(result.answer, "New questions opened")) if is_question(part)]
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
    )


def _without_echo(answer: str) -> str:
    """A model may recite the daily note before it says anything new."""
    return "\n".join(line for line in answer.split("\n") if not parse_note(line).label)


def _section(markdown: str, title: str) -> str:
    found = re.search(rf"^\*\*{title}:?\*\*:?\s*\n(.*?)(?=^\*\*[^*\n]+\*\*:?$|^---|\Z)", markdown, re.M | re.S)
    return found[1] if found else ""


def _among(sentence_key: str, fact_keys: list[str]) -> bool:
    return any(fact in sentence_key for fact in fact_keys)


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


class Pending:
    """Exchanges that are not yet in a daily note, one JSON line each. Callers hold the workspace lock."""

    def __init__(self, places: Places) -> None:
        self.path: Path = places.private / "pending.jsonl"

    def add(self, exchange: Exchange) -> None:
        make_dirs(self.path.parent)
        with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            file.write(_line(exchange))
            file.flush()
            os.fsync(file.fileno())

    def read(self) -> list[Exchange]:
        found: dict[tuple[str, str], Exchange] = {}
        for line in filter(None, self.path.read_bytes().split(b"\n") if self.path.exists() else ()):
            try:
                fields = json.loads(line)
                del fields["version"]
                fields.pop("name", None)  # once stored, but it repeats the question's words where `forget` misses them
                exchange = Exchange(**fields)
            except (ValueError, KeyError, TypeError):
                logger.warning("Skipped a half-written line in {}", self.path)
            else:
                found.setdefault((exchange.id, exchange.route), exchange)
        return list(found.values())

    def replace(self, exchanges: Sequence[Exchange]) -> None:
        if exchanges:
            write_atomic(self.path, b"".join(map(_line, exchanges)))
        else:
            self.path.unlink(missing_ok=True)


def _line(exchange: Exchange) -> bytes:
    """It starts with its line break, so that a line torn by a crash cannot swallow the next one."""
    return b"\n" + json.dumps({"version": VERSION, **asdict(exchange)}, ensure_ascii=False).encode(errors="replace")
