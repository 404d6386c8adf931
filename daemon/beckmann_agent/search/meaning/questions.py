"""Whether the analysis of one question may answer another. In doubt it may not: a fresh analysis only costs time."""

from itertools import pairwise

from beckmann_agent.models.protocol import Embedder, ModelUnavailableError
from beckmann_agent.search.meaning.alignment import counterparts, unshared
from beckmann_agent.search.meaning.edits import one_telling_edit
from beckmann_agent.search.meaning.lexicon import share_a_line, word_set
from beckmann_agent.search.meaning.order import same_roles
from beckmann_agent.search.meaning.reading import PEOPLE, WORDS, Reading, read
from beckmann_agent.search.meaning.surface import surface_key
from beckmann_agent.search.meaning.vectors import similarity

__all__ = ["difference", "same_question", "surface_key"]

LONGEST_COMPARED = 80  # words; longer texts must match on the surface
MIN_SIMILARITY = 0.6
MIN_SIMILARITY_REWORDED = 0.74  # when words were added or dropped
_SPELLED_OUT = {"ai": "artificial intelligence", "agi": "artificial general intelligence"}


def same_question(a: str, b: str, embedder: Embedder) -> bool:
    return difference(a, b, embedder) is None


def difference(a: str, b: str, embedder: Embedder) -> str | None:
    """The first respect in which the questions differ, or None. The cheap checks come first."""
    if _plain(a) == _plain(b):
        return None
    first, second = read(a), read(b)
    if not (first.english and second.english) or max(len(first.words), len(second.words)) > LONGEST_COMPARED:
        return "wording"
    try:
        return _frame_difference(first, second) or _subject_difference(a, b, embedder)
    except ModelUnavailableError:
        return "wording"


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
    if _only_one_is_personal(first, second) or _only_one_is_personal(second, first):
        return "scope"
    if len(first.asks) != len(second.asks) or not all(x & y for x, y in zip(first.asks, second.asks, strict=True)):
        return "question"
    return None if _same_mood(first, second) else "question"


def _only_one_is_personal(own: Reading, other: Reading) -> bool:
    """ "Why do our reforms fail?" is not about reforms in general."""
    theirs = {word.concept for word in other.words}
    owned = [after for word, after in pairwise(own.words) if word.text in ("my", "our")]
    return any(word.text not in word_set(WORDS, "everyones") for word in owned) and not theirs & {PEOPLE, "i", "my"}


def _same_mood(first: Reading, second: Reading) -> bool:
    moods = {first.mood, second.mood}
    if len(moods) == 1 or not first.asks:
        return len(moods) == 1
    seeks_a_way = "how" in first.asks[0] and moods <= {"can", "present", "should"}
    return seeks_a_way or moods in ({"can", "present"}, {"can", "will"})


def _subject_difference(a: str, b: str, embedder: Embedder) -> str | None:
    first, second = read(a), read(b)
    only_first, only_second = unshared(first, second), unshared(second, first)
    light_first, light_second = unshared(first, second, "light"), unshared(second, first, "light")
    if one_telling_edit(first, second) or abs(len(only_first) - len(only_second)) > len(light_first + light_second):
        return "subject"
    if any(share_a_line(WORDS, "contrasts", x.concept, y.concept) for x in light_first for y in light_second):
        return "subject"
    renamed = counterparts(only_second, only_first + light_first, embedder)
    if len(renamed) < len(only_second):
        return "subject"
    found = counterparts(only_first, only_second + light_second, embedder)
    if len(found) < len(only_first):
        return "subject"
    if not same_roles(first, second, renamed | {theirs: own for own, theirs in found.items()}):
        return "direction"
    loose = [word for word in light_first + light_second if word.concept != PEOPLE]
    return None if _close_enough(a, b, len(loose) + len(renamed), embedder) else "meaning"


def _close_enough(a: str, b: str, changes: int, embedder: Embedder) -> bool:
    """The more words changed, the more must be left in common, and the closer the vectors must be."""
    kept = min(len(set(read(text).concepts("content"))) for text in (a, b))
    if not embedder.semantic or not kept:
        return not changes
    needed = MIN_SIMILARITY_REWORDED if changes else MIN_SIMILARITY
    return changes <= kept + 1 and similarity(_sentence(a), _sentence(b), embedder) >= needed


def _sentence(text: str) -> str:
    """Without the politeness and typing slips, which move a short text's vector far."""
    return " ".join(_SPELLED_OUT.get(word.text, word.text) for word in read(text).words) + "?"
