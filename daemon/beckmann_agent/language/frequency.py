"""How common an English word is, from pyspellchecker's word list."""

import gzip
import re
from functools import cache, lru_cache
from importlib import resources

_COUNT = re.compile(rb"\s*\d+")


@lru_cache(maxsize=8192)
def frequency(word: str) -> int:
    """0 for a word that is not in the list."""
    entry = f'"{word}":'.encode(errors="replace")
    at = _word_list().find(entry)
    count = _COUNT.match(_word_list(), at + len(entry)) if at >= 0 else None
    return int(count[0]) if count else 0


@cache
def _word_list() -> bytes:
    """Searched as text: the library's own table of the same words takes 40 MB and most of a second to build."""
    return gzip.decompress((resources.files("spellchecker") / "resources" / "en.json.gz").read_bytes())
