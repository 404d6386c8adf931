"""Deep answers: citations against the graph file, and time against the bare model.

With no option, it checks citations without a model and times two answers from the default model.
`--answers N` times N of the 18 questions; `--read` also prints each answer beside the same model's with no graph.
"""

import argparse
import json
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import Completion, LanguageModel, OnText, Prompt
from beckmann_agent.pipeline.analysis.compose import Analysis, analyse
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.screening.screen import Screen
from beckmann_agent.settings import Settings, load_settings
from benchmarks.common import percentile, read_jsonl, report, scratch_home, shared

# Graph, category, question: three a category, written for this benchmark.
QUESTIONS = [
    ("starter", "paradox", "If the galaxy is so old and so full of planets, why have we heard from no aliens?"),
    ("real", "ai-safety", "How should a self-improving AI be designed so that it stays safe?"),
    ("real", "open-science", "What is dark energy, really?"),
    ("real", "open-science", "Do we have free will if the brain is a physical system?"),
    ("starter", "open-science", "Why does brain activity feel like anything at all?"),
    ("real", "paradox", "Could a time traveller prevent their own birth?"),
    ("starter", "paradox", "How can more efficient engines lead to more fuel being burned?"),
    ("real", "forecast", "How will superintelligence change the concentration of power over the next 30 years?"),
    ("starter", "forecast", "What will automation do to office work over the next 25 years?"),
    ("starter", "forecast", "How will ageing populations reshape Europe by 2060?"),
    ("real", "strategic", "Our football club is the favourite every season and keeps losing to underdogs. Why?"),
    ("starter", "strategic", "We keep widening the motorway and the traffic jams keep coming back. What now?"),
    ("starter", "strategic", "Every time we add developers to our late project it slips further. How do we get out?"),
    ("real", "ai-safety", "Is an AI that optimises for results more dangerous than one that optimises its process?"),
    ("starter", "ai-safety", "How could we tell whether an AI only behaves well while it is being tested?"),
    ("real", "epistemological", "Can we ever know reality as it is, apart from our perception?"),
    ("starter", "epistemological", "Is it even possible to know that we are not living in a simulation?"),
    ("starter", "epistemological", "Can a scientific theory ever be proved true?"),
]


class Recorder:
    """A model that notes its calls."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self.name, self.window, self.strong = model.name, model.window, model.strong
        self.calls: list[tuple[Prompt, Completion]] = []

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        self.calls.append((prompt, self._model.complete(prompt, on_text)))
        return self.calls[-1][1]

    def close(self) -> None:
        self._model.close()


@dataclass
class Desk:
    settings: Settings
    models: Models

    def __post_init__(self) -> None:
        self.graphs = {
            "starter": GraphSource(self.settings).load(),
            "real": GraphSource(self.settings, str(shared("graph/graph.json"))).load(),
        }
        self._retriever = Retriever(self.models.embedder, self.settings.cache_dir, self.models.graph_embedder)
        self._screen = Screen(self.settings)
        for graph in self.graphs.values():
            self._retriever.prepare(graph)

    def answer(self, graph: Graph, category: str, question: str, model: LanguageModel) -> tuple[Analysis, float]:
        started = time.perf_counter()
        found = self._retriever.retrieve(graph, question, category)
        analysis = analyse(Dossier(question, category, graph, found, self._screen.flagged), model, Background())
        return analysis, time.perf_counter() - started


def citations(analysis: Analysis, graph: Graph) -> list[bool]:
    """For each node and edge in the record or the text, whether the graph's file has it, read without our loader."""
    raw = json.loads(Path(graph.location).read_bytes())
    ids = {entity["id"] for entity in raw["entities"]}
    triples = {(edge["subject"], edge["predicate"], edge["object"]) for edge in raw["relations"]}
    text = re.sub(r"```mermaid.*?```", "", analysis.markdown, flags=re.DOTALL)
    nodes = [*analysis.nodes, *re.findall(r"`([^`]+)`", text)]
    edges = [*map(tuple, analysis.path), *re.findall(r"`([^`\n]+)` → ([^`→\n]+) → (?=`([^`]+)`)", text)]
    return [*(node in ids for node in nodes), *(edge in triples for edge in edges)]


def bare_seconds(model: LanguageModel, calls: list[tuple[Prompt, Completion]]) -> float:
    """What the model needs to read the longest of the prompts once, and write as many tokens as all the calls did."""
    longest, _ = max(calls, key=lambda call: call[1].prompt_tokens)
    wanted = sum(reply.completion_tokens for _, reply in calls)
    times = [time.perf_counter()]
    # The changed first word keeps the model from using its cache; the opening keeps it writing.
    prompt = Prompt(f"Now: {longest.system}", longest.user, wanted, "Here is a long essay in ten parts.\n\nPart 1:")
    reply = model.complete(prompt, lambda _: times.append(time.perf_counter()))
    first = times[1]
    return first - times[0] + (times[-1] - first) * (wanted - 1) / max(1, reply.completion_tokens - 1)


def without_model(desk: Desk) -> None:
    cases = [("real", "none", row["question"]) for row in read_jsonl(shared("evals/graph-questions.jsonl"))]
    nobody = Models(load_settings(model={"backend": "none"})).language
    found, seconds = [], []
    for name, category, question in [*QUESTIONS, *cases]:
        analysis, took = desk.answer(desk.graphs[name], category, question, nobody)
        found += citations(analysis, desk.graphs[name])
        seconds.append(took)
    report(f"no model: citations in the graph file, {len(seconds)} answers", f"{sum(found)}/{len(found)}", "all")
    report("no model: retrieval and answer, median ms", statistics.median(seconds) * 1000, "< 100")
    report("no model: retrieval and answer, 95th percentile ms", percentile(seconds, 0.95) * 1000)


def with_model(desk: Desk, count: int, *, read: bool) -> None:
    model = desk.models.language
    model.complete(Prompt("Be brief.", "Say hello.", 4))
    found, seconds, ratios, tokens, noticed = [], [], [], [], 0
    for name, category, question in QUESTIONS[:count]:
        recorder = Recorder(model)
        analysis, took = desk.answer(desk.graphs[name], category, question, recorder)
        found += citations(analysis, desk.graphs[name])
        seconds.append(took)
        ratios.append(took / bare_seconds(model, recorder.calls))
        tokens.append(sum(reply.completion_tokens for _, reply in recorder.calls))
        noticed += bool(analysis.notices)
        if read:
            alone = model.complete(Prompt("You are a helpful assistant.", question, 120, max_sentences=3))
            print(f"\n# {question}\n\n{analysis.markdown}\nWith no graph: {alone.text}\n", flush=True)
    report(f"{model.name}: citations in the graph file", f"{sum(found)}/{len(found)}", "all")
    report("answers with a notice, such as prose replaced", f"{noticed}/{len(seconds)}")
    report("tokens written an answer, median", statistics.median(tokens))
    report("seconds an answer, median", statistics.median(seconds), "< 90")
    report("seconds an answer, slowest", max(seconds))
    report("time over the bare model's, median", statistics.median(ratios), "<= 1.3")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench answers", description=__doc__)
    parser.add_argument("--answers", type=int, default=2, choices=range(len(QUESTIONS) + 1), metavar="N")
    parser.add_argument("--read", action="store_true")
    options = parser.parse_args(arguments)
    with scratch_home():
        settings = load_settings()
        models = Models(settings)
        try:
            desk = Desk(settings, models)
            without_model(desk)
            if options.answers:
                with_model(desk, options.answers, read=options.read)
        finally:
            models.close()
