"""LoCoMo's conversations as Markdown, and its questions with the lines that answer them."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from benchmarks.common import shared

CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Turn:
    id: str
    day: str  # 2023-05-08
    when: str  # as LoCoMo writes it: 1:56 pm on 8 May, 2023
    text: str  # "Speaker: text", on one line and without image captions


@dataclass(frozen=True)
class Question:
    text: str
    category: int
    evidence: frozenset[str]  # turn ids
    answer: str

    def recall(self, found: Iterable[str | None]) -> float:
        return len(self.evidence.intersection(found)) / len(self.evidence)


@dataclass(frozen=True)
class Conversation:
    name: str
    turns: list[Turn]
    questions: list[Question]  # categories 1 to 4, with evidence


def conversations() -> list[Conversation]:
    return [_conversation(sample) for sample in json.loads(shared("evals/locomo5.json").read_text(encoding="utf-8"))]


def markdown(turns: Sequence[Turn], *, iso_dates: bool = False) -> tuple[str, dict[int, str]]:
    """One bullet per turn under dated headings, and the turn id at each line number."""
    lines: list[str] = []
    ids, when = {}, ""
    for turn in turns:
        if turn.when != when:
            when = turn.when
            lines += ["", f"## {turn.day if iso_dates else when}", ""]
        lines.append(f"- {turn.text}")
        ids[len(lines)] = turn.id
    return "\n".join(lines) + "\n", ids


def _conversation(sample: dict[str, Any]) -> Conversation:
    turns = []
    for key, session in sample["conversation"].items():
        if isinstance(session, list):
            when = sample["conversation"][f"{key}_date_time"]
            day = datetime.strptime(when, "%I:%M %p on %d %B, %Y").date().isoformat()  # noqa: DTZ007 - a date only
            turns += [Turn(t["dia_id"], day, when, f"{t['speaker']}: {' '.join(t['text'].split())}") for t in session]
    questions = [
        # A few evidence strings hold several ids. Those that name no turn stay in, and count as missed.
        Question(
            item["question"],
            item["category"],
            frozenset(re.split(r"[;\s]+", " ".join(item["evidence"]))),
            str(item["answer"]),
        )
        for item in sample["qa"]
        if item["category"] <= 4 and item["evidence"]
    ]
    return Conversation(sample["sample_id"], turns, questions)
