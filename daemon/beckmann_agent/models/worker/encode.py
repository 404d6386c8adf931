"""Runs a converted BERT or MPNet: sentence vectors, or scores for pairs of texts when it has a classifier head."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer, Truncation

from beckmann_agent.models.protocol import OnText, Vectors
from beckmann_agent.models.running.cores import encoder_threads
from beckmann_agent.models.running.store import MANIFEST
from beckmann_agent.models.running.wire import Message
from beckmann_agent.models.worker import unigram

Tokens = tuple[list[int], list[int]]  # ids, and which text of a pair each belongs to


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._manifest = json.loads((folder / MANIFEST).read_bytes())
        # One thread per batch: unlike threads that share a matrix product, they don't stall on a busy machine.
        self._threads = encoder_threads()
        self._pool = ThreadPoolExecutor(self._threads)
        loading = self._pool.submit(
            ctranslate2.Encoder, str(folder), compute_type="int8", inter_threads=self._threads, intra_threads=1
        )
        self._tokenizer = (
            unigram.Unigram(folder)
            if (folder / unigram.PIECES).exists()
            else Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        )
        self._model = loading.result()

    def handle(self, request: Message, _: OnText) -> Any:
        paired = "query" in request or "premises" in request
        firsts = request.get("premises") or [request.get("query")] * len(request["texts"])
        tokens = [self._tokens(text, first) for text, first in zip(request["texts"], firsts, strict=True)]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row][0]))
        batches = [[tokens[row] for row in rows] for rows in _even_shares(order, tokens, self._threads)]
        run = self._scores if paired else self._vectors
        rows = np.concatenate(list(self._pool.map(run, batches)))[np.argsort(order)]
        return rows.tolist() if paired else base64.b64encode(rows.tobytes()).decode()

    def _tokens(self, text: str, query: str | None) -> Tokens:
        limit = self._manifest["max_tokens"]
        if isinstance(self._tokenizer, unigram.Unigram):
            ids = self._tokenizer.encode(text, limit)
            return ids, [0] * len(ids)
        encoding = self._tokenizer.encode(
            text if query is None else (query, text),
            encode_special_tokens=True,
            padding=None,
            truncation=Truncation(max_length=limit),
        )
        return list(encoding.ids), list(encoding.type_ids)

    def _forward(self, batch: list[Tokens]) -> Any:
        first = self._manifest.get("first_position")  # MPNet has its positions in the place of token types
        seconds = [types if first is None else list(range(first, first + len(types))) for _, types in batch]
        return self._model.forward_batch([ids for ids, _ in batch], token_type_ids=seconds)

    def _vectors(self, batch: list[Tokens]) -> Vectors:
        states = np.array(self._forward(batch).last_hidden_state)
        first_only = self._manifest["pooling"] == "first"
        sums = np.stack([states[row, : 1 if first_only else len(ids)].sum(0) for row, (ids, _) in enumerate(batch)])
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)

    def _scores(self, batch: list[Tokens]) -> Vectors:
        head = self._manifest["head"]
        return np.asarray(np.array(self._forward(batch).pooler_output) @ head["weight"] + head["bias"], np.float32)


def _even_shares(order: list[int], tokens: list[Tokens], count: int) -> list[list[int]]:
    """Cut `order` into at most `count` runs with about as many tokens each."""
    total = sum(len(ids) for ids, _ in tokens)
    shares: list[list[int]] = [[] for _ in range(count)]
    seen = 0
    for row in order:
        size = len(tokens[row][0])
        shares[min(count - 1, (seen + size // 2) * count // total)].append(row)
        seen += size
    return [share for share in shares if share]
