"""Holds a reply to a JSON schema while it is written: tokens that would break it are never chosen."""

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
        self._matcher = LLMatcher(_vocabulary(folder, vocabulary_size, ends[0]), grammar, log_level=0)

    def choose(self, scores: Vectors) -> int:
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(scores)]
        token = int(np.where(allowed, scores, -np.inf).argmax())
        if self._matcher.is_error() or not self._matcher.consume_token(token):
            raise ModelUnavailableError(f"The reply cannot be held to its schema: {self._matcher.get_error()[:200]}")
        return token

    def forced(self) -> list[int]:
        """The tokens that must come next, such as a key and its punctuation."""
        return list(self._matcher.compute_ff_tokens())


@cache
def _vocabulary(folder: Path, size: int, end: int) -> LLTokenizer:
    return LLTokenizer((folder / "tokenizer.json").read_text(encoding="utf-8"), size, end)
