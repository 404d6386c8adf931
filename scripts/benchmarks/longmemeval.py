"""Right answers and recall on 100 questions of LongMemEval, whose chats are laid out as daily notes."""

import argparse
import gzip
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from beckmann_agent.storage.groups import grouped
from benchmarks.asking import HEAD, Reply, agent_on, ask, options_parser, share, show
from benchmarks.common import report, shared

FIRST_CHATS = 5


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    question: str
    key: str
    asked: datetime
    notes: dict[str, str]
    chats: dict[tuple[str, int], int]  # the chat's number, by file name and line
    evidence: frozenset[int]

    def is_right(self, reply: Reply, text: str) -> bool:
        if self.kind == "abstention":
            return reply.refused
        return _words(self.key) <= _words(text[:HEAD])


@dataclass(frozen=True)
class Outcome:
    kind: str
    recalled: bool
    right: bool = False
    right_above_sources: bool = False
    refused: bool = False


def cases() -> list[Case]:
    with gzip.open(shared("evals/longmemeval100.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [_case(json.loads(line)) for line in lines]


def main(arguments: list[str]) -> None:
    parser = options_parser("longmemeval", __doc__)
    parser.add_argument("--recall-only", action="store_true", help="search, and ask nothing")
    parser.add_argument("--kind", default="", help="the start of a question type, such as temporal")
    parser.add_argument("--cases", type=_slice, default=slice(None), metavar="FROM:TO:STEP", help="such as ::5")
    options = parser.parse_args(arguments)
    chosen = [case for case in cases() if case.kind.startswith(options.kind)][options.cases]
    outcomes = [_try(case, options) for case in chosen]
    _by_kind(f"all evidence within the first {FIRST_CHATS} chats", outcomes, lambda each: each.recalled, "0.92")
    if not options.recall_only:
        _by_kind("right", outcomes, lambda each: each.right, "0.60")
        report("right above the sources, and not in a refusal", share([o.right_above_sources for o in outcomes]))
        report("answerable, but refused", share([o.refused for o in outcomes if o.kind != "abstention"]))


def _try(case: Case, options: argparse.Namespace) -> Outcome:
    with agent_on(case.notes, case.asked, options.keep and options.keep / case.id, options.set) as agent:
        hits = agent.search(case.question)
        found = list(dict.fromkeys(case.chats[Path(hit.file).name, hit.line] for hit in hits))
        reply = None if options.recall_only else ask(agent, case.question)
    recalled = case.evidence <= set(found[:FIRST_CHATS])
    if options.show:
        print(f"{'found' if recalled else 'MISSED'} {case.id} {case.kind}: chats {sorted(case.evidence)} in {found}")
    if reply is None:
        return Outcome(case.kind, recalled)
    right = case.is_right(reply, reply.text)
    if options.show:
        show("right" if right else "WRONG", case.question, case.key, reply)
    stated = case.is_right(reply, "" if reply.refused else reply.body)
    return Outcome(case.kind, recalled, right, stated, reply.refused)


def _by_kind(measure: str, outcomes: Sequence[Outcome], passed: Callable[[Outcome], bool], target: str) -> None:
    report(measure, share([passed(outcome) for outcome in outcomes]), target)
    for kind, group in grouped(outcomes, lambda outcome: outcome.kind).items():
        report(f"  {kind}", share([passed(outcome) for outcome in group]))


def _case(row: dict[str, Any]) -> Case:
    days: dict[str, list[str]] = {}
    chats = {}
    for number, chat in enumerate(row["sessions"]):
        name = f"{_moment(chat['date']).date()}.md"
        lines = days.setdefault(name, [])
        for turn in chat["turns"]:
            lines.append(f"- {turn['role'].capitalize()}: {' '.join(turn['content'].split())}\n")
            chats[name, len(lines)] = number
    notes = {f"workspace/memory/{name}": "".join(lines) for name, lines in days.items()}
    evidence = frozenset(number for number, chat in enumerate(row["sessions"]) if chat["evidence"])
    asked = _moment(row["asked"])
    return Case(row["id"], row["kind"], row["question"], str(row["answer"]), asked, notes, chats, evidence)


def _moment(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _slice(text: str) -> slice:
    return slice(*(int(part) if part else None for part in text.split(":")))
