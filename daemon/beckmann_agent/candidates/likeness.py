"""Whether two texts ask for the same addition. One node serves a wider spread of questions than one answer does."""

from beckmann_agent.candidates.phrases import content_terms
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.search.meaning.grouping import same_topic
from beckmann_agent.search.meaning.vectors import similarity

# The cosine needed, by how the two texts' words differ. One swapped word barely moves it: "dark matter".
_ONE_ADDS_WORDS = 0.65
_SEVERAL_SHARED = 0.78
_ANY_OTHER = 0.9


def same_gap(a: str, b: str, embedder: Embedder) -> bool:
    if same_topic(a, b, embedder):
        return True
    first, second = content_terms(a), content_terms(b)
    if not (shared := first & second):
        return False
    if not embedder.semantic:
        swapped = len(first - second) == len(second - first) == 1
        return len(shared) > 1 and 3 * len(shared) >= 2 * min(len(first), len(second)) and not swapped
    if shared in (first, second):
        needed = _ONE_ADDS_WORDS
    else:
        needed = _SEVERAL_SHARED if len(shared) > 1 and len(first ^ second) > 2 else _ANY_OTHER
    return similarity(a, b, embedder) >= needed
