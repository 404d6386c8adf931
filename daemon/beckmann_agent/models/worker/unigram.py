"""SentencePiece's unigram splitting, for multilingual encoders.

The tokenizers library gives the same ids, but spends 1.6 s and 350 MB on a 250,000-piece vocabulary before the first
word. That would fall on every question that meets an idle daemon.
"""

import json
import math
import re
from array import array
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokenizers import CompiledTokenizer, Tokenizer

PIECES = "pieces.txt"
_SCORES = "scores.bin"
_SETTINGS = "unigram.json"
_SPACE = "\u2581"
_WORD = re.compile(rf"{_SPACE}[^\s{_SPACE}]*|[^\s{_SPACE}]+")
_UNKNOWN_PENALTY = 10


def fits(tokenizer: dict[str, Any]) -> bool:
    """Whether tokenizer.json describes exactly what `Unigram` does."""
    steps = [step["type"] for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    frame = [next(iter(part)) for part in (tokenizer.get("post_processor") or {}).get("single", [])]
    return (
        tokenizer["model"].get("type") == "Unigram"
        and not tokenizer["model"].get("byte_fallback")
        and bool(tokenizer.get("normalizer"))
        and steps == ["WhitespaceSplit", "Metaspace"]
        and frame == ["SpecialToken", "Sequence", "SpecialToken"]
        and all(token["special"] for token in tokenizer["added_tokens"])
    )


def save(tokenizer: dict[str, Any], folder: Path) -> None:
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"]
    pieces = ["" if piece in special or "\n" in piece else piece for piece, _ in vocabulary]
    (folder / PIECES).write_bytes("\n".join(pieces).encode())
    (folder / _SCORES).write_bytes(array("d", [score for _, score in vocabulary]).tobytes())
    first, _, last = tokenizer["post_processor"]["single"]
    settings = {
        "frame": [special[part["SpecialToken"]["id"]] for part in (first, last)],
        "unknown": tokenizer["model"]["unk_id"],
        "unknown_score": min(score for _, score in vocabulary) - _UNKNOWN_PENALTY,
        "longest": max(map(len, pieces)),
        "normalizer": tokenizer["normalizer"],
    }
    (folder / _SETTINGS).write_text(json.dumps(settings), encoding="utf-8")


def _normalizer(settings: dict[str, Any]) -> CompiledTokenizer:
    """The library runs a normaliser only inside a tokenizer, so this is one whose ids are the text's bytes."""
    model = {"type": "BPE", "vocab": {f"<0x{n:02X}>": n for n in range(256)}, "merges": [], "byte_fallback": True}
    return Tokenizer.from_str(json.dumps({"version": "1.0", "normalizer": settings, "model": model})).compile()


class Unigram:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / _SETTINGS).read_bytes())
        pieces = (folder / PIECES).read_bytes().decode().split("\n")
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._scores = array("d", (folder / _SCORES).read_bytes())
        self._normalizer = _normalizer(settings["normalizer"])
        self._first, self._last = settings["frame"]
        self._unknown, self._unknown_score = settings["unknown"], settings["unknown_score"]
        self._longest = settings["longest"]
        self._word_ids = lru_cache(maxsize=50_000)(self._split)

    def encode(self, text: str, limit: int) -> list[int]:
        ids = [self._first]
        for word in _WORD.findall(bytes(self._normalizer.encode(text).ids).decode()):
            ids += self._word_ids(word if word[0] == _SPACE else _SPACE + word)
            if len(ids) >= limit:
                break
        return [*ids[: limit - 1], self._last]

    def _split(self, word: str) -> tuple[int, ...]:
        """The likeliest pieces, by Viterbi's algorithm. A run of unknown characters is one piece."""
        best = [0.0] + [-math.inf] * len(word)
        back = [(0, 0)] * (len(word) + 1)
        for start in range(len(word)):
            for end in range(start + 1, min(start + self._longest, len(word)) + 1):
                if (piece := self._ids.get(word[start:end])) is not None:
                    score = best[start] + self._scores[piece]
                elif end == start + 1:
                    piece, score = self._unknown, best[start] + self._unknown_score
                else:
                    continue
                if score > best[end]:
                    best[end], back[end] = score, (start, piece)
        ids: list[int] = []
        end = len(word)
        while end:
            end, piece = back[end]
            if piece != self._unknown or ids[-1:] != [piece]:
                ids.append(piece)
        return tuple(reversed(ids))
