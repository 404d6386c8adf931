"""Whether a preference or fact repeats another, or is at odds with it.

A wrong repeat loses what the user said, and a wrong contradiction retires a true line, so both rest on words alone:
embeddings put "use npm", "use pnpm" and "never use npm" side by side.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from beckmann_agent.language.lessons import without_lead_in
from beckmann_agent.language.lexicon import lemma, lemma_set, phrases_in, share_a_line, synonyms
from beckmann_agent.language.lists import stop_words, word_set
from beckmann_agent.language.surface import PAUSE, all_tokens, has_digit
from beckmann_agent.language.words import changed_span, term_set, terms

_CASED = re.compile(r"(?<![\w-])-[A-Za-z]+\b|(?<!\w)[~.]?/[\w./-]*\w")  # -r is not -R
_SIGNS = re.compile(r"[^\w\s.,;:!?'\"`*()\[\]’‘“”„«»。，、！？：；¿¡—–&%-]")
_DECIDING = re.compile(r"^(we|i)(?:(?:'ve| have)? (?:decided|agreed) to|'ll| will)(?= )", re.IGNORECASE)
_WE = re.compile(r"^we (?=\w)", re.IGNORECASE)  # "we deploy on Fridays" is also said as an order
_ASIDE = re.compile(r"^(?:sorry|on second thoughts?)\b[,:!. ]+|,? because\b.*| instead(?=\W*$)| after all\b", re.I)
_DENIAL = re.compile(
    r"\b(?:not(?! only| just)|no|never|cannot|nothing|neither|false|wrong|myth|nicht|kein\w*|nie|não|nunca)\b|n['’]t\b"
    r"|不是|并非|不会|没有",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;:()，；—–]| - |\b(?:but|because|and(?= (?:not|it|is|has|does)\b))\b", re.IGNORECASE)
_LONGEST_VALUE = 3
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
    """What a statement holds, what it turns down, and what it chooses for which purpose."""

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
    may_be_a_name = last or (before and (has_digit(before[-1]) or before[-1] in lemma_set(WORDS, "labels")))
    if before and written in ("a", "i", "o", "am", "user") and may_be_a_name:
        return False  # "plan A", "9 am"
    if written == "to":
        return not before or before[-1] in ("prefer", "need", "have", NOT)
    return written in filler and (not last or written in ("please", "了"))


def _is_past(written: str) -> bool:
    return written.endswith("ed") and lemma(written) != written and written not in ("based", "preferred")


def _turns_down(before: list[str]) -> bool:
    """Whether a negation here starts an afterthought, as in "pnpm, not npm"."""
    return len(before) > 1 and before[-1] in (PAUSE, "and", "but", "und", "e") and NOT not in before


def repeats(a: str, b: str) -> bool:
    """Whether `b` only repeats `a`. A negation, another value or an added detail never does."""
    if _CASED.findall(a) != _CASED.findall(b) or _SIGNS.findall(a) != _SIGNS.findall(b):
        return False
    first, second = read_claim(a).words, read_claim(b).words
    if not first or not second:
        return a.strip() == b.strip()
    return first == second or _rotated(first, second)


def contradicts(a: str, b: str) -> bool:
    """Whether both are about one subject and cannot both hold."""
    first, second = (read_claim(_WE.sub("", without_lead_in(text))) for text in (a, b))
    if not first.held or not second.held or first.words == second.words:
        return False
    if first.negated != second.negated:
        denied, affirmed = (first, second) if first.negated else (second, first)
        return _covers(denied.held, affirmed.held)
    if first.negated:
        return False
    return _refuses(first, second) or _refuses(second, first) or _other_value(first, second)


def replaces(later: str, earlier: str) -> bool:
    """Whether `later` turns the earlier choice down by name, chooses anew for the same purpose, or contradicts it."""
    new, old = _decision(later), _decision(earlier)
    said, known = term_set(new.text), term_set(old.text)
    if said.isdisjoint(known) or new.text == old.text:
        return False
    if said - known and any(thing and thing <= known and thing not in old.rejected for thing in new.rejected):
        return True
    (chosen, purpose), (old_choice, old_purpose) = new.choice, old.choice
    if purpose and purpose == old_purpose and chosen.isdisjoint(old_choice):
        return True
    return len(said & known) * 2 >= min(len(said), len(known)) and contradicts(old.text, new.text)


def is_replaced(statement: str, later: Iterable[str]) -> bool:
    return any(replaces(other, statement) for other in later)


def denies(note: str, prose: str, subject: frozenset[str]) -> bool:
    """Whether a clause of the note says what a clause of the prose says, with the opposite sign.

    Looser than `contradicts`, for long sentences that are known to be about the terms of `subject`.
    """
    fewest = 2 if subject else 3
    return any(
        note_negated != prose_negated and len(noted & claimed) >= max(fewest, len(noted) * 2 / 3)
        for noted, note_negated in _clauses(note, subject)
        for claimed, prose_negated in _clauses(prose, subject)
    )


def _decision(statement: str) -> Claim:
    """Without "we decided to" or the reason, which a repeat must not lose but a replacement need not match."""
    return read_claim(_DECIDING.sub(r"\1", read_claim(_ASIDE.sub("", statement)).text))


def _clauses(text: str, subject: frozenset[str]) -> Iterator[tuple[set[str], bool]]:
    hedges = term_set(" ".join(stop_words("hedges")))
    for clause in _CLAUSE.split(text):
        yield set(terms(_DENIAL.sub(" ", clause))) - subject - hedges, bool(_DENIAL.search(clause))


def _rotated(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether a phrase of scope merely moved: "in Go, use tabs" and "use tabs in Go"."""
    if len(first) != len(second) or NOT in first:
        return False
    for fronted, other in ((first, second), (second, first)):
        if fronted[0] in word_set(WORDS, "scopes"):
            return any(fronted[cut:] + fronted[:cut] == other for cut in range(2, min(6, len(fronted))))
    return False


def _covers(general: tuple[str, ...], particular: tuple[str, ...]) -> bool:
    """Whether the particular says the same, at most adding where it holds."""
    rest = particular[len(general) :]
    return particular[: len(general)] == general and (not rest or rest[0] in word_set(WORDS, "scopes"))


def _refuses(one: Claim, other: Claim) -> bool:
    """Whether `one` turns down by name what `other` chooses."""
    if one.refused and other.held == (CHOOSE, *one.refused):
        return True
    _, own, theirs = changed_span(one.held, other.held)
    return bool(own and theirs) and set(theirs) <= set(one.refused)


def _other_value(first: Claim, second: Claim) -> bool:
    before, old, new = changed_span(first.held, second.held)
    if not old or not new or max(len(old), len(new)) > _LONGEST_VALUE or len(old) == len(first.held):
        return False
    copula = first.copula if first.copula == second.copula else None
    if copula and len(before) < copula:
        return False  # two subjects: "server 1 is down", "server 2 is down"
    if any(word in lemma_set(WORDS, "many_valued") or _is_event(word) for word in before):
        return False
    if all(map(has_digit, old + new)):
        return copula == len(before) or CHOOSE in before or bool(before and before[-1] in lemma_set(WORDS, "amounts"))
    if share_a_line(WORDS, "alternatives", "".join(old), "".join(new)):
        return not _is_scope(before, first)
    lead = [word for word in before if word not in word_set(WORDS, "place_links")]
    named = [word.removesuffix("+ed") in lemma_set(WORDS, "single_valued") for word in lead]
    if not named or len(before) + len(old) != len(first.held):
        return False
    return named[-1] or (copula == len(before) and (any(named) or lead[-1] in lemma_set(WORDS, "slots")))


def _is_event(word: str) -> bool:
    return word.endswith("+ed") and word.removesuffix("+ed") not in lemma_set(WORDS, "single_valued")


def _is_scope(before: tuple[str, ...], claim: Claim) -> bool:
    """Whether the differing word says where a choice holds ("use tabs on Linux"), and is not itself the choice."""
    return len(before) > 2 and before[0] == CHOOSE and before[-1] in ("for", "on", "when", "with") and not claim.copula
