"""Questions that were put in other words altogether, so that not every word has a counterpart.

No word that only one of them has may bring in a subject of its own. A word's strangeness measures that: how much
nearer its vector lies to its own question than to the other. In "How will AI change schools?" against "What will AI do
to education?", "schools" is about as near to both; against "What will AI do to medicine?" it is not.
"""

from collections.abc import Sequence
from itertools import pairwise, product

from beckmann_agent.models.protocol import Embedder, Vectors
from beckmann_agent.search.meaning.alignment import kept_apart, opposed, unshared
from beckmann_agent.search.meaning.edits import is_one_edit
from beckmann_agent.search.meaning.lexicon import lemma_set, word_set
from beckmann_agent.search.meaning.order import same_roles
from beckmann_agent.search.meaning.reading import PEOPLE, WORDS, Reading, Word
from beckmann_agent.search.meaning.vectors import vectors

MIN_SIMILARITY = 0.70
MAX_STRANGENESS = 0.25
MAX_STRANGENESS_ADDED = 0.15  # for words added on one side only, which tend to narrow a question
COUNTERPART = 0.6  # cosine of two words, one from each question
COUNTERPART_ALLOWANCE = 0.04
_NEGATIVE_STARTS = ("un", "dis", "non", "impos", "irr", "illeg")
_NOT_NEGATIVE = ("uni", "under", "until", "unbias", "disco", "dise", "dist", "disp")


def is_rewording(first: Reading, second: Reading, embedder: Embedder) -> bool:
    if not embedder.semantic or is_one_edit(first, second) or not _same_frame(first, second):
        return False
    ours, theirs = _own_words(first, second), _own_words(second, first)
    if not _compatible(ours, theirs):
        return False
    sentences = vectors([first.sentence, second.sentence], embedder)
    if sentences[0] @ sentences[1] < MIN_SIMILARITY:
        return False
    rows = vectors([word.text for word in (*ours, *theirs)], embedder)
    leaning, cut = rows @ (sentences[0] - sentences[1]), len(ours)
    alike = rows[:cut] @ rows[cut:].T
    for x, y in product(range(cut), range(len(theirs))):
        alike[x, y] *= not kept_apart(ours[x], theirs[y])
    if _any_stranger(ours, theirs, leaning[:cut], alike) or _any_stranger(theirs, ours, -leaning[cut:], alike.T):
        return False
    matched = [(word, row) for word, row in zip(theirs, alike.T, strict=True) if row.max(initial=0) >= COUNTERPART]
    return same_roles(first, second, {word.concept: ours[int(row.argmax())].concept for word, row in matched})


def _own_words(own: Reading, other: Reading) -> list[Word]:
    return [*unshared(own, other), *unshared(own, other, "light"), *unshared(own, other, "marker")]


def _same_frame(first: Reading, second: Reading) -> bool:
    numbers = [sorted(number for number in side.concepts("number") if number != "1") for side in (first, second)]
    if numbers[0] != numbers[1] or bool(first.asks) != bool(second.asks):
        return False
    if first.asks and not first.asks[0] & second.asks[0]:
        return False
    if _decisive(first) != _decisive(second) or differ_in_owner(first, second):
        return False
    moods = {first.mood, second.mood}
    return len(moods) == 1 or not ("should" in moods or moods == {"past", "will"})


def _decisive(reading: Reading) -> set[str]:
    present = lemma_set(WORDS, "decisive").intersection(reading.concepts("content", "marker"))
    return {"know" if concept in lemma_set(WORDS, "knowing") else concept for concept in present}


def differ_in_owner(first: Reading, second: Reading) -> bool:
    """Whether just one is about the asker's own case: "Why do our reforms fail?" is not about reforms in general."""
    for own, other in ((first, second), (second, first)):
        owned = {after.text for word, after in pairwise(own.words) if word.text in ("my", "our")}
        if owned - word_set(WORDS, "everyones") and not {word.concept for word in other.words} & {PEOPLE, "i", "my"}:
            return True
    return False


def _compatible(ours: Sequence[Word], theirs: Sequence[Word]) -> bool:
    both = [*ours, *theirs]
    if not any(word.role == "content" for word in both) and (not both or any(w.role == "marker" for w in both)):
        return False  # the stricter comparison has refused these very words
    if any(word.concept in ("some", "most", "few") for word in both):
        return False
    if any(word.name for word in both) or any(opposed(x, y) for x, y in product(ours, theirs)):
        return False
    return any(map(_is_negative, ours)) == any(map(_is_negative, theirs))


def _is_negative(word: Word) -> bool:
    by_form = word.text.startswith(_NEGATIVE_STARTS) and not word.text.startswith(_NOT_NEGATIVE)
    return by_form or word.text.endswith("less") or word.concept in lemma_set(WORDS, "negative")


def _any_stranger(own: Sequence[Word], theirs: Sequence[Word], strangeness: Vectors, alike: Vectors) -> bool:
    limit = MAX_STRANGENESS if any(word.role == "content" for word in theirs) else MAX_STRANGENESS_ADDED
    return any(
        word.role == "content" and strange > limit + COUNTERPART_ALLOWANCE * (row.max(initial=0) >= COUNTERPART)
        for word, strange, row in zip(own, strangeness, alike, strict=True)
    )
