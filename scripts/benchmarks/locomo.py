"""Evidence-turn recall of Agent.search on five LoCoMo conversations."""

import argparse
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from beckmann_agent.agent import Agent
from benchmarks.common import report, scratch_home
from benchmarks.conversations import Conversation, Question, conversations, markdown

# The ranking's constants were chosen on the other three.
_HELD_OUT = ("conv-41", "conv-43")
_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Outcome:
    conversation: str
    question: Question
    found: list[str | None]  # turn ids, best first


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench locomo", description=__doc__)
    parser.add_argument("--words-only", action="store_true", help="without the embedder")
    parser.add_argument("--rerank", action="store_true", help="with the reranker")
    parser.add_argument("--together", action="store_true", help="all five conversations in one memory folder")
    parser.add_argument("--iso-dates", action="store_true", help="headings such as 2023-05-08, not LoCoMo's own")
    options = parser.parse_args(arguments)
    groups = [conversations()] if options.together else [[conversation] for conversation in conversations()]
    outcomes = [outcome for group in groups for outcome in _ask(group, options)]
    report(f"recall@10, {len(outcomes)} questions", _recall(outcomes), "0.85")
    report("recall@10, the two held-out conversations", _recall(o for o in outcomes if o.conversation in _HELD_OUT))
    for category, name in _CATEGORIES.items():
        report(f"recall@10, {name}", _recall(o for o in outcomes if o.question.category == category))
    for depth in (1, 5):
        report(f"recall@{depth}", _recall(outcomes, depth))


def _ask(group: list[Conversation], options: argparse.Namespace) -> list[Outcome]:
    with scratch_home(model__backend="none", embedder="none" if options.words_only else ""), Agent.open() as agent:
        folder = agent.settings.memory_dir / "domains"
        folder.mkdir(parents=True, exist_ok=True)
        turns = {}
        for conversation in group:
            path = folder / f"{conversation.name}.md"
            text, ids = markdown(conversation.turns, iso_dates=options.iso_dates)
            path.write_text(text, encoding="utf-8")
            turns[conversation.name] = {(str(path), line): id_ for line, id_ in ids.items()}
        search = partial(agent.search, rerank=True) if options.rerank else agent.search
        return [
            Outcome(c.name, q, [turns[c.name].get((h.file, h.line)) for h in search(q.text, limit=10)])
            for c in group
            for q in c.questions
        ]


def _recall(outcomes: Iterable[Outcome], depth: int = 10) -> float:
    return statistics.mean(outcome.question.recall(outcome.found[:depth]) for outcome in outcomes)
