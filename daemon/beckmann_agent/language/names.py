"""The words of a text that name someone or something, as far as their spelling tells."""

import re
from collections.abc import Iterator

from beckmann_agent.language.dates import MONTHS, WEEKDAYS
from beckmann_agent.language.frequency import frequency
from beckmann_agent.language.lists import by_language
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.tongues import ENGLISH
from beckmann_agent.language.words import STOP_WORDS, UNSPACED, unaccented

_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
_OPENS = re.compile(r"(?:^|[:;\"“„«(|])[\W\d]*$")
_GERMAN_NOUN = re.compile(
    r"\b(?:d(?:e[rnms]|ie|as)|[mdsk]?ein\w*|ihr\w*|[aiv]o?m|zu[mr]|beim|viele?) (?:[a-zäöü]+ )?$", re.I
)
_SUBJECT = re.compile(r"['’]s\b|:|\W*$| (?:is|was|has|had|does|did|will|and|[A-Z]\w+)\b")
_RARE, EVERYDAY = 10, 20_000  # counts in the word list, which holds "john" 7,000 times


def names(text: str, tongue: str = ENGLISH) -> list[str]:
    """Each word once, as written. Days and months are no names, nor is a German noun after its article."""
    return list(dict.fromkeys(name for sentence in sentences(text) for name in _names_in(sentence, tongue)))


def _names_in(sentence: str, tongue: str) -> Iterator[str]:
    for found in _WORD.finditer(sentence):
        word, before = found[0], sentence[: found.start()]
        folded = unaccented(word).lower()
        if word.lower() == word or len(word) < 2 or _is_grammar(folded, tongue):
            continue
        if _OPENS.search(before) and word.istitle():
            if _opens_as_a_name(folded, sentence[found.end() :], tongue):
                yield word
        elif tongue != "German" or not _GERMAN_NOUN.search(before):
            yield word


def _is_grammar(word: str, tongue: str) -> bool:
    codes = (code for code, called in by_language("tongues", "names").items() if called[0] in (tongue, ENGLISH))
    return word in MONTHS or word in WEEKDAYS or any(word in STOP_WORDS.get(code, ()) for code in codes)


def _opens_as_a_name(word: str, rest: str, tongue: str) -> bool:
    """At the start of a sentence every word has a capital."""
    if tongue != ENGLISH:
        return bool(re.match(r"\W*$| (?:ist|es|est|é)\b", rest))
    count = frequency(word)
    return count < _RARE or (count < EVERYDAY and bool(_SUBJECT.match(rest)))
