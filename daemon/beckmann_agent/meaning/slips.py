"""What people type around and into a question without changing it: small talk, shorthand and typing slips."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

from rapidfuzz.distance import OSA

from beckmann_agent.language.frequency import frequency
from beckmann_agent.language.lists import stop_words, word_set
from beckmann_agent.language.surface import PAUSE, tokens

_WORDS = "questions"
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w+#]*(?:['’]s\b)?")
_LONGEST_LEAD_IN = 16
_EVERYDAY, _FAR_RARER = 200_000, 500  # the dictionary's count for a word, and how many times rarer a slip for it is
_LONGEST_SUBJECT = 3
_CLAUSE_STARTS = frozenset({"to", "that", "who", "which", "if", "when", "because", "and", "or", "but"})
_ATLANTIC = [
    (r"ou(?=[rl])", "o"),
    (r"[ao]e(?=..)", "e"),
    ("ll", "l"),
    (r"(?<=[iy])s(?=[aei])", "z"),
    (r"e(?=able|ment|ing)", ""),
]
_SOUND_ALIKE = {"its": "it is", "your": "you are", "their": "they are"}
_SHORT_FORMS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\bw/o\b", "without"),
        (r"\bw/(?=\s)", "with"),
        (r"\bb/c\b", "because"),
        (r"\bvs\b\.?", "versus"),
        (r"\b(how|why|where)['’]d\b", r"\1 did"),
        (r"^y(?= (?:is|are|do|does|did|can)\b)", "why"),
        (r"\btwenty[- ]first\b", "21st"),
        (r"\btwenty[- ]second(?= century)", "22nd"),
        (r"\b(\d+)k\b", r"\1 thousand"),
        (r"\b(\d+) ?bn\b", r"\1 billion"),
        (r"(?<=\s)-{1,2}(?=\s+[^\d\s])", "—"),
        (r"\btwentieth\b", "20th"),
    ]
]
_LONG_WORD = 7  # letters; from here on two slips are forgiven


def names(text: str) -> set[str]:
    """Words with a capital inside a sentence, unless The Whole Text Is Written So."""
    found = _NAME.findall(text)
    return {re.sub("['’]", "", name.lower()) for name in found} if 2 * len(found) < len(text.split()) else set()


@lru_cache(maxsize=2048)
def bare(question: str) -> tuple[str, ...]:
    """The question's tokens, with shorthand written out and without clauses of small talk at either end."""
    shorthand = dict(entry.split("=") for entry in word_set(_WORDS, "shorthand"))
    spelled = (shorthand.get(token, token) for token in tokens(_written_out(question)))
    found = [word for token in spelled for word in token.split("_") if word]
    clauses = [list(clause) for is_pause, clause in groupby(found, PAUSE.__eq__) if not is_pause]
    clauses = [clause for place, clause in enumerate(clauses) if not _is_aside(clause, clauses[:place])] or clauses
    kept = [place for place, clause in enumerate(clauses) if not _is_small_talk(clause)]
    if not kept:
        return tuple(found)
    clauses[kept[0]] = _without_lead_in(clauses[kept[0]])
    text = " , ".join(" ".join(clause) for clause in clauses[kept[0] : kept[-1] + 1])
    if clauses[kept[0]][0] in word_set(_WORDS, "auxiliaries") | {"if", "whether"}:
        text = re.sub(r"(?: ,)? (?:or not|yes or no)$", "", text)
    return tuple(found if text.split() == found else tokens(text.removeprefix("but ")))


def _written_out(question: str) -> str:
    if not question.isupper():
        question = re.sub(r"\bU\.?S\b(?!\.?A)\.?", "USA", question)  # in lower case it would be "us"
        question = re.sub(r"\bIT\b(?= [a-z])", "Infotech", question)
    for pattern, replacement in _SHORT_FORMS:
        question = pattern.sub(replacement, question)
    return question


def _is_aside(clause: list[str], before: list[list[str]]) -> bool:
    """An interjection, or the initials of the words just before: "artificial general intelligence (AGI)"."""
    initials = "".join(word[0] for word in before[-1]) if before else ""
    abbreviates = len(clause) == 1 and len(clause[0]) > 1 and initials.endswith(clause[0])
    return abbreviates or "_".join(clause) in word_set(_WORDS, "asides")


def same_but_for_grammar(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    """Whether they differ only in "the", an apostrophe, a word typed twice, or where a contraction puts its "not"."""
    a, b = _without_idle(a), _without_idle(b)
    return a == b or b in _uncontracted(a) or a in _uncontracted(b)


def _without_idle(words: tuple[str, ...]) -> tuple[str, ...]:
    spelt = [part for word in words for part in _SOUND_ALIKE.get(word, word).split()]
    single = (word for before, word in pairwise(("", *spelt)) if word != before or word not in stop_words("grammar"))
    return tuple(word for word in single if word not in ("the", PAUSE))


def _uncontracted(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """For "why do not we sleep", the places to which the "not" can move: "why do we not sleep"."""
    at = words.index("not") if "not" in words else 0
    if at in (1, 2) and words[at - 1] in word_set(_WORDS, "auxiliaries"):
        for place in range(at + 2, min(len(words), at + 2 + _LONGEST_SUBJECT)):
            if {words[place - 1], words[place]} & _CLAUSE_STARTS:
                return
            yield (*words[:at], *words[at + 1 : place], "not", *words[place:])


def _without_lead_in(clause: list[str]) -> list[str]:
    """Drop small talk that runs into the question: "I would love your thoughts on why…"."""
    if clause[0] in word_set(_WORDS, "openers") and clause[1:2] != ["you"]:
        return clause
    starts = (place for place, word in enumerate(clause[:_LONGEST_LEAD_IN]) if word in word_set(_WORDS, "openers"))
    return clause[next((place for place in starts if _is_small_talk(clause[:place])), 0) :]


def respelled(own: tuple[str, ...], other: tuple[str, ...], kept: set[str]) -> tuple[str, ...]:
    """`own`, with each word that is in no dictionary replaced by the word of `other` that it nearly spells."""
    theirs = [word for word in other if word not in own]

    def mended(word: str) -> str:
        is_slip = _is_slip_in_name if word in kept else _is_slip
        return next((meant for meant in theirs if is_slip(word, meant)), word)

    return tuple(word if word in other else mended(word) for word in own)


def _is_slip_in_name(word: str, meant: str) -> bool:
    """One letter tells Iran from Iraq, so only two letters that changed places, or a doubled one, are forgiven."""
    undoubled = [[letter for letter, _ in groupby(spelling)] for spelling in (word, meant)]
    fumbled = sorted(word) == sorted(meant) or undoubled[0] == undoubled[1]
    return fumbled and word.isalpha() and len(meant) >= 5 and OSA.distance(word, meant) == 1 and not frequency(word)


def _is_small_talk(clause: list[str]) -> bool:
    signs, rest = word_set(_WORDS, "small_talk"), word_set(_WORDS, "small_talk_grammar")
    if not signs.intersection(clause) or not all(word in signs or word in rest for word in clause):
        return False
    about_the_talk = "you" in clause or "your" in clause or {"i", "question"} <= set(clause)
    return about_the_talk or clause[0] not in word_set(_WORDS, "openers")


def _is_slip(word: str, meant: str) -> bool:
    if len(meant) < 2 or not (word + meant).isascii() or not (word + meant).isalpha():
        return False
    if f"{word}={meant}" in word_set(_WORDS, "mix_ups") or _spelt_two_ways(word, meant):
        return True
    allowed = 2 if len(meant) >= _LONG_WORD else 1
    distance = OSA.distance(word, meant, score_cutoff=allowed)
    if distance > allowed or meant + "s" == word:
        return False
    if word[0] != meant[0] and sorted(word) != sorted(meant):  # a prefix can turn a word round: "acausal"
        return (
            distance == 1 and _LONG_WORD - 1 <= len(word) <= len(meant) and not frequency(word) and frequency(meant) > 0
        )
    fumbled = distance == 1 and (sorted(word) == sorted(meant) or len(word) < len(meant))
    if fumbled and len(word) > 2 and frequency(meant) >= max(_EVERYDAY, _FAR_RARER * frequency(word)):
        return True  # "wold" is in the dictionary, but nobody means it
    is_acronym = len(word) <= 3 and sorted(word) != sorted(meant) and meant not in stop_words("grammar")
    return not is_acronym and not frequency(word) and (frequency(meant) > 0 or len(meant) >= _LONG_WORD + 5)


def _spelt_two_ways(a: str, b: str) -> bool:
    """British and American spellings of a long word. Short ones may be two words: "mourning", "morning"."""
    if min(len(a), len(b)) <= _LONG_WORD:
        return False
    for pattern, replacement in _ATLANTIC:
        a, b = re.sub(pattern, replacement, a), re.sub(pattern, replacement, b)
    return a == b
