"""The embedder that needs no model: texts are close when they share words or parts of words."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from beckmann_agent.language.lists import stop_words
from beckmann_agent.language.words import UNSPACED, unaccented
from beckmann_agent.models.protocol import Vectors

DIMENSIONS = 1024
_WORD = rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)"
_FILLER_WEIGHT = 0.2


class LexicalEmbedder:
    name = "lexical-2"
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
    words = []
    for run, word in re.findall(_WORD, unaccented(text).casefold()):
        words += [word[:64]] if word else [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return words


@lru_cache(maxsize=4096)
def _features(word: str) -> tuple[tuple[int, float], ...]:
    if word in stop_words("vectors"):
        return (_hashed(word, _FILLER_WEIGHT),)
    marked = f"<{word}>"
    parts = [marked[at : at + 4] for at in range(max(1, len(marked) - 3))]  # inflections share most of these
    return _hashed(word, 0.5), *(_hashed(f"#{part}", 0.87 / math.sqrt(len(parts))) for part in parts)


def _hashed(feature: str, weight: float) -> tuple[int, float]:
    code = zlib.crc32(feature.encode(errors="replace"))
    return code % DIMENSIONS, weight if code >> 31 else -weight
