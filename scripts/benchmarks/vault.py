"""A large vault in `note_dirs`: the first index, search and memory at 10,000 notes and 100,000 passages."""

import argparse
import multiprocessing
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import psutil

from beckmann_agent.agent import Agent
from beckmann_agent.search import vectors
from benchmarks.common import percentile, report, scratch_home
from benchmarks.conversations import conversations
from benchmarks.search import entries_of, timed

_NOTES = (1000, 10_000)
_PASSAGES_PER_NOTE, _NOTES_PER_FOLDER = 10, 50


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench vault", description=__doc__)
    parser.add_argument("--words-only", action="store_true", help="without the embedder")
    embedder = "none" if parser.parse_args(arguments).words_only else ""
    questions = [question.text for conversation in conversations() for question in conversation.questions][::4]
    measured = []
    for notes in _NOTES:
        with scratch_home() as home, scratch_home(model__backend="none", embedder=embedder, note_dirs=home):
            _write(home, notes)
            # A process of its own, so that its memory is that of the product and not of the benchmark.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                seconds, p95, megabytes, kept = pool.apply(_measure, (questions,))
        name = f"{notes:,} notes, {notes * _PASSAGES_PER_NOTE:,} passages"
        report(f"{name}: first index, s", seconds)
        report(f"{name}: search p95, ms", p95)
        report(f"{name}: memory with the embedder's process, MB", megabytes, "under 400")
        report(f"{name}: first ten hits that comparing every vector gives too", kept)
        measured.append((seconds, p95))
    report("first index, times that of a tenth as many", measured[1][0] / measured[0][0], "about 10")
    report("search p95, times that at 10,000 passages", measured[1][1] / measured[0][1], "<= 3")


def _write(vault: Path, notes: int) -> None:
    entries = entries_of(notes * _PASSAGES_PER_NOTE)
    for number in range(notes):
        path = vault / f"folder {number // _NOTES_PER_FOLDER}" / f"Note {number}.md"
        path.parent.mkdir(exist_ok=True)
        own = entries[number * _PASSAGES_PER_NOTE : (number + 1) * _PASSAGES_PER_NOTE]
        path.write_text(f"# Note {number}\n\n{''.join(own)}", encoding="utf-8")
    time.sleep(0.1)


def _measure(questions: Sequence[str]) -> tuple[float, float, float, float]:
    with Agent.open() as agent:
        agent.parts.models.embedder().embed(["Loading the model is no part of indexing."])
        seconds = timed(agent.parts.index.refresh)
        agent.search("first question")
        times = [1000 * timed(partial(agent.search, question)) for question in questions]
        own = psutil.Process()
        memory = sum(each.memory_info().rss for each in (own, *own.children(recursive=True)))
        usual = [_places(agent, question) for question in questions]
    from unittest.mock import patch  # only now, since it would count as the product's memory

    with patch.object(vectors, "_ALL_COMPARED", max(_NOTES) * _PASSAGES_PER_NOTE * 2), Agent.open() as agent:
        kept = mean(len(hits & _places(agent, asked)) / 10 for asked, hits in zip(questions, usual, strict=True))
    return seconds, percentile(times, 0.95), memory / 1e6, kept


def _places(agent: Agent, question: str) -> set[tuple[str, int]]:
    return {(hit.file, hit.line) for hit in agent.search(question)}
