"""Whether a preference or fact repeats another, or is at odds with it.

A wrong repeat loses what the user said, and a wrong contradiction retires a true line, so both rest on words alone:
embeddings put "use npm", "use pnpm" and "never use npm" side by side.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from beckmann_agent.meaning.edits import changed_span
from beckmann_agent.meaning.lexicon import lemma, lemma_set, phrases_in, share_a_line, synonyms, word_set
from beckmann_agent.meaning.numbers import has_digit
from beckmann_agent.meaning.surface import PAUSE, all_tokens
from beckmann_agent.models.protocol import Embedder

_WORDS = "statements"
_NOT, _OVER, _CHOOSE = "not", "over", "use"
_LEAD_IN = re.compile(
    r"^\W*(?:(?:please )?(?:remember|note|keep in mind)(?: that|:)|no[,!]|actually,|from now on)", re.I
)
_CASED = re.compile(r"(?<![\w-])-[A-Za-z]+\b|(?<!\w)[~.]?/[\w./-]*\w")  # -r is not -R
_SIGNS = re.compile(r"[^\w\s.,;:!?'\"`*()\[\]’‘“”„«»。，、！？：；¿¡—–&%-]")
_LONGEST_VALUE = 3


@dataclass(frozen=True)
class _Claim:
    words: tuple[str, ...]  # in order, with negations
    held: tuple[str, ...]  # what is said, without negations or the thing turned down
    refused: tuple[str, ...]
    negated: bool
    copula: int | None  # how many of `held` come before "is"


def same_statement(a: str, b: str, embedder: Embedder) -> bool:
    """Whether `b` only repeats `a`. A negation, another value or an added detail never does."""
    if _CASED.findall(a) != _CASED.findall(b) or _SIGNS.findall(a) != _SIGNS.findall(b):
        return False
    first, second = _claim(a).words, _claim(b).words
    if not first or not second:
        return a.strip() == b.strip()
    return first == second or _rotated(first, second)


def contradicts(a: str, b: str, embedder: Embedder) -> bool:
    """Whether both are about one subject and cannot both hold."""
    first, second = _claim(a), _claim(b)
    if not first.held or not second.held or first.words == second.words:
        return False
    if first.negated != second.negated:
        denied, affirmed = (first, second) if first.negated else (second, first)
        return _covers(denied.held, affirmed.held)
    if first.negated:
        return False
    return _refuses(first, second) or _refuses(second, first) or _other_value(first, second)


@lru_cache(maxsize=4096)
def _claim(text: str) -> _Claim:
    found = all_tokens(_LEAD_IN.sub("", text))
    negations = word_set(_WORDS, "negation") - ({"no"} if word_set(_WORDS, "portuguese") & set(found) else set())
    english = word_set(_WORDS, "english") & set(found)
    filler = word_set(_WORDS, "filler") | (set() if english else word_set(_WORDS, "foreign"))
    words: list[str] = []
    copula = None
    read = list(phrases_in(found[:-1] if found[-1:] == [PAUSE] else found, synonyms(_WORDS, "synonyms")))
    for place, (written, concept) in enumerate(read):
        if written in word_set(_WORDS, "copulas") and copula is None:
            copula = len(words)
        if written in negations or concept == _NOT:
            words.append(_OVER if _turns_down(words) else _NOT)
        elif concept == "dislik":
            words += [_NOT, "prefer"]
        elif not _is_filler(written, words, filler, last=place == len(read) - 1):
            words.append(concept + "+ed" if _is_past(written) else concept)
    words = [word for word in words if word != PAUSE]
    cut = words.index(_OVER) if _OVER in words[1:] else len(words)
    held = [_CHOOSE if word in lemma_set(_WORDS, "choosing") else word for word in words[:cut] if word != _NOT]
    return _Claim(tuple(words), tuple(held), tuple(words[cut + 1 :]), _NOT in words[:cut], copula)


def _is_filler(written: str, before: list[str], filler: frozenset[str], *, last: bool) -> bool:
    if (
        before
        and written in ("a", "i", "o", "am", "user")
        and (last or has_digit(before[-1]) or before[-1] in lemma_set(_WORDS, "labels"))
    ):
        return False  # "plan A", "9 am"
    if written == "to":
        return not before or before[-1] in ("prefer", "need", "have", _NOT)
    return written in filler and (not last or written in ("please", "了"))


def _is_past(written: str) -> bool:
    return written.endswith("ed") and lemma(written) != written and written not in ("based", "preferred")


def _turns_down(before: list[str]) -> bool:
    """Whether a negation here starts an afterthought, as in "pnpm, not npm"."""
    return len(before) > 1 and before[-1] in (PAUSE, "and", "but", "und", "e") and _NOT not in before


def _rotated(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether a phrase of scope merely moved: "in Go, use tabs" and "use tabs in Go"."""
    if len(first) != len(second) or _NOT in first:
        return False
    for fronted, other in ((first, second), (second, first)):
        if fronted[0] in word_set(_WORDS, "scopes"):
            return any(fronted[cut:] + fronted[:cut] == other for cut in range(2, min(6, len(fronted))))
    return False


def _covers(general: tuple[str, ...], particular: tuple[str, ...]) -> bool:
    """Whether the particular says the same, at most adding where it holds."""
    rest = particular[len(general) :]
    return particular[: len(general)] == general and (not rest or rest[0] in word_set(_WORDS, "scopes"))


def _refuses(one: _Claim, other: _Claim) -> bool:
    """Whether `one` turns down by name what `other` chooses."""
    _, own, theirs = changed_span(one.held, other.held)
    return bool(own and theirs) and set(theirs) <= set(one.refused)


def _other_value(first: _Claim, second: _Claim) -> bool:
    before, old, new = changed_span(first.held, second.held)
    if not old or not new or max(len(old), len(new)) > _LONGEST_VALUE or len(old) == len(first.held):
        return False
    ends_both = len(before) + len(old) == len(first.held)
    copula = first.copula if first.copula == second.copula else None
    if copula and len(before) < copula:
        return False  # two subjects: "server 1 is down", "server 2 is down"
    if any(word in lemma_set(_WORDS, "many_valued") or _is_event(word) for word in before):
        return False
    if all(map(has_digit, old + new)):
        return copula == len(before) or _CHOOSE in before or bool(before and before[-1] in lemma_set(_WORDS, "amounts"))
    if share_a_line(_WORDS, "alternatives", "".join(old), "".join(new)):
        return not _is_scope(before, first)
    lead = [word for word in before if word not in word_set(_WORDS, "place_links")]
    single_valued = lemma_set(_WORDS, "single_valued")
    named = [word.removesuffix("+ed") in single_valued for word in lead]
    return (
        ends_both
        and bool(named)
        and (named[-1] or (copula == len(before) and (any(named) or lead[-1] in lemma_set(_WORDS, "slots"))))
    )


def _is_event(word: str) -> bool:
    return word.endswith("+ed") and word.removesuffix("+ed") not in lemma_set(_WORDS, "single_valued")


def _is_scope(before: tuple[str, ...], claim: _Claim) -> bool:
    """Whether the differing word says where a choice holds ("use tabs on Linux"), and is not itself the choice."""
    return len(before) > 2 and before[0] == _CHOOSE and before[-1] in ("for", "on", "when", "with") and not claim.copula
