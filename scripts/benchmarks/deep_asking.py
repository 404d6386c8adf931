"""The questions of `deep`, and how they are asked. Only the public API is used, so that the release can answer too."""

import json
import time
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from beckmann_agent import Agent
from benchmarks.asking import agent_on
from benchmarks.common import shared

SETS = ("untouched", "held-out", "tuning")
TODAY = datetime(2026, 12, 19, 9).astimezone()
DATA = Path(__file__).parent / "data" / "deep"
_WARM_UP = ("Does free will exist?", "Whatever we do to lift morale, it sinks. What now?")
_HEADING = len("## Graph-Grounded Answer\n\n**Problem framing**\n\n")


@dataclass(frozen=True)
class Question:
    text: str
    coverage: str
    category: str
    bears: str = ""  # a pattern for the ids that are on its subject
    project: str | None = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    seconds: float
    first_words: float = 0.0  # seconds until more than a heading is shown
    coverage: str | None = None
    nodes: list[str] = field(default_factory=list)
    path: list[list[str]] = field(default_factory=list)


def questions(half: str) -> list[Question]:
    return [Question(**each) for each in tomllib.loads((DATA / f"{half}.toml").read_text("utf-8"))["question"]]


def to_read(half: str, count: int) -> list[Question]:
    """Of the first `count`, those that should get a page. The others get no graph on either side."""
    return [question for question in questions(half)[:count] if question.coverage != "none"]


def answers(asked: Sequence[Question], settings: Sequence[str] = ()) -> Iterator[Answer]:
    notes = {
        f"self-improving/projects/{each.project}.md": "".join(f"- {note}\n" for note in each.notes)
        for each in asked
        if each.project
    }
    with agent_on(notes, TODAY, None, [f"graph={shared('graph')}", *settings]) as agent:
        for text in _WARM_UP:
            agent.ask(text, escalate=True)
        yield from (_answer(agent, question) for question in asked)


def print_answers(half: str, count: int) -> None:
    print(json.dumps([asdict(answer) for answer in answers(to_read(half, count))]))


def _answer(agent: Agent, question: Question) -> Answer:
    pieces: list[str] = []
    shown: list[float] = []

    def hear(piece: str) -> None:
        pieces.append(piece)
        if len("".join(pieces)) > _HEADING:
            shown.append(time.perf_counter())

    started = time.perf_counter()
    result = agent.ask(question.text, escalate=True, fresh=True, project=question.project, on_text=hear)
    ended, coverage = time.perf_counter(), getattr(result, "coverage", None)
    first = min([*shown, ended]) - started
    return Answer(question.text, result.answer, ended - started, first, coverage, result.nodes, result.path)
