"""The embedder that needs no model: texts are close when they share words or parts of words."""

import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from beckmann_agent.models.protocol import Vectors

DIMENSIONS = 1024
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_FILLER = re.compile(
    "a|about|an|and|are|as|at|be|by|can|could|did|do|does|for|from|has|have|how|i|in|is|it|its|me|my|of|on|or|please|"
    "s|should|that|the|there|this|to|was|we|were|what|which|will|with|would|you|your"
)
_FILLER_WEIGHT = 0.2


class LexicalEmbedder:
    name = "lexical-1"
    semantic = False

    def embed(self, texts: Sequence[str]) -> Vectors:
        import numpy as np

        vectors = np.zeros((len(texts), DIMENSIONS), dtype=np.float32)
        for row, text in enumerate(texts):
            sums = [0.0] * DIMENSIONS
            for word, count in Counter(_words(text) or [text.strip()[:64]]).items():
                weight = 1 + math.log(count)
                for column, value in _features(word):
                    sums[column] += weight * value
            if not any(sums):
                sums[0] = 1
            vectors[row] = sums
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def _words(text: str) -> list[str]:
    """Folded words; scripts without spaces give overlapping pairs of characters."""
    folded = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    words = []
    for run, word in _WORD.findall(folded):
        words += [word[:64]] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return words


@lru_cache(maxsize=4096)
def _features(word: str) -> tuple[tuple[int, float], ...]:
    if _FILLER.fullmatch(word):
        return (_hashed(word, _FILLER_WEIGHT),)
    marked = f"<{word}>"
    parts = [marked[at : at + 4] for at in range(max(1, len(marked) - 3))]  # inflections share most of these
    return _hashed(word, 0.5), *(_hashed(f"#{part}", 0.87 / math.sqrt(len(parts))) for part in parts)


def _hashed(feature: str, weight: float) -> tuple[int, float]:
    code = zlib.crc32(feature.encode(errors="replace"))
    return code % DIMENSIONS, weight if code >> 31 else -weight
