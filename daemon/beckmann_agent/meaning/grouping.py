"""Gathering rephrasings of one gap or one request."""

from collections.abc import Callable, Sequence

from beckmann_agent.language.lists import word_set
from beckmann_agent.language.surface import surface_key
from beckmann_agent.meaning.reading import WORDS, read
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.models.protocol import Embedder

Same = Callable[[str, str, Embedder], bool]

SAME_TOPIC = 0.72  # cosine
SHARED_WORDS = 0.6  # of all the words of both
NEAR_WORDS = 0.6  # cosine of the words in which two otherwise equal texts differ
_WORTH_COMPARING = 0.3
_NEAREST_GROUPS = 8


def same_topic(a: str, b: str, embedder: Embedder) -> bool:
    """Looser than `same_question`: dates, numbers and the question word may differ, but not the subject."""
    if surface_key(a) == surface_key(b):
        return True
    first, second = _subject(a), _subject(b)
    shared = first.keys() & second.keys()
    only_first, only_second = ([text for c, text in side.items() if c not in shared] for side in (first, second))
    if shared and not only_first and not only_second:
        return True
    if shared and len(only_first) == len(only_second) == 1:  # "dark matter" and "dark energy"
        return embedder.semantic and similarity(only_first[0], only_second[0], embedder) >= NEAR_WORDS
    if shared and len(shared) >= SHARED_WORDS * len(first | second):
        return True
    return embedder.semantic and similarity(a, b, embedder) >= SAME_TOPIC


def group_by_meaning(texts: Sequence[str], embedder: Embedder, same: Same = same_topic) -> list[list[int]]:
    """Indexes of the texts, grouped in order of first appearance.

    A text is compared with the first of each group, so that a chain of small steps cannot join unlike things.
    """
    if not texts:
        return []
    rows = embedder.embed(texts)
    groups: list[list[int]] = []
    for index, text in enumerate(texts):
        scores = rows[[group[0] for group in groups]] @ rows[index]
        nearest = [groups[at] for at in (-scores).argsort()[:_NEAREST_GROUPS] if scores[at] >= _WORTH_COMPARING]
        home = next((group for group in nearest if same(texts[group[0]], text, embedder)), None)
        if home is None:
            groups.append([index])
        else:
            home.append(index)
    return groups


def _subject(text: str) -> dict[str, str]:
    content = (word for word in read(text).words if word.role == "content")
    return {word.concept: word.text for word in content if word.text not in word_set(WORDS, "dates")}
