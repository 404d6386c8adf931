"""Token F1 of the short answer, on a seeded sample of LoCoMo's questions."""

import argparse
import random
import re
import statistics
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

import Stemmer

from benchmarks.asking import Reply, agent_on, ask, options_parser, share, show
from benchmarks.common import report
from benchmarks.conversations import CATEGORIES, Conversation, Question, conversations, markdown

_MULTI_HOP, _OPEN_DOMAIN = 1, 3
_DROPPED = {"a", "an", "the", "and"}


def main(arguments: list[str]) -> None:
    parser = options_parser("locomo_answers", __doc__)
    parser.add_argument("--sample", type=int, default=100, metavar="N", help="how many of the 760 questions")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if options.sample < 1:
        parser.error("--sample must be at least 1")
    talks = conversations()
    everything = [(talk.name, question) for talk in talks for question in talk.questions]
    random.Random(options.seed).shuffle(everything)  # so a larger sample holds a smaller one
    outcomes: list[tuple[Question, Reply]] = []
    for talk in talks:
        if chosen := [question for name, question in everything[: options.sample] if name == talk.name]:
            outcomes += _ask(talk, chosen, options)
    report(f"token F1, {len(outcomes)} questions", statistics.fmean(score(*each) for each in outcomes), "35")
    for category, name in CATEGORIES.items():
        if scores := [score(question, reply) for question, reply in outcomes if question.category == category]:
            report(f"  {name}, {len(scores)} questions", statistics.fmean(scores))
    report("refused", share([reply.refused for _, reply in outcomes]))
    report("offered the graph instead", share([reply.basis == "offer" for _, reply in outcomes]))


def score(question: Question, reply: Reply) -> float:
    """From 0 to 100. As in LoCoMo, each part of a multi-hop key is scored against the best part of the answer."""
    answer = re.sub(r"\s*\([^()]*\)[.\s]*$", "", reply.body.partition("\n")[0])
    key = question.answer.partition(";")[0] if question.category == _OPEN_DOMAIN else question.answer
    if question.category != _MULTI_HOP:
        return _f1(answer, key)
    return statistics.fmean(max(_f1(given, wanted) for given in answer.split(",")) for wanted in key.split(","))


def _ask(
    talk: Conversation, chosen: Sequence[Question], options: argparse.Namespace
) -> Iterator[tuple[Question, Reply]]:
    notes = {f"self-improving/domains/{talk.name}.md": markdown(talk.turns)[0]}
    now = datetime.fromisoformat(max(turn.day for turn in talk.turns)).replace(tzinfo=UTC) + timedelta(days=1)
    with agent_on(notes, now, options.keep and options.keep / talk.name, options.set) as agent:
        for question in chosen:
            reply = ask(agent, question.text)
            if options.show:
                show(
                    f"{score(question, reply):.0f} {CATEGORIES[question.category]}:",
                    question.text,
                    question.answer,
                    reply,
                )
            yield question, reply


def _f1(answer: str, key: str) -> float:
    given, wanted = _tokens(answer), _tokens(key)
    return 200 * (given & wanted).total() / max(1, given.total() + wanted.total())


def _tokens(text: str) -> Counter[str]:
    words = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return Counter(Stemmer.Stemmer("porter").stemWords([word for word in words if word not in _DROPPED]))
