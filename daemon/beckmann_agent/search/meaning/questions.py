"""Whether the analysis of one question may answer another. In doubt it may not: a fresh analysis only costs time."""

from beckmann_agent.models.protocol import Embedder
from beckmann_agent.search.meaning.alignment import counterparts, unshared
from beckmann_agent.search.meaning.lexicon import word_set
from beckmann_agent.search.meaning.order import same_roles
from beckmann_agent.search.meaning.reading import WORDS, Reading, read
from beckmann_agent.search.meaning.surface import surface_key
from beckmann_agent.search.meaning.vectors import similarity

__all__ = ["difference", "same_question", "surface_key"]

LONGEST_COMPARED = 80  # words; longer texts must match on the surface
MIN_SIMILARITY = 0.70


def same_question(a: str, b: str, embedder: Embedder) -> bool:
    return difference(a, b, embedder) is None


def difference(a: str, b: str, embedder: Embedder) -> str | None:
    """The first respect in which the questions differ, or None. The cheap checks come first."""
    if _plain(a) == _plain(b):
        return None
    first, second = read(a), read(b)
    if not (first.english and second.english) or max(len(first.words), len(second.words)) > LONGEST_COMPARED:
        return "wording"
    return _frame_difference(first, second) or _subject_difference(a, b, embedder)


def _plain(text: str) -> list[str]:
    words = surface_key(text).split()
    return [word for word in words if word not in word_set(WORDS, "particles")] or words


def _frame_difference(first: Reading, second: Reading) -> str | None:
    if sorted(first.concepts("number")) != sorted(second.concepts("number")):
        return "number"
    if first.concepts("marker").count("not") != second.concepts("marker").count("not"):
        return "negation"
    if set(first.concepts("marker")) != set(second.concepts("marker")):
        return "scope"
    if first.asks != second.asks or not _same_mood(first, second):
        return "question"
    return None


def _same_mood(first: Reading, second: Reading) -> bool:
    moods = {first.mood, second.mood}
    if first.asks == {"how"}:
        return len(moods) == 1 or moods <= {"can", "present", "should"} or moods == {"can", "will"}
    return len(moods) == 1 or (bool(first.asks) and moods in ({"can", "present"}, {"can", "will"}))


def _subject_difference(a: str, b: str, embedder: Embedder) -> str | None:
    first, second = read(a), read(b)
    only_first, only_second = unshared(first, second), unshared(second, first)
    if bool(only_first) != bool(only_second) or not first.concepts("content"):
        return "subject"
    renamed = counterparts(only_second, only_first, embedder)
    if len(renamed) < len(only_second) or len(set(renamed.values())) < len(only_first):
        return "subject"
    if not same_roles(first, second, renamed):
        return "direction"
    if embedder.semantic and similarity(surface_key(a), surface_key(b), embedder) < MIN_SIMILARITY:
        return "meaning"
    return None
