"""Deep answers without a model: citations against the graph file, and the time that code takes."""

import json
import re
import statistics
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.hub import Models
from beckmann_agent.pipeline.analysis.case import Case
from beckmann_agent.pipeline.analysis.compose import Analysis, analyse
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.notes.background import Background
from beckmann_agent.screening.screen import Screen
from beckmann_agent.settings import Settings, load_settings
from benchmarks.common import percentile, read_jsonl, report, scratch_home, shared
from benchmarks.deep_asking import TODAY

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

    def answer(self, graph: Graph, category: str, question: str) -> tuple[Analysis, float]:
        started = time.perf_counter()
        found = self._retriever.retrieve(graph, question, category)
        dossier = Dossier(question, category, graph, found, self._screen.flagged, Case(TODAY.date()))
        analysis = analyse(dossier, self.models.language, Background(), self.models.verifier, None)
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


def without_model(desk: Desk) -> None:
    cases = [("real", "none", row["question"]) for row in read_jsonl(shared("evals/graph-questions.jsonl"))]
    found, seconds = [], []
    for name, category, question in [*QUESTIONS, *cases]:
        analysis, took = desk.answer(desk.graphs[name], category, question)
        found += citations(analysis, desk.graphs[name])
        seconds.append(took)
    report(f"no model: citations in the graph file, {len(seconds)} answers", f"{sum(found)}/{len(found)}", "all")
    report("no model: retrieval and answer, median ms", statistics.median(seconds) * 1000, "< 100")
    report("no model: retrieval and answer, 95th percentile ms", percentile(seconds, 0.95) * 1000)


def main(_: list[str]) -> None:
    with scratch_home(model__backend="none"), closing(Models(settings := load_settings())) as models:
        without_model(Desk(settings, models))
