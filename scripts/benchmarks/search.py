"""Search latency at 10,000 entries, the cost of an edit, and how indexing grows."""

import argparse
import os
import random
import re
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

from beckmann_agent.agent import Agent
from benchmarks.common import percentile, report, scratch_home
from benchmarks.conversations import conversations

_SIZES = (1000, 10_000)
_ENTRIES_PER_FILE = 10
_LONG_NOTE = 5000


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench search", description=__doc__)
    parser.add_argument("--words-only", action="store_true", help="without the embedder")
    words_only = parser.parse_args(arguments).words_only
    report("load average", os.getloadavg()[0])
    questions = [question.text for conversation in conversations() for question in conversation.questions][::4]
    _growth("by words", "none", questions if words_only else [])
    if not words_only:
        _growth("with embeddings", "", questions)
    with scratch_home(model__backend="none", embedder="none"), Agent.open() as agent:
        _append(agent)


def entries_of(count: int) -> list[str]:
    """LoCoMo's sentences, numbered so that no two are alike."""
    turns = (turn.text.partition(": ") for conversation in conversations() for turn in conversation.turns)
    sentences = [f"{who}: {sentence}" for who, _, text in turns for sentence in re.split(r"(?<=[.!?]) ", text)]
    return [f"- {sentence} ({n})\n" for n, sentence in enumerate(random.Random(1).choices(sentences, k=count))]


def _growth(kind: str, embedder: str, questions: Sequence[str]) -> None:
    """Index a new folder of each size, and search the larger."""
    seconds = []
    for size in _SIZES:
        with scratch_home(model__backend="none", embedder=embedder), Agent.open() as agent:
            folder = agent.settings.workspace_dir / "notes"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "first.md").write_text("- Loading the code and the model is no part of indexing.\n")
            agent.search("model")
            entries = entries_of(size)
            for start in range(0, size, _ENTRIES_PER_FILE):
                text = "".join(entries[start : start + _ENTRIES_PER_FILE])
                (folder / f"note-{start}.md").write_text(f"# Note {start}\n\n{text}", encoding="utf-8")
            seconds.append(timed(agent.parts.index.refresh))
            report(f"first index {kind}, {size:,} entries in {size // _ENTRIES_PER_FILE:,} files, s", seconds[-1])
            if len(seconds) > 1:
                report("  times the cost of a tenth as many", seconds[-1] / seconds[-2], "about 10")
            if size == _SIZES[-1] and questions:
                _latency(agent, questions)


def _latency(agent: Agent, questions: Sequence[str]) -> None:
    for rerank, asked, target in ((False, questions, "under 50"), (True, questions[::2], "under 400")):
        agent.search("first question", rerank=rerank)
        times = [1000 * timed(partial(agent.search, question, rerank=rerank)) for question in asked]
        name = "search with the reranker" if rerank else "search"
        report(f"{name}, median, ms", statistics.median(times))
        report(f"{name}, p95, ms", percentile(times, 0.95), target)
    report(
        "looking for changes when there are none, ms", 1000 * min(timed(agent.parts.index.refresh) for _ in range(9))
    )


def _append(agent: Agent) -> None:
    note = agent.settings.workspace_dir / "memory" / "2026-01-05.md"
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text("# 2026-01-05\n\n" + "".join(entries_of(_LONG_NOTE)), encoding="utf-8")
    agent.search("first")
    times = []
    for n in range(20):
        with note.open("a", encoding="utf-8") as file:
            file.write(f"- The door code is quokka{n}.\n")
        times.append(1000 * timed(partial(agent.search, f"quokka{n}")))
    report(f"search by words after an append to a {_LONG_NOTE:,}-line note, median, ms", statistics.median(times))


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
