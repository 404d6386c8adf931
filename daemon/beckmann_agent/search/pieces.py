"""A long entry is indexed in pieces of a few sentences, each of which the embedder reads to its end."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from beckmann_agent.language.sentences import ends

_LONGEST = 520  # bytes of UTF-8, which come to about 128 tokens in any script
_USUAL = 400


def pieces(text: str) -> list[str]:
    """Joined, they give the text again."""
    size = len(text.encode(errors="replace"))
    if size <= _LONGEST:
        return [text]
    longest, even = len(text) * _LONGEST // size, len(text) / math.ceil(size / _USUAL)
    cuts = [0]
    for start, end in pairwise([0, *_breaks(text, longest)]):
        if start > cuts[-1] and (end - cuts[-1] > longest or (start + end) / 2 - cuts[-1] > even * 1.15):
            cuts.append(start)
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def _breaks(text: str, longest: int) -> Iterator[int]:
    """After each sentence and line, and between the words of one that is too long."""
    start = 0
    for end in sorted({*ends(text), *(found.start() for found in re.finditer(r"(?<=\S)\n", text)), len(text)}):
        while end - start > longest:
            space = text.rfind(" ", start + longest // 2, start + longest)
            yield (start := space if space > 0 else start + longest)
        yield (start := end)
