"""The candidate queue: merging of phrasings, junk from covered questions, the way back to an answer, and a burst."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beckmann_agent.agent import Agent
from beckmann_agent.graph.authoring.patch import apply_patch
from beckmann_agent.graph.finding.retrieval import Retrieval
from benchmarks.common import percentile, read_jsonl, report, scratch_home, shared

SETS = json.loads((Path(__file__).parent / "candidates-phrasings.json").read_text("utf-8"))
Topics = list[list[str]]
BURST = 600


def main(arguments: list[str]) -> None:
    """`--lexical` uses no embedding model; `--show` lists the candidates; `--no-burst` leaves the timing out.

    `--tuning` adds the phrasings that the rule was fitted on.
    """
    embedder = "none" if "--lexical" in arguments else ""
    show = "--show" in arguments
    for name in ("tuning", "held-out") if "--tuning" in arguments else ("held-out",):
        print(f" {name} phrasings")
        round_trip(SETS[name], embedder, show)
        senders(SETS[name], embedder, show)
    junk(embedder, show)
    if "--no-burst" not in arguments:
        burst(SETS["tuning"], embedder)


@contextmanager
def fresh_agent(embedder: str) -> Iterator[Agent]:
    with scratch_home(model__backend="none", embedder=embedder, graph="~/graph.json") as home:
        (home / "graph.json").write_bytes(shared("graph/graph.json").read_bytes())
        with Agent.open() as agent:
            yield agent


def retrieve(agent: Agent, question: str) -> Retrieval:
    return agent.parts.retriever.retrieve(agent.parts.graphs.load(), question)


def record(agent: Agent, question: str, retrieval: Retrieval) -> list[str]:
    graph = agent.parts.graphs.load()
    return agent.parts.candidates.record_gaps(
        question, question, "none", graph, retrieval, now=agent.now(), scope=agent.parts.main
    )


def as_gap(agent: Agent, question: str) -> str:
    """Recorded as uncovered whatever retrieval says, so that merging is measured alone."""
    return record(agent, question, Retrieval(False, retrieve(agent, question).nodes))[0]


def list_queue(agent: Agent) -> None:
    for entry in agent.parts.candidates.entries(agent.now()):
        print(
            f"    {entry.count} {entry.kind} {entry.status} [{entry.title}] {entry.description[:80]} {entry.questions}"
        )


def round_trip(topics: Topics, embedder: str, show: bool) -> None:
    with fresh_agent(embedder) as agent:
        for _ in range(2):  # the second round records nothing, and gives the ids after all merging
            found = [{as_gap(agent, question) for question in topic} for topic in topics]
        owners = Counter(each for ids in found for each in ids)
        report(
            "topics whose three phrasings became one candidate", f"{sum(len(ids) == 1 for ids in found)}/{len(found)}"
        )
        report("candidates that mix two topics", sum(number > 1 for number in owners.values()))
        agent.parts.candidates.accept(list(owners), agent.now())
        patch = agent.parts.candidates.export(agent.now()).patch
        (Path.home() / "graph.json").write_bytes(apply_patch(agent.parts.graphs.document(), patch).data)
        entries = {entry.id: entry for entry in agent.parts.candidates.entries(agent.now())}
        answered = []
        for topic, ids in zip(topics, found, strict=True):
            for retrieval in (retrieve(agent, question) for question in topic):
                used = {node.id for node in retrieval.nodes} if retrieval.covered else set()
                answered.append(any(entries[each].entity_id in used for each in ids))
        report("phrasings answered from the unedited new node", f"{sum(answered)}/{len(answered)}")
        if show:
            list_queue(agent)


def senders(topics: Topics, embedder: str, show: bool) -> None:
    bundles = []
    for phrasing in range(3):
        with fresh_agent(embedder) as agent:
            agent.parts.candidates.accept([as_gap(agent, topic[phrasing]) for topic in topics], agent.now())
            bundles.append(agent.parts.candidates.bundle(agent.parts.candidates.export(agent.now()).entries))
    with fresh_agent(embedder) as agent:
        paths = [Path.home() / f"{number}.json" for number in range(3)]
        for path, text in zip(paths, bundles, strict=True):
            path.write_text(text, encoding="utf-8")
        agent.parts.candidates.import_bundles(paths, agent.now())
        whole = sum(entry.senders == entry.count == 3 for entry in agent.parts.candidates.entries(agent.now()))
        report("topics merged across three bundles without questions", f"{whole}/{len(topics)}")
        if show:
            list_queue(agent)


def junk(embedder: str, show: bool) -> None:
    questions = [row["question"] for row in read_jsonl(shared("evals/graph-questions.jsonl")) if row["expected"]]
    with fresh_agent(embedder) as agent:
        covered = [(question, found) for question in questions if (found := retrieve(agent, question)).covered]
        raising = sum(bool(record(agent, question, found)) for question, found in covered)
        report("covered questions that raised a candidate", f"{raising}/{len(covered)}")
        if show:
            list_queue(agent)


def burst(topics: Topics, embedder: str) -> None:
    """Random words, so that nearly every question makes a new candidate: the worst case."""
    words = sorted({word for topic in topics for question in topic for word in question.split() if len(word) > 5})
    chance = random.Random(1)
    with fresh_agent(embedder) as agent:
        uncovered = Retrieval(False, retrieve(agent, topics[0][0]).nodes)
        times = []
        for _number in range(BURST):
            question = "Why do {} {} and {} {}?".format(*(word.strip("?,") for word in chance.sample(words, 4)))
            start = time.perf_counter()
            record(agent, question, uncovered)
            times.append((time.perf_counter() - start) * 1000)
        report("recording a gap, first 200, median ms", percentile(times[:200], 0.5))
        report(f"recording a gap, last 200 of {BURST}, median ms", percentile(times[-200:], 0.5))
        for label in ("writing the queue's files", "refreshing when idle"):
            start = time.perf_counter()
            agent.parts.candidates.refresh(agent.now())
            report(f"{label}, ms", (time.perf_counter() - start) * 1000)
        report("candidates after the burst", len(agent.parts.candidates.entries(agent.now())))
