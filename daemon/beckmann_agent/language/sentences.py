"""Where sentences end, in prose that a person or a model wrote."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from beckmann_agent.language.dates import MONTHS
from beckmann_agent.language.lists import word_set
from beckmann_agent.language.words import STOP_WORDS, unaccented

_CLOSERS = r"""["'”’»)\]*_」）]*+"""
# A code span is matched only to be stepped over. A lone dot after a space is a path: `git add .`
_STOP = re.compile(
    rf"`[^`\n]*`|(?P<wide>[。！？]+[”’」）]*)"
    rf"|(?<![.!?])(?P<stop>(?:(?<=\S)\.|[!?؟।])[.!?]*+{_CLOSERS})(?=[^\S\n]*\n|\s+(?P<next>\S{{1,12}}\s?))"
)
_MARK = re.compile("[`。！？.!?؟।]")  # searching for these first is ten times as fast
_LAST_WORD = re.compile(r"(?<![\w'’])(?:[^\W\d_]\.)*[^\W\d_]+\Z")
_LIST_NUMBER = re.compile(r"(?:\A|\n|: )\s*\d{1,2}\Z")
_NUMBER = re.compile(r"(?:\A|\s)(?P<article>(?:am|um|im|vom|zum|de[mnr]) )?\d{1,2}\Z", re.IGNORECASE)
_FINISHED = re.compile(rf"[.!?؟।。！？…]{_CLOSERS}\Z")
_ASKS = re.compile(rf"[?？؟][?!！]?{_CLOSERS}\s*\Z")
_WRAPPED = re.compile(r"(?<=[a-z,])\n[ \t]*(?=[a-z])")
_LOOK_BACK = 24


def ends(text: str) -> Iterator[int]:
    """The offset after each sentence that is known to be over. The last may go on: a reply can stop at "It is 3."."""
    start = passed = 0
    for mark in _MARK.finditer(text):
        if mark.start() < passed or not (found := _STOP.match(text, mark.start())):
            continue
        passed = found.end()
        before = text[max(start, found.start() - _LOOK_BACK) : found.start()]
        if found["wide"] or (found["stop"] and not (found["next"] and _goes_on(before, found["stop"], found["next"]))):
            yield (start := found.end())


def sentences(text: str) -> list[str]:
    """As written, without the space around them. A line break ends one too, so unwrap prose first."""
    return [part for line in text.splitlines() for part in _sentences_of(line)]


@lru_cache(maxsize=32)  # one message is split by several readers in a row
def _sentences_of(line: str) -> list[str]:
    parts = (line[start:end].strip() for start, end in pairwise([0, *ends(line), len(line)]))
    return [*filter(None, parts)]


def unwrapped(text: str) -> str:
    """Without the line breaks that fall inside a sentence."""
    return _WRAPPED.sub(" ", text) if "\n" in text else text


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(sentence))


def is_question(sentence: str) -> bool:
    return bool(_ASKS.search(sentence))


def _goes_on(before: str, stop: str, after: str) -> bool:
    if stop != ".":
        return after[0].islower() and stop not in ("?", "!")  # "Why?" he asked; well... maybe
    is_number = before[-1:].isdigit()
    if is_number and _LIST_NUMBER.search(before):
        return True
    if is_number and (number := _NUMBER.search(before)):  # an ordinal in German: am 3. Tag, 3. Mai, 1. FC
        is_month = unaccented(after).lower().rstrip(".,;:!? \n") in MONTHS
        return not _opens_sentence(after) and bool(number["article"] or is_month or re.match("[A-Z]{2}", after))
    word = last[0].lower() if (last := _LAST_WORD.search(before, before.rfind(" ") + 1)) else ""
    if word in word_set("words", "leading_abbreviations"):
        return True
    if word in word_set("words", "trailing_abbreviations"):
        return not after[0].isupper()
    is_initial = len(word.rpartition(".")[2]) == 1 and (word.isascii() or before[-1].isupper())
    return is_initial and not _opens_sentence(after)


def _opens_sentence(after: str) -> bool:
    """A capital on a word of grammar: "plan B. It failed", but "J. Doe"."""
    word = re.match(r"[A-Z][a-z]*(?=[\s,'’])", after)
    return word is not None and word[0].lower() in STOP_WORDS["en"]
