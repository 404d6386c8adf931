"""Holds a reply to a JSON schema while it is written: tokens that would break it are never chosen."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, Vectors


class Form:
    def __init__(self, schema: dict[str, Any], folder: Path, vocabulary_size: int, ends: Sequence[int]) -> None:
        # Spaced as models know JSON best, and with no freedom to pad it for ever.
        spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(schema, spacing)
        self._vocabulary = _vocabulary(folder, vocabulary_size, ends[0])
        self._matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        self._options = [json.dumps(option, ensure_ascii=False).encode() for option in schema.get("enum", ())]
        self._written = b""
        self.lead: float | None = None  # of the option that was chosen, over the next best

    def choose(self, scores: Vectors) -> int:
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(scores)]
        token = int(np.where(allowed, scores, -np.inf).argmax())
        if self._matcher.is_error() or not self._matcher.consume_token(token):
            raise ModelUnavailableError(f"The reply cannot be held to its schema: {self._matcher.get_error()[:200]}")
        if self._options and self.lead is None:
            self._weigh(scores, np.flatnonzero(allowed).tolist(), token)
        return token

    def _weigh(self, scores: Vectors, allowed: list[int], token: int) -> None:
        """The choice falls at the token after which only one option is left."""

        def left(candidate: int) -> list[bytes]:
            written = self._written + self._vocabulary.decode_bytes([candidate])
            return [option for option in self._options if option.startswith(written)]

        if len(chosen := left(token)) == 1 and (others := [each for each in allowed if chosen[0] not in left(each)]):
            self.lead = float(scores[token] - scores[others].max())
        self._written += self._vocabulary.decode_bytes([token])

    def forced(self) -> list[int]:
        """The tokens that must come next, such as a key and its punctuation."""
        return list(self._matcher.compute_ff_tokens())


@cache
def _vocabulary(folder: Path, size: int, end: int) -> LLTokenizer:
    return LLTokenizer((folder / "tokenizer.json").read_text(encoding="utf-8"), size, end)
