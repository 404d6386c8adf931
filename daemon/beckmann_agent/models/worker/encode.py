"""Runs a converted BERT or MPNet: sentence vectors, or scores for pairs of texts when it has a classifier head."""

import base64
import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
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
Work = tuple[list[int], list[Future[Vectors]]]  # the texts' numbers in the order of the batches, and those batches

_CALLERS = 8  # whose next slice is kept; one that has gone away never fetches it


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._manifest = json.loads((folder / MANIFEST).read_bytes())
        _allow_avx512()
        # One thread per batch: unlike threads that share a matrix product, they don't stall on a busy machine.
        self._threads = encoder_threads()
        self._pool = ThreadPoolExecutor(self._threads)
        self._express = ThreadPoolExecutor(1)  # a single text does not queue behind the batches that were begun ahead
        self._ahead: dict[str, Work] = {}
        loading = self._pool.submit(
            ctranslate2.Encoder, str(folder), compute_type="int8", inter_threads=self._threads + 1, intra_threads=1
        )
        self._tokenizer = (
            unigram.Unigram(folder)
            if (folder / unigram.PIECES).exists()
            else Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        )
        self._model = loading.result()

    def handle(self, request: Message, _: OnText) -> Any:
        """Also begins on the texts that the request says will come `next`."""
        pool = self._express if len(request["texts"]) == 1 else self._pool
        begun = self._ahead.pop(_key(request), None)
        order, batches = begun or self._begin(request, pool)
        if request.get("next"):
            following = request | {"texts": request["next"]}
            self._ahead[_key(following)] = self._begin(following, self._pool)
            if len(self._ahead) > _CALLERS:
                del self._ahead[next(iter(self._ahead))]
        rows = np.concatenate([batch.result() for batch in batches])[np.argsort(order)]
        return rows.tolist() if _paired(request) else base64.b64encode(rows.tobytes()).decode()

    def _begin(self, request: Message, pool: ThreadPoolExecutor) -> Work:
        firsts = request.get("premises") or [request.get("query")] * len(request["texts"])
        tokens = [self._tokens(text, first) for text, first in zip(request["texts"], firsts, strict=True)]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row][0]))
        batches = [[tokens[row] for row in rows] for rows in _even_shares(order, tokens, self._threads)]
        run = self._scores if _paired(request) else self._vectors
        return order, [pool.submit(run, batch) for batch in batches]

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


def _allow_avx512() -> None:
    """Unless told, CTranslate2 does all but its matrix products in AVX2, which is slower."""
    found = np.show_config(mode="dicts").get("SIMD Extensions", {}).get("found", [])
    if {"X86_V4", "AVX512_SKX"}.intersection(found):  # one set of instructions, which numpy renamed in 2.4
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def _paired(request: Message) -> bool:
    return "query" in request or "premises" in request


def _key(request: Message) -> str:
    return json.dumps([request.get(part) for part in ("query", "premises", "texts")])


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
