"""Deep answers on questions as people ask them: coverage, nodes, follow-ups, time, and pairs to read blind.

With no option it measures coverage and nodes on each set, without a language model. `--tuning` takes that set for
the pairs. `--pairs DIR` has three write an answer to each of 20 questions, in about half an hour: this code, the
release, and the default model with no graph. `--judged DIR` counts the verdicts that a reader has put there.
"""

import argparse
import json
import re
import tomllib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from statistics import median

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.language.sentences import sentences
from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Prompt
from beckmann_agent.pipeline.triage.classify import triage
from beckmann_agent.pipeline.triage.continuity import is_same_case
from beckmann_agent.settings import load_settings
from benchmarks.asking import share
from benchmarks.common import report, scratch_home, shared
from benchmarks.deep_asking import DATA, SETS, Answer, Question, answers, questions, to_read
from benchmarks.release import release_python

READ = 30  # the first questions of the half, of which two thirds get a page
RIVALS = {"bare": ">= 0.75", "release": ">= 0.90"}
_AT_ONCE = 5


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench deep", description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--follow-ups", action="store_true", help="measure which messages stay with a case")
    parser.add_argument("--pairs", type=Path, metavar="DIR", help="answers that are already there are kept")
    parser.add_argument("--judged", type=Path, metavar="DIR")
    options = parser.parse_args(arguments)
    half = "tuning" if options.tuning else "held-out"
    if options.pairs:
        _pairs(options.pairs, half)
    elif options.judged:
        _judged(options.judged)
    else:
        with scratch_home(model__backend="none"), closing(Models(load_settings())) as models:
            if options.follow_ups:
                _follow_ups(models)
            else:
                for name in SETS:
                    print(f"  {name}:")
                    _coverage(models, questions(name))


def _coverage(models: Models, asked: Sequence[Question]) -> None:
    settings = load_settings()
    graph = GraphSource(settings, str(shared("graph"))).load()
    for name, english in (("default", models.graph_embedder), ("an offer's light encoder", lambda: None)):
        retriever, right, bearing = Retriever(models.embedder, settings.cache_dir, english), [], []
        for question in asked:
            category = triage(question.text, models.embedder(), settings.cache_dir, models.graph_embedder).category
            found = retriever.retrieve(graph, question.text, category)
            right.append((question.coverage, found.coverage == question.coverage))
            if found.covered:
                bearing += [bool(question.bears and re.search(question.bears, n.id, re.I)) for n in found.nodes]
        report(f"{name}: coverage right", share([is_right for _, is_right in right]), ">= 0.90")
        for coverage in ("subject", "method", "none"):
            report(f"  of `{coverage}`", share([is_right for wanted, is_right in right if wanted == coverage]))
        report(f"{name}: nodes of `subject` answers that were expected", share(bearing))


def _follow_ups(models: Models) -> None:
    cases = tomllib.loads((DATA / "follow-ups.toml").read_text("utf-8"))["case"]
    for embedder in (models.embedder(), LexicalEmbedder()):
        for kind in ("same", "other"):
            kept = [
                is_same_case(message, [case["question"], *sentences(case["answer"])], embedder)
                for case in cases
                for message in case[kind]
            ]
            report(
                f"{'by meaning' if embedder.semantic else 'by words'}: taken as a follow-up, of `{kind}`", share(kept)
            )


def _pairs(folder: Path, half: str) -> None:
    """Each pair is written in both orders, under a number that does not tell which."""
    asked, code = to_read(half, READ), f"from benchmarks.deep_asking import *; print_answers({half!r}, {READ})"
    writers: dict[str, Callable[[], str]] = {
        "release": lambda: release_python(code),
        "bare": lambda: json.dumps([*map(asdict, _bare(asked))]),
        "ours": lambda: json.dumps([*map(asdict, answers(asked))]),
    }
    folder.mkdir(parents=True, exist_ok=True)
    written = {}
    for name, write in writers.items():
        if not (file := folder / f"{name}.json").exists():
            file.write_text(write(), "utf-8")
        written[name] = [Answer(**each) for each in json.loads(file.read_bytes())]
    ours, theirs = (median(each.seconds for each in written[name]) for name in ("ours", "release"))
    report("seconds an answer, median: ours and the release's", f"{ours:.1f}, {theirs:.1f}")
    report("time beside the release", ours / theirs, "<= 1.3")
    report(
        "first words, as a share of the release's time",
        median(a.first_words for a in written["ours"]) / theirs,
        "<= 0.33",
    )
    for rival in RIVALS:
        for order in (0, 1):
            pairs = (
                _pair(number, question, [written["ours"][number], written[rival][number]], order)
                for number, question in enumerate(asked)
            )
            (folder / f"pairs-{rival}-{order}.md").write_text("\n".join(pairs), "utf-8")


def _pair(number: int, question: Question, both: list[Answer], order: int) -> str:
    first, second = both if _place_of_ours(number, order) == "A" else both[::-1]
    notes = "".join(f"\nThe asker's note: {note}" for note in question.notes)
    texts = (re.sub(r"\n\*(?:Prose|Written) by .*", "", each.text).strip() for each in (first, second))
    return "# PAIR {}\n\n{}{}\n\n# ANSWER A\n\n{}\n\n# ANSWER B\n\n{}\n".format(number, question.text, notes, *texts)


def _place_of_ours(number: int, order: int) -> str:
    return "AB"[(number.bit_count() + order) % 2]


def _bare(asked: Sequence[Question]) -> list[Answer]:
    prompts = [
        Prompt("You are a helpful assistant. Answer in at most 250 words.", "\n".join([each.text, *each.notes]), 480)
        for each in asked
    ]
    with scratch_home(), closing(Models(load_settings())) as models:
        groups = (prompts[start : start + _AT_ONCE] for start in range(0, len(prompts), _AT_ONCE))
        replies = [reply for group in groups for reply in models.language.complete_all(group)]
    return [Answer(question.text, reply.text, 0) for question, reply in zip(asked, replies, strict=True)]


def _judged(folder: Path) -> None:
    """`verdicts-RIVAL-ORDER.txt` has a line for each pair: its number, A or B, and the reason."""
    for rival, target in RIVALS.items():
        won = [
            place == _place_of_ours(int(number), order)
            for order in (0, 1)
            for number, place in re.findall(
                r"(?m)^(\d+) ([AB])\b", (folder / f"verdicts-{rival}-{order}.txt").read_text("utf-8")
            )
        ]
        report(f"preferred to {rival}, both orders", share(won), target)
