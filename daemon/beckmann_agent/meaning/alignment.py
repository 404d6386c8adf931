"""The words in which two questions differ, and which of them stand for each other."""

from collections.abc import Sequence

from beckmann_agent.language.lexicon import share_a_line
from beckmann_agent.language.lists import word_set
from beckmann_agent.language.words import bare_stem, changed_span
from beckmann_agent.meaning.order import CONVERSES
from beckmann_agent.meaning.reading import PEOPLE, WORDS, Reading, Role, Word
from beckmann_agent.models.protocol import Embedder

SYNONYM = 0.80  # cosine of two single words
DERIVATION = 0.70  # for words of one stem
_OPPOSING_STARTS = "un in im ir il non dis anti mis de a sub super over under pre post re hyper hypo micro macro ex"
_INTERCHANGEABLE = [
    frozenset(words.split())
    for words in (
        "can could may might",
        "will would can could might",
        "in within over during through throughout next come coming",
        "when if while though although",
        "but yet though although",
        "do can could should",
        f"{PEOPLE} you",
    )
]


def unshared(own: Reading, other: Reading, role: Role = "content") -> list[Word]:
    theirs = {CONVERSES.get(word.concept, word.concept) for word in other.words}
    found = {word.concept: word for word in own.words if word.role == role}
    return [word for concept, word in found.items() if CONVERSES.get(concept, concept) not in theirs]


def counterparts(words: Sequence[Word], among: Sequence[Word], embedder: Embedder) -> dict[str, str]:
    """For the concept of each word that has a synonym `among` the others, the concept of that synonym."""
    if not (words and among and embedder.semantic):
        return {}
    rows = embedder.embed([word.text for word in (*words, *among)])
    found = {}
    for word, scores in zip(words, rows[: len(words)] @ rows[len(words) :].T, strict=True):
        best = among[int(scores.argmax())]
        needed = DERIVATION if bare_stem(word.text) == bare_stem(best.text) else SYNONYM
        if scores.max() >= needed and not kept_apart(word, best):
            found[word.concept] = best.concept
    return found


def kept_apart(a: Word, b: Word) -> bool:
    if a.name or b.name or not (a.text + b.text).isascii() or share_a_line(WORDS, "contrasts", a.concept, b.concept):
        return True
    return opposed(a, b) or any(a.text.endswith(end) != b.text.endswith(end) for end in ("less", "ism", "est"))


def opposed(a: Word, b: Word) -> bool:
    if share_a_line(WORDS, "opposites", a.concept, b.concept):
        return True
    return bare_stem(a.text) != bare_stem(b.text) and bool(_roots(a.text) & _roots(b.text))


def _roots(word: str) -> set[str]:
    """The word's stem with and without a prefix that may turn it round, so that "finite" meets "infinite"."""
    starts = ["", *_OPPOSING_STARTS.split()]
    return {bare_stem(word.removeprefix(start)) for start in starts if len(word) - len(start) > 3}


def is_one_edit(first: Reading, second: Reading) -> bool:
    """A near miss changes one spot of a question; a paraphrase rewords it. So a lone change gets a stricter test."""
    old, new = _changed(first, second)
    return not set(old) & set(new) and len(old) + len(new) <= 4


def one_telling_edit(first: Reading, second: Reading) -> bool:
    """Whether the questions differ at one spot only, and there by more than a synonym or grammar."""
    if not is_one_edit(first, second):
        return False
    old, new = _changed(first, second)
    old_rest, new_rest = ([concept for concept in side if concept not in ("natur", "of")] for side in (old, new))
    if old_rest == new_rest and "of" in old + new:
        return False  # "the nature of time"
    changed = {*old, *new}
    return bool(changed) and not any(changed <= group for group in _INTERCHANGEABLE)


def _changed(*sides: Reading) -> tuple[tuple[str, ...], ...]:
    idle = word_set(WORDS, "idle") | word_set(WORDS, "empty")
    a, b = (tuple(w.concept for w in side.words if w.text not in idle and w.concept != "really") for side in sides)
    return changed_span(a, b)[1:]
