"""An English question taken apart: what it asks, in which mood, and about what."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from beckmann_agent.search.meaning.lexicon import lemma_set, phrases_in, synonyms, word_set
from beckmann_agent.search.meaning.numbers import has_digit, is_count
from beckmann_agent.search.meaning.surface import PAUSE, tokens

WORDS = "questions"
Role = Literal["function", "light", "marker", "number", "content"]

_ASKS = {"why": "why", "how": "how", "howmuch": "howmuch", "what": "what", "which": "what"}
_ASKS_FIRST = {"when": "when", "where": "where", "who": "who"}  # elsewhere they start a clause
_AUXILIARIES = frozenset("is are am was were do does did has have can could may might will would should must".split())
_MOODS = {
    "should": ("should",),
    "must": ("must",),
    "can": ("can", "could", "might", "may", "possibl", "possible", "able"),
    "will": ("will", "would", "shall"),
    "past": ("did", "was", "were"),
}
_YEARS = {"decade": 10, "decades": 10, "century": 100, "centuries": 100, "millennium": 1000}
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w+#]*")


@dataclass(frozen=True)
class Word:
    text: str
    concept: str
    role: Role
    name: bool = False


@dataclass(frozen=True)
class Reading:
    words: tuple[Word, ...]
    english: bool
    asks: frozenset[str]
    mood: str

    def concepts(self, *roles: Role) -> list[str]:
        return [word.concept for word in self.words if word.role in roles]


@lru_cache(maxsize=2048)
def read(question: str) -> Reading:
    found = _in_years(tokens(question))
    names = {name.lower() for name in _NAME.findall(question)}
    words = tuple(
        Word(text, concept, _role(text, concept), text in names)
        for text, concept in phrases_in(found, synonyms(WORDS, "synonyms"))
    )
    return Reading(words, _is_english(found), _asks(words), _mood(words))


def _is_english(found: list[str]) -> bool:
    plain = sum(token.isascii() for token in found) >= 0.85 * len(found)
    return plain and bool(word_set(WORDS, "english") & set(found)) and not word_set(WORDS, "foreign") & set(found)


def _in_years(found: list[str]) -> list[str]:
    """Spell "two decades" and "the next century" in years."""
    done: list[str] = []
    for token in found:
        if token in _YEARS and done and is_count(done[-1]):
            done[-1:] = [str(int(done[-1]) * _YEARS[token]), "years"]
        elif token in _YEARS and not token.endswith("s") and done[-2:] == ["half", "a"]:
            done[-2:] = [str(_YEARS[token] // 2), "years"]
        elif token in _YEARS and not token.endswith("s") and done[-1:] in (["a"], ["next"], ["coming"]):
            done += [str(_YEARS[token]), "years"]
        elif token.isdecimal() and done[-2:] == ["the", "year"]:
            done[-2:] = [token]
        else:
            done.append(token)
    return done


def _role(text: str, concept: str) -> Role:
    if concept in lemma_set(WORDS, "markers"):
        return "marker"
    if text in word_set(WORDS, "function") or concept in word_set(WORDS, "function") or concept in _ASKS:
        return "function"
    if concept in ("should", "must"):
        return "function"
    if has_digit(concept) or not concept[0].isalpha():
        return "number"
    return "light" if concept in lemma_set(WORDS, "light") else "content"


def _asks(words: tuple[Word, ...]) -> frozenset[str]:
    """The question word of each clause that has one; none for a question of yes or no."""
    asks = set()
    for place, word in enumerate(words):
        before = words[place - 1].concept if place else PAUSE
        opens = before in (PAUSE, "and", "but", "so", "then") or (place == 1 and words[0].text not in _AUXILIARIES)
        inverted = place + 1 < len(words) and words[place + 1].text in _AUXILIARIES
        if word.concept in _ASKS and (opens or word.concept == "why"):
            asks.add(_ASKS[word.concept])
        elif word.concept in _ASKS_FIRST and opens and (inverted or word.text != "when"):
            asks.add(_ASKS_FIRST[word.concept])
    return frozenset(asks)


def _mood(words: tuple[Word, ...]) -> str:
    present = {word.concept for word in words}
    return next((mood for mood, signs in _MOODS.items() if present.intersection(signs)), "present")
