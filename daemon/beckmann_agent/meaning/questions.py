"""Whether the analysis of one question may answer another. In doubt it may not: a fresh analysis only costs time."""

from beckmann_agent.language.lexicon import share_a_line
from beckmann_agent.language.lists import word_set
from beckmann_agent.language.surface import PAUSE, surface_key
from beckmann_agent.meaning.alignment import counterparts, one_telling_edit, unshared
from beckmann_agent.meaning.order import same_roles, shuffled
from beckmann_agent.meaning.reading import PEOPLE, WORDS, Reading, read, read_tokens
from beckmann_agent.meaning.rewording import differ_in_owner
from beckmann_agent.meaning.slips import bare, names, respelled, same_but_for_grammar
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.meaning.weighing import Reviewers as Reviewers
from beckmann_agent.meaning.weighing import is_rewording
from beckmann_agent.models.protocol import Embedder, ModelUnavailableError

LONGEST_COMPARED = 80  # words; longer texts must match on the surface
MIN_SIMILARITY = 0.6
MIN_SIMILARITY_REWORDED = 0.74  # when words were added or dropped


def same_question(a: str, b: str, embedder: Embedder, reviewers: Reviewers | None = None) -> bool:
    """Without `reviewers`, fewer rewordings pass."""
    return difference(a, b, embedder, reviewers) is None


def difference(a: str, b: str, embedder: Embedder, reviewers: Reviewers | None = None) -> str | None:
    """The first respect in which the questions differ, or None. The cheap checks come first."""
    readings = side_by_side(a, b)
    if not isinstance(readings, tuple):
        return readings
    if shuffled(*readings):
        return "direction"
    try:
        found = word_difference(*readings, embedder)
        return None if found and is_rewording(*readings, embedder, reviewers) else found
    except ModelUnavailableError:
        return "wording"


def side_by_side(a: str, b: str) -> tuple[Reading, Reading] | str | None:
    """Both questions with their slips mended, or the verdict of `difference` if the surface settles it."""
    if _plain(a) == _plain(b):
        return None
    a, b = sorted((a, b))  # so that the verdict is the same both ways
    first, second = read(a), read(b)
    if not (first.english or second.english) or max(len(first.words), len(second.words)) > LONGEST_COMPARED:
        return "wording"
    named = names(a) | names(b)
    mended_a = respelled(bare(a), bare(b), named)
    mended_b = respelled(bare(b), mended_a, named)
    if _run_together(mended_a) == _run_together(mended_b) or same_but_for_grammar(mended_a, mended_b):
        return None
    first, second = read_tokens(mended_a, frozenset(named)), read_tokens(mended_b, frozenset(named))
    return (first, second) if first.english and second.english else "wording"


def word_difference(first: Reading, second: Reading, embedder: Embedder) -> str | None:
    """The strict comparison, in which every word that matters needs a counterpart."""
    return _frame_difference(first, second) or _subject_difference(first, second, embedder)


def _run_together(words: tuple[str, ...]) -> str:
    """ "Free will" and "freewill" are one spelling."""
    return "".join(word if word.isalpha() else f" {word} " for word in words if word != PAUSE)


def _plain(text: str) -> list[str]:
    words = surface_key(text).split()
    return [word for word in words if word not in word_set(WORDS, "particles")] or words


def _frame_difference(first: Reading, second: Reading) -> str | None:
    if sorted(first.concepts("number")) != sorted(second.concepts("number")):
        return "number"
    if first.concepts("marker").count("not") != second.concepts("marker").count("not"):
        return "negation"
    if set(first.concepts("marker")) != set(second.concepts("marker")) or differ_in_owner(first, second):
        return "scope"
    if len(first.asks) != len(second.asks) or not all(x & y for x, y in zip(first.asks, second.asks, strict=True)):
        return "question"
    return None if _same_mood(first, second) else "question"


def _same_mood(first: Reading, second: Reading) -> bool:
    moods = {first.mood, second.mood}
    if len(moods) == 1 or not first.asks:
        return len(moods) == 1
    seeks_a_way = "how" in first.asks[0] and moods <= {"can", "present", "should"}
    return seeks_a_way or moods in ({"can", "present"}, {"can", "will"})


def _subject_difference(first: Reading, second: Reading, embedder: Embedder) -> str | None:
    only_first, only_second = unshared(first, second), unshared(second, first)
    light_first, light_second = unshared(first, second, "light"), unshared(second, first, "light")
    if one_telling_edit(first, second) or abs(len(only_first) - len(only_second)) > len(light_first + light_second):
        return "subject"
    if any(share_a_line(WORDS, "contrasts", x.concept, y.concept) for x in light_first for y in light_second):
        return "subject"
    renamed = counterparts(only_second, only_first + light_first, embedder)
    if len(renamed) < len(only_second):
        return "subject"
    if len(found := counterparts(only_first, only_second + light_second, embedder)) < len(only_first):
        return "subject"
    if not same_roles(first, second, renamed | {theirs: own for own, theirs in found.items()}):
        return "direction"
    loose = [word for word in light_first + light_second if word.concept != PEOPLE]
    return None if _close_enough(first, second, len(loose) + len(renamed), embedder) else "meaning"


def _close_enough(first: Reading, second: Reading, changes: int, embedder: Embedder) -> bool:
    """The more words changed, the more must be left in common, and the closer the vectors must be."""
    kept = min(len(set(side.concepts("content"))) for side in (first, second))
    if not embedder.semantic or not kept:
        return not changes
    needed = MIN_SIMILARITY_REWORDED if changes else MIN_SIMILARITY
    return changes <= kept + 1 and similarity(first.sentence, second.sentence, embedder) >= needed
