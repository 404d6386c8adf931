"""What a statement holds, what it turns down, and what it chooses for which purpose."""

import re
from dataclasses import dataclass
from functools import lru_cache

from beckmann_agent.language.lessons import without_lead_in
from beckmann_agent.language.lexicon import lemma, lemma_set, phrases_in, synonyms
from beckmann_agent.language.lists import stop_words, word_set
from beckmann_agent.language.numbers import has_digit
from beckmann_agent.language.surface import PAUSE, all_tokens
from beckmann_agent.language.words import term_set

WORDS = "statements"
NOT, _OVER, CHOOSE = "not", "over", "use"
_REJECTED = re.compile(
    r"(?:, not|\binstead of|\brather than|\bno longer(?: us\w+)?|\b(?:switch|mov)\w+ (?:away )?from|\bstatt) "
    r"((?:(?! to | because | and | for )[^,.;:!?])+)",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\b(?:use|using|chose|picked|go(?:ing)? with|switch\w* to) (.+?) (?:for|as) (.+)", re.IGNORECASE)
_NO_SOLE_CHOICE = re.compile(r"\b(?:also|too|not|never)\b|n't", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    text: str  # without what only introduces it
    words: tuple[str, ...]  # in order, with negations
    held: tuple[str, ...]  # what is said, without negations or the thing turned down
    refused: tuple[str, ...]
    negated: bool
    copula: int | None  # how many of `held` come before "is"

    @property
    def rejected(self) -> list[frozenset[str]]:
        """The terms of each thing that it leaves behind: Postgres, in "we moved from Postgres to SQLite"."""
        return [term_set(thing) for thing in _REJECTED.findall(self.text)]

    @property
    def choice(self) -> tuple[frozenset[str], frozenset[str]]:
        """The terms of the one thing chosen, and of its purpose: "we use Redis for the cache"."""
        chosen = None if _NO_SOLE_CHOICE.search(self.text) else _CHOICE.search(self.text)
        return (term_set(chosen[1]), term_set(chosen[2])) if chosen else (frozenset(), frozenset())


@lru_cache(maxsize=4096)
def read_claim(statement: str) -> Claim:
    text = without_lead_in(statement)
    found = all_tokens(text)
    negations = word_set(WORDS, "negation") - ({"no"} if word_set(WORDS, "portuguese") & set(found) else set())
    english = word_set(WORDS, "english") & set(found)
    filler = stop_words("statements") | (set() if english else stop_words("foreign_statements"))
    words: list[str] = []
    copula = None
    read = list(phrases_in(found[:-1] if found[-1:] == [PAUSE] else found, synonyms(WORDS, "synonyms")))
    for place, (written, concept) in enumerate(read):
        if written in word_set(WORDS, "copulas") and copula is None:
            copula = len(words)
        if written in negations or concept == NOT:
            words.append(_OVER if _turns_down(words) else NOT)
        elif concept == "dislik":
            words += [NOT, "prefer"]
        elif not _is_filler(written, words, filler, last=place == len(read) - 1):
            words.append(concept + "+ed" if _is_past(written) else concept)
    words = [word for word in words if word != PAUSE]
    cut = words.index(_OVER) if _OVER in words[1:] else len(words)
    held = [CHOOSE if word in lemma_set(WORDS, "choosing") else word for word in words[:cut] if word != NOT]
    return Claim(text, tuple(words), tuple(held), tuple(words[cut + 1 :]), NOT in words[:cut], copula)


def _is_filler(written: str, before: list[str], filler: frozenset[str], *, last: bool) -> bool:
    if (
        before
        and written in ("a", "i", "o", "am", "user")
        and (last or has_digit(before[-1]) or before[-1] in lemma_set(WORDS, "labels"))
    ):
        return False  # "plan A", "9 am"
    if written == "to":
        return not before or before[-1] in ("prefer", "need", "have", NOT)
    return written in filler and (not last or written in ("please", "了"))


def _is_past(written: str) -> bool:
    return written.endswith("ed") and lemma(written) != written and written not in ("based", "preferred")


def _turns_down(before: list[str]) -> bool:
    """Whether a negation here starts an afterthought, as in "pnpm, not npm"."""
    return len(before) > 1 and before[-1] in (PAUSE, "and", "but", "und", "e") and NOT not in before
