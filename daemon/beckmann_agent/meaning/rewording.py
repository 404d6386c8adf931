"""Questions that were put in other words altogether: what rules a pair out, and the evidence on those that are left.

Models are poorest where two questions differ in one word, a number or a direction, so rules refuse those outright.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from math import log1p

from rapidfuzz.distance import LCSseq

from beckmann_agent.language.lexicon import lemma_set
from beckmann_agent.language.lists import word_set
from beckmann_agent.meaning.alignment import is_one_edit, kept_apart, opposed, unshared
from beckmann_agent.meaning.order import plainly_swapped, same_roles
from beckmann_agent.meaning.reading import PEOPLE, WORDS, Reading, Word
from beckmann_agent.meaning.vectors import similarity
from beckmann_agent.models.protocol import Embedder, Vectors

Evidence = dict[str, float]

LONGEST = 36  # words; in a longer text one changed detail is lost among the rest
MIN_SIMILARITY = 0.45
COUNTERPART = 0.6  # cosine of two words, one from each question
RECAST = 0.4  # with fewer words kept than this, a question was written anew and not edited
FEW_CHANGES = 2  # with no more words changed than this, all others must keep their roles
_NARROW_ASKS = frozenset({"when", "who", "howmuch"})
_NEGATIVE_STARTS = ("un", "dis", "non", "impos", "irr", "illeg")
_NOT_NEGATIVE = ("uni", "under", "until", "unbias", "disco", "dise", "dist", "disp")


def evidence(first: Reading, second: Reading, embedder: Embedder) -> Evidence | None:
    """Measures of how the two differ, or None if they cannot be rewordings of each other."""
    ours, theirs = _own_words(first, second), _own_words(second, first)
    if not embedder.semantic or not _same_frame(first, second) or not _compatible(ours, theirs):
        return None
    if (cosine := similarity(first.sentence, second.sentence, embedder)) < MIN_SIMILARITY:
        return None
    rows, cut = embedder.embed([word.text for word in (*ours, *theirs)]), len(ours)
    alike = rows[:cut] @ rows[cut:].T
    for x, y in product(range(cut), range(len(theirs))):
        alike[x, y] *= not kept_apart(ours[x], theirs[y])
    if not _same_direction(first, second, ours, theirs, alike):
        return None
    sentences = embedder.embed([first.sentence, second.sentence])
    leaning = rows @ (sentences[0] - sentences[1])
    strangeness = _strangeness(ours, leaning[:cut]), _strangeness(theirs, -leaning[cut:])
    measured = {"cosine": cosine, "most strange": max(strangeness), "least strange": min(strangeness)}
    counts = _count(ours), _count(theirs)
    changes = {"words changed": log1p(sum(counts)), "words only added": min(counts) == 0 < max(counts)}
    return measured | _of_wording(first, second) | changes


def differ_in_owner(first: Reading, second: Reading) -> bool:
    """Whether just one is about the asker's own case: "Why do our reforms fail?" is not about reforms in general."""
    for own, other in ((first, second), (second, first)):
        owned = {after.text for word, after in pairwise(own.words) if word.text in ("my", "our")}
        if owned - word_set(WORDS, "everyones") and not {word.concept for word in other.words} & {PEOPLE, "i", "my"}:
            return True
    return False


def _own_words(own: Reading, other: Reading) -> list[Word]:
    return [*unshared(own, other), *unshared(own, other, "light"), *unshared(own, other, "marker")]


def _same_frame(first: Reading, second: Reading) -> bool:
    longest = max(len(first.words), len(second.words))
    if longest > LONGEST or (is_one_edit(first, second) and _kept(first, second) >= RECAST):
        return False
    numbers = [sorted(number for number in side.concepts("number") if number != "1") for side in (first, second)]
    narrow = [_NARROW_ASKS.intersection(side.asks[0] if side.asks else ()) for side in (first, second)]
    if numbers[0] != numbers[1] or narrow[0] != narrow[1] or differ_in_owner(first, second):
        return False
    moods = {first.mood, second.mood}
    return len(moods) == 1 or not ("should" in moods or moods == {"past", "will"})


def _compatible(ours: Sequence[Word], theirs: Sequence[Word]) -> bool:
    both = [*ours, *theirs]
    if all(word.role == "marker" for word in both):
        return False  # the stricter comparison has refused these very words
    if any(word.name and word.text not in word_set(WORDS, "common_names") for word in both):
        return False
    if any(word.concept in lemma_set(WORDS, "partial") for word in both):
        return False
    both_negative = any(map(_is_negative, ours)) and any(map(_is_negative, theirs))
    if any(word.concept in ("not", "less", "without") for word in both) and not both_negative:
        return False
    return not any(opposed(x, y) for x, y in product(ours, theirs))


def _same_direction(first: Reading, second: Reading, ours: list[Word], theirs: list[Word], alike: Vectors) -> bool:
    matched = [(word, row) for word, row in zip(theirs, alike.T, strict=True) if row.max(initial=0) >= COUNTERPART]
    renamed = {word.concept: ours[int(row.argmax())].concept for word, row in matched}
    if _count(ours) + _count(theirs) <= FEW_CHANGES and not same_roles(first, second, renamed):
        return False
    return not (plainly_swapped(first, second, renamed) or plainly_swapped(first, second, {}))


def _strangeness(own: Sequence[Word], leaning: Vectors) -> float:
    """How much nearer a word lies to its own question than to the other, which shows a subject of its own.

    In "How will AI change schools?" against "What will AI do to education?", "schools" is about as near to both;
    against "What will AI do to medicine?" it is not.
    """
    return max([0.0, *(float(lean) for word, lean in zip(own, leaning, strict=True) if word.role == "content")])


def _kept(first: Reading, second: Reading) -> float:
    """The share of the shorter question's words that the other has too, in the same order."""
    a, b = ([word.text for word in side.words] for side in (first, second))
    return LCSseq.similarity(a, b) / max(1, min(len(a), len(b)))


def _of_wording(first: Reading, second: Reading) -> Evidence:
    a, b = ([word.text for word in side.words[:2]] for side in (first, second))
    return {
        "words kept in order": _kept(first, second),
        "same opening": a == b,
        "only one is yes or no": bool(first.asks) != bool(second.asks),
        "other question word": bool(first.asks and second.asks and not first.asks[0] & second.asks[0]),
        "other mood": first.mood != second.mood,
        "other stance": _decisive(first) != _decisive(second),
    }


def _count(words: Sequence[Word]) -> int:
    return sum(word.role == "content" for word in words)


def _decisive(reading: Reading) -> set[str]:
    present = lemma_set(WORDS, "decisive").intersection(reading.concepts("content", "marker"))
    return {"know" if concept in lemma_set(WORDS, "knowing") else concept for concept in present}


def _is_negative(word: Word) -> bool:
    by_form = word.text.startswith(_NEGATIVE_STARTS) and not word.text.startswith(_NOT_NEGATIVE)
    return by_form or word.text.endswith("less") or word.concept in lemma_set(WORDS, "negative")
