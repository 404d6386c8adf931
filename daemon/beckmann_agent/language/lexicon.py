"""The base forms of words, and the word lists as they are looked up under those."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from beckmann_agent.language.lists import lines, word_set
from beckmann_agent.language.words import bare_stem

Phrases = Mapping[tuple[str, ...], str]
LONGEST_PHRASE = 6

# A stemmer would make one word of universe and university, or of capital and capitalism.
_DERIVED = re.compile(r"..(?:ism|ist|ity|al|ion|ive|ic|ness|ment|er|or|ful|[ae]nce|[ae]nt|[ai]ble|ly|ous|ate|ize)$")
_BRITISH = [
    (r"(?<=...)our(?=(?:s|al|ed|ing|able|ite|hood)?$)", "or"),
    (r"(?<=....)([iy])s(?=(?:e[sdr]?|ers|ing|ations?|ational)$)", r"\1z"),
    (r"tre(?=s?$)", "ter"),
    (r"(?<=..[^e]e)ll(?=(?:ed|ing|ers?)$)", "l"),
    (r"(?<=dg)e(?=ments?$)", ""),
    (r"^(def|off|lic|pret)ence", r"\1ense"),
    (r"^scep", "skep"),
    (r"^artefact", "artifact"),
]


@lru_cache(maxsize=10_000)
def lemma(word: str) -> str:
    """One form for the inflections of an English word, and none for its derivations."""
    if len(word) <= 3 or not (word.isascii() and word.isalpha()):
        return word
    for pattern, replacement in _BRITISH:
        word = re.sub(pattern, replacement, word)
    singular = re.sub(r"(?<![sui])s$", "", re.sub(r"ies$", "y", word))
    for base in (singular, re.sub(r"(?:ed|ing)$", "", word), re.sub(r"(?<=at|iz|nc)(?:ed|ing)$", "e", word)):
        if _DERIVED.search(base):
            return base
    return bare_stem(word)


@cache
def lemma_set(file: str, name: str) -> frozenset[str]:
    return frozenset(map(lemma, word_set(file, name)))


@cache
def synonyms(file: str, name: str) -> Phrases:
    """Each phrase of a line, as lemmas, with the line's first word."""
    return {tuple(map(lemma, phrase.split())): lemma(line[0]) for line in lines(file, name) for phrase in line}


@cache
def _families(file: str, name: str) -> list[set[str]]:
    return [{"".join(map(lemma, member.split())) for member in line} for line in lines(file, name)]


def share_a_line(file: str, name: str, a: str, b: str) -> bool:
    return any(a in family and b in family for family in _families(file, name))


def phrases_in(tokens: Sequence[str], known: Phrases) -> Iterator[tuple[str, str]]:
    """Each word or longest known phrase, as (its text, its concept)."""
    lemmas, start = tuple(map(lemma, tokens)), 0
    while start < len(tokens):
        longest = min(LONGEST_PHRASE, len(tokens) - start)
        size = next((size for size in range(longest, 1, -1) if lemmas[start : start + size] in known), 1)
        yield " ".join(tokens[start : start + size]), known.get(lemmas[start : start + size], lemmas[start])
        start += size
