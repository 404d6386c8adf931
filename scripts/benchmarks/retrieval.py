"""Graph retrieval: the right nodes, coverage, speed and growth.

`--development` measures only the project's own questions and lists the misses; `--fit` prints coverage weights;
`--quality` leaves out speed and growth, and `--speed` measures only those.
"""

import csv
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from beckmann_agent.graph.finding.index import Evidence, GraphIndex
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.finding.texts import surely_english
from beckmann_agent.graph.loading.document import build_graph, read_document
from beckmann_agent.graph.loading.skill import Release
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import Graph
from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.models.vectors import vector_file
from beckmann_agent.pipeline.triage.classify import triage
from beckmann_agent.settings import Settings, load_settings
from benchmarks.common import percentile, read_jsonl, report, scratch_home, shared

# Per graph: a pattern for the ids that are on the question's topic, `-` if it has none, or `?` if that is arguable.
DEVELOPMENT = Path(__file__).with_name("data") / "graph-questions.tsv"
REFUSED_WHEN_FITTING = 0.025  # half the limit, because unseen questions are refused more often


@dataclass(frozen=True)
class Case:
    question: str
    category: str
    expected: frozenset[str]  # empty when the graph does not cover it


@dataclass(frozen=True)
class Encoders:
    embedder: Embedder
    english: Embedder | None = None

    def retriever(self, cache_dir: Path) -> Retriever:
        return Retriever(lambda: self.embedder, cache_dir, lambda: self.english)


def main(arguments: list[str]) -> None:
    with scratch_home(model__backend="none"), closing(Models(settings := load_settings())) as models:
        graphs, default = _graphs(settings), Encoders(models.embedder(), models.graph_embedder())
        if not {"--fit", "--development", "--quality"}.intersection(arguments):
            _speed(default, graphs["released"], _development_cases("released", graphs["released"], default.embedder))
        if "--speed" in arguments:
            return
        for encoders in (default, Encoders(default.embedder), Encoders(LexicalEmbedder())):
            print(f"Encoder: {(encoders.english or encoders.embedder).name}")
            if "--fit" in arguments:
                _fit(graphs, encoders, settings.cache_dir)
                continue
            retriever = encoders.retriever(settings.cache_dir)
            for name, graph in graphs.items():
                cases = _development_cases(name, graph, encoders.embedder)
                _quality(f"development, {name}", retriever, graph, cases, show="--development" in arguments)
            if "--development" not in arguments:
                cases = _held_out_cases(encoders.embedder)
                _quality("held out, released", retriever, graphs["released"], cases, targets=encoders is default)


def _graphs(settings: Settings) -> dict[str, Graph]:
    """`joined` stands in for the later releases: more nodes, more subjects, and statuses."""
    starter, released = GraphSource(settings).load(), GraphSource(settings, str(shared("graph"))).load()
    nodes, edges = starter.nodes | released.nodes, starter.edges + released.edges
    joined = replace(released, nodes=nodes, edges=edges, content_hash="joined")
    return {"starter": starter, "released": released, "joined": joined}


def _development_cases(name: str, graph: Graph, embedder: Embedder) -> list[Case]:
    cases = []
    for row in csv.DictReader(DEVELOPMENT.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        labels = [row[name]] if name in row else [row["starter"], row["released"]]
        patterns = [re.compile(label, re.IGNORECASE) for label in labels if label not in ("-", "?")]
        if patterns or "?" not in labels:
            expected = frozenset(node_id for node_id in graph.nodes for pattern in patterns if pattern.search(node_id))
            cases.append(Case(row["question"], triage(row["question"], embedder).category, expected))
    return cases


def _held_out_cases(embedder: Embedder) -> list[Case]:
    rows = read_jsonl(shared("evals/graph-questions.jsonl"))
    return [
        Case(row["question"], triage(row["question"], embedder).category, frozenset(row["expected"])) for row in rows
    ]


def _quality(
    title: str, retriever: Retriever, graph: Graph, cases: Sequence[Case], *, targets: bool = False, show: bool = False
) -> None:
    """A covered question that is refused counts as a miss, even if the nearest nodes were right.

    `method` is no refusal, and on an uncovered question it is a gap found.
    """
    found, refused, noticed = [], [], []
    for case in cases:
        result = retriever.retrieve(graph, case.question, case.category)
        first = [node.id for node in result.nodes[:5]]
        if case.expected:
            found.append(right := result.coverage != "none" and not case.expected.isdisjoint(first))
            refused.append(result.coverage == "none")
        else:
            noticed.append(right := not result.covered)
        if show and not right:
            print(f"    {result.coverage}: {case.question} {first[:3]}")
    for measure, outcomes, target in (
        ("expected node in the first five", found, ">= 0.90"),
        ("no-coverage, uncovered questions", noticed, ">= 0.85"),
        ("no-coverage, covered questions", refused, "<= 0.05"),
    ):
        share = f"{sum(outcomes) / len(outcomes):.3f} ({sum(outcomes)}/{len(outcomes)})"
        report(f"{title}: {measure}", share, target if targets else "")


def _speed(encoders: Encoders, released: Graph, cases: Sequence[Case]) -> None:
    with TemporaryDirectory() as empty:
        retriever = encoders.retriever(Path(empty))
        first = _milliseconds(retriever.retrieve, released, cases[0].question)
        report("first question, with the graph still to embed, s", first / 1000)
        _growth(retriever, [case for case in cases if surely_english(case.question)][::5])


def _growth(retriever: Retriever, cases: Sequence[Case]) -> None:
    content = json.loads(shared("graph/graph.json").read_text(encoding="utf-8"))
    loads, searches = [], []
    for copies in (1, 10):
        data = json.dumps(_enlarged(content, copies), indent=2).encode()
        loads.append(min(_milliseconds(_load, data) for _ in range(5)))
        retriever.retrieve(graph := _load(data), cases[0].question)
        times = [_milliseconds(retriever.retrieve, graph, case.question, case.category) for case in cases]
        searches.append(median(times))
        report(f"{len(graph.nodes)} nodes: load, ms", loads[-1])
        report(f"{len(graph.nodes)} nodes: retrieval with the question's embedding, median ms", searches[-1])
        report(f"{len(graph.nodes)} nodes: the same, p95 ms", percentile(times, 0.95), "< 100" if copies == 1 else "")
    report("load at ten times the size, ratio", loads[1] / loads[0], "<= 10")
    report("retrieval at ten times the size, ratio", searches[1] / searches[0], "<= 10")


def _load(data: bytes) -> Graph:
    return build_graph(read_document([(data, "benchmark")]), Release("graph", guessed=True))


def _enlarged(content: dict[str, list[dict[str, str]]], copies: int) -> dict[str, list[dict[str, str]]]:
    """Copies whose ids differ by trailing underscores, so that their texts are embedded only once."""
    ends = ("id", "subject", "object")
    return {
        section: [
            {key: value + "_" * copy if key in ends else value for key, value in record.items()}
            for copy in range(copies)
            for record in records
        ]
        for section, records in content.items()
    }


def _milliseconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def _fit(graphs: dict[str, Graph], encoders: Encoders, cache_dir: Path) -> None:
    """Short questions are judged leniently where meaning is compared. Word matching cannot afford that."""
    labelled = [*_labelled(graphs, encoders, cache_dir)]
    for is_long in (False, True):
        own = [(evidence, covered) for evidence, covered in labelled if evidence.is_long == is_long]
        features, covered = np.array([each.measures() for each, _ in own]), np.array([label for _, label in own])
        weights, by_method = _regression(features, covered), features[:, 3] > 0
        if encoders.embedder.semantic and not is_long:  # a question for the method is never refused
            leniency = -np.quantile(features[covered & ~by_method] @ weights, REFUSED_WHEN_FITTING)
            weights[[3, -1]] += -leniency, leniency
        print(f"  ({', '.join(f'{weight:.2f}' for weight in weights)}),")


def _labelled(graphs: dict[str, Graph], encoders: Encoders, cache_dir: Path) -> Iterator[tuple[Evidence, bool]]:
    """Whether the graph has the subject. A short dead end may have none of its own, so either verdict will do."""
    embedder, english = encoders.embedder, encoders.english
    for name, graph in graphs.items():
        index = GraphIndex(graph, vector_file(cache_dir / "graph-vectors.db"), embedder, english)
        for case in _development_cases(name, graph, embedder):
            if english and not surely_english(case.question):
                continue
            evidence = index.match(case.question, case.category, embedder, english).evidence
            is_general = evidence.by_method and not case.expected.isdisjoint(index.general)
            if evidence.closeness > 0 and (evidence.is_long or not is_general):
                yield evidence, bool(case.expected) and not is_general


def _regression(features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Ridge logistic regression, by Newton's method."""
    penalty, weights = np.diag(features.var(axis=0) + 1e-9), np.zeros(features.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * chance * (1 - chance)) @ features + penalty
        weights -= np.linalg.solve(curvature, features.T @ (chance - wanted) + penalty @ weights)
    return weights
