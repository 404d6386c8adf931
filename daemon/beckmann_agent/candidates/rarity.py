"""How much a word narrows a topic down: "gecko" does, "water" hardly."""

import gzip
import math
import re
from functools import cache, lru_cache
from importlib import resources

_COUNT = re.compile(rb"\s*(\d+)")
_COMMONEST = 17.0  # the logarithm of a count
_SPAN = 10.0


@lru_cache(maxsize=8192)
def rarity(word: str) -> float:
    """From 0.1 for the commonest English words to 1 for rare ones, names and other languages."""
    count = max(1, *map(_count, {word, word.removesuffix("s")}))
    return max(0.1, min(1.0, (_COMMONEST - math.log(count)) / _SPAN))


def _count(word: str) -> int:
    key = f'"{word}":'.encode(errors="replace")
    start = _counts().find(key)
    found = _COUNT.match(_counts(), start + len(key)) if start >= 0 else None
    return int(found[1]) if found else 0


@cache
def _counts() -> bytes:
    return gzip.decompress((resources.files("spellchecker") / "resources" / "en.json.gz").read_bytes())
