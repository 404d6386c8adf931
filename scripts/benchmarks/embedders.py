"""The default embedder beside an English-only one and beside word matching: quality, speed and memory.

The English-only model needs `pip install onnxruntime`, and is left out without it.
"""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import psutil

from beckmann_agent.models.hub import Models
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.protocol import Vectors
from beckmann_agent.models.running.cores import encoder_threads
from beckmann_agent.settings import load_settings
from benchmarks.common import MissingInputError, percentile, read_jsonl, report, scratch_home, shared

Embed = Callable[[Sequence[str]], Vectors]
ENGLISH_ONLY = "Xenova/all-MiniLM-L6-v2"
NEIGHBOURS = 5


def main(arguments: list[str]) -> None:
    with scratch_home(model__backend="none"), closing(Models(load_settings())) as models:
        embedder = models.embedder()
        if not embedder.semantic:
            raise MissingInputError("needs the default embedder")
        _latency(embedder.embed)
        _quality("multilingual", embedder.embed)
    if find_spec("onnxruntime"):
        _quality("English-only", _onnx_embedder())
    _quality("lexical", LexicalEmbedder().embed)


def _latency(embed: Embed) -> None:
    seconds = []
    for _ in range(51):
        started = time.perf_counter()
        embed(["What is consciousness, and could a machine have it?"])
        seconds.append(time.perf_counter() - started)
    report("first text, with the worker's start (s)", seconds[0])
    report("one question, median (ms)", percentile(seconds[1:], 0.5) * 1000)
    worker = psutil.Process().children()[-1]
    report("worker's memory (MB)", worker.memory_info().rss // 10**6)


def _quality(label: str, embed: Embed) -> None:
    report(f"{label}: graph nodes, recall@10", _graph_recall(embed))
    recall, per_second = _conversation_recall(embed)
    report(f"{label}: LoCoMo turns, recall@10", recall)
    for language, share in _deep_or_routine(embed).items():
        report(f"{label}: deep or routine, {language}", share)
    report(f"{label}: turns a second", round(per_second))


def _recall(queries: Vectors, passages: Vectors, names: list[str], expected: list[list[str]]) -> float:
    best = np.argsort(-(queries @ passages.T), axis=1)[:, :10]
    found = [{names[column] for column in row} for row in best]
    return float(np.mean([len(got & set(want)) / len(want) for got, want in zip(found, expected, strict=True)]))


def _graph_recall(embed: Embed) -> float:
    nodes = json.loads(shared("graph/graph.json").read_bytes())["entities"]
    cases = [case for case in read_jsonl(shared("evals/graph-questions.jsonl")) if case["expected"]]
    passages = embed([f"{node['id'].replace('_', ' ')}: {node.get('description', '')}" for node in nodes])
    queries = embed([case["question"] for case in cases])
    return _recall(queries, passages, [node["id"] for node in nodes], [case["expected"] for case in cases])


def _conversation_recall(embed: Embed) -> tuple[float, float]:
    sample = json.loads(shared("evals/locomo5.json").read_bytes())[0]
    turns = [turn for session in sample["conversation"].values() if isinstance(session, list) for turn in session]
    cases = [case for case in sample["qa"] if case["evidence"] and case["category"] != 5]
    started = time.perf_counter()
    passages = embed([f"{turn['speaker']}: {turn['text']}" for turn in turns])
    per_second = len(turns) / (time.perf_counter() - started)
    queries = embed([case["question"] for case in cases])
    names = [turn["dia_id"] for turn in turns]
    return _recall(queries, passages, names, [case["evidence"] for case in cases]), per_second


def _deep_or_routine(embed: Embed) -> dict[str, float]:
    """How often the nearest other English questions have the same label, as a triage by examples would need."""
    cases = read_jsonl(shared("evals/triage.jsonl"))
    vectors = embed([case["question"] for case in cases])
    deep = np.array([case["category"] != "none" for case in cases])
    english = np.array([case["lang"] == "en" for case in cases])
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, -2)
    similarity[:, ~english] = -2
    right = (deep[np.argsort(-similarity, axis=1)[:, :NEIGHBOURS]].mean(axis=1) > 0.5) == deep
    groups = {"English": english, "other languages": ~english}
    return {f"{name} (n={rows.sum()})": float(right[rows].mean()) for name, rows in groups.items()}


def _onnx_embedder() -> Embed:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # ours does not spin either
    options.intra_op_num_threads = encoder_threads()
    session = runtime.InferenceSession(hf_hub_download(ENGLISH_ONLY, "onnx/model_quantized.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(ENGLISH_ONLY, "tokenizer.json")).compile()

    def one(text: str) -> Vectors:
        ids = np.array([tokenizer.encode(text, padding=None, truncation=Truncation(max_length=256)).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)

    return lambda texts: np.stack([one(text) for text in texts])
