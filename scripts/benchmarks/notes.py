"""Right answers, refusals and time, on the notes of three invented people."""

import argparse
import json
import re
import statistics
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path

from benchmarks.asking import HEAD, Reply, agent_on, ask, options_parser, share, show
from benchmarks.common import report
from benchmarks.keys import position
from benchmarks.release import release_python

PEOPLE = ("freelancer", "diarist", "researcher")
HALVES = ("held-out", "tuning")
_DATA = Path(__file__).parent / "data" / "notes"
_ANSWERED = ("notes", "general", "unlabelled")
_WARM_UP = ("What is the boiling point of water?", "What are my preferences and rules?")


@dataclass(frozen=True)
class Question:
    person: str
    kind: str
    ask: str
    need: Sequence[str] = ()  # all of them, each with its alternatives; none if the notes cannot answer
    never: Sequence[str] = ()
    later: Sequence[str] = ()  # allowed only after what is needed, as a stale value is
    after: str | None = None  # asked first, in the same thread
    project: str | None = None

    @property
    def key(self) -> str:
        parts = {"need": self.need, "never": self.never, "only later": self.later}
        return "; ".join(f"{name} {list(keys)}" for name, keys in parts.items() if keys) or "the notes do not say"

    def is_right(self, reply: Reply) -> bool:
        if not self.need:
            return reply.refused
        if reply.basis not in _ANSWERED or (self.kind, reply.basis) == ("general", "notes"):
            return False
        opening = reply.body[:HEAD].replace(self.ask, "")  # a question may hold its own key
        needed, forbidden, stale = (_places(keys, opening) for keys in (self.need, self.never, self.later))
        return len(needed) == len(self.need) and not forbidden and all(place > min(needed) for place in stale)


def questions(half: str) -> list[Question]:
    rows = tomllib.loads((_DATA / f"{half}.toml").read_text(encoding="utf-8"))
    return [Question(person, **row) for person in PEOPLE for row in rows[person]]


def notes_of(person: str) -> tuple[dict[str, str], datetime]:
    """A person's file has the moment of asking, and then each note below a line `=== PATH`."""
    now, *parts = re.split(r"(?m)^=== (.+)\n", (_DATA / f"{person}.txt").read_text(encoding="utf-8"))
    return dict(zip(parts[::2], parts[1::2], strict=True)), datetime.fromisoformat(now.strip())


def main(arguments: list[str]) -> None:
    options = _options(arguments)
    replies = _replies_of_release(arguments) if options.release else _replies(options)
    outcomes = []
    for question, reply in zip(_chosen(options), replies, strict=True):
        outcomes.append((question, reply))
        if options.show:
            asked = f"{question.after} / {question.ask}" if question.after else question.ask
            verdict = "right" if question.is_right(reply) else "WRONG"
            show(f"{verdict} {question.person}, {question.kind}:", asked, question.key, reply)
    _report(outcomes)


def print_replies(arguments: list[str]) -> None:
    """Runs in the release's process."""
    print(json.dumps([astuple(reply) for reply in _replies(_options(arguments))]))


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = options_parser("notes", __doc__)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--person", choices=PEOPLE, nargs="+", default=PEOPLE)
    kinds = list(dict.fromkeys(question.kind for question in questions("tuning")))
    parser.add_argument("--kind", choices=kinds, nargs="+", default=kinds)
    parser.add_argument("--every", type=int, choices=range(1, 100), default=1, metavar="N", help="every N-th question")
    parser.add_argument("--release", action="store_true", help="ask the first release instead")
    return parser.parse_args(arguments)


def _chosen(options: argparse.Namespace) -> list[Question]:
    fitting = [each for each in questions(options.half) if each.person in options.person and each.kind in options.kind]
    return fitting[:: options.every]


def _replies(options: argparse.Namespace) -> Iterator[Reply]:
    chosen = _chosen(options)
    for person in dict.fromkeys(question.person for question in chosen):
        kept = options.keep and options.keep / (f"{person}-release" if options.release else person)
        with agent_on(*notes_of(person), kept, options.set) as agent:
            for text in _WARM_UP:
                ask(agent, text)
            for number, question in enumerate(each for each in chosen if each.person == person):
                thread = f"thread-{number}" if question.after else None
                if question.after:
                    ask(agent, question.after, thread=thread)
                yield ask(agent, question.ask, project=question.project, thread=thread)


def _replies_of_release(arguments: list[str]) -> Iterator[Reply]:
    printed = release_python(f"from benchmarks.notes import print_replies; print_replies({arguments!r})")
    return (Reply(*fields) for fields in json.loads(printed))


def _report(outcomes: Sequence[tuple[Question, Reply]]) -> None:
    report("right", share([question.is_right(reply) for question, reply in outcomes]), "0.90")
    for field in ("kind", "person"):
        groups = defaultdict(list)
        for question, reply in outcomes:
            groups[getattr(question, field)].append(question.is_right(reply))
        for name, group in groups.items():
            report(f"  {name}", share(group))
    report("unanswerable, and said so", share([reply.refused for q, reply in outcomes if not q.need]), "0.95")
    report("answerable, but refused", share([reply.refused for q, reply in outcomes if q.need]), "at most 0.05")
    report("offered the graph instead", share([reply.basis == "offer" for _, reply in outcomes]))
    for name, general in (("about the notes", False), ("of general knowledge", True)):
        if seconds := [reply.seconds for question, reply in outcomes if (question.kind == "general") == general]:
            report(f"warm seconds for a question {name}, median of {len(seconds)}", statistics.median(seconds))
            report(f"warm seconds for a question {name}, mean", statistics.fmean(seconds))


def _places(keys: Sequence[str], text: str) -> list[int]:
    return [place for key in keys if (place := position(key, text)) is not None]
