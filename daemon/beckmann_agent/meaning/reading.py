"""An English question taken apart: what it asks, in which mood, and about what."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from beckmann_agent.language.lexicon import lemma, lemma_set, phrases_in, synonyms
from beckmann_agent.language.lists import stop_words, word_set
from beckmann_agent.language.surface import PAUSE, has_digit, is_count
from beckmann_agent.meaning.slips import bare, names

WORDS = "questions"
PEOPLE = lemma("people")
Role = Literal["function", "light", "marker", "number", "content"]

_ASKS = {"why": "why", "how": "how", "howmuch": "howmuch", "what": "what", "which": "what"}
_ASKS_FIRST = ("when", "where", "who")  # elsewhere they start a clause
_MOODS = {
    "should": ("should",),
    "must": ("must",),
    "can": ("can", "could", "might", "may"),
    "will": ("will", "would", "shall"),
    "past": ("did", "was", "were", "had"),
}
# "What is the origin of life?" asks how, and "How can it be, if…?" asks why.
_ALSO_ASKS = {
    kinds: frozenset(map(lemma, signs.split()))
    for kinds, signs in {
        ("what", "how"): "affect begin change look like happen become solve prevent escape mean would take let risk",
        ("what", "why"): "purpose reason give cause explain make",
        ("where", "what"): "head lead future end",
        ("how", "why"): "yet though although despite when if",
    }.items()
}
_YEARS = {"decade": 10, "decades": 10, "century": 100, "centuries": 100, "millennium": 1000}
_SPELLED_OUT = {"ai": "artificial intelligence", "agi": "artificial general intelligence"}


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
    asks: tuple[frozenset[str], ...]  # for each question word, what it may be asking; empty for yes or no
    mood: str

    @property
    def sentence(self) -> str:
        """For the embedder: without the politeness and typing slips, which move a short text's vector far."""
        return " ".join(_SPELLED_OUT.get(word.text, word.text) for word in self.words).replace(" ,", ",") + "?"

    def concepts(self, *roles: Role) -> list[str]:
        return [word.concept for word in self.words if word.role in roles]


def read(question: str) -> Reading:
    return read_tokens(bare(question), frozenset(names(question)))


@lru_cache(maxsize=2048)
def read_tokens(written: tuple[str, ...], named: frozenset[str]) -> Reading:
    found = _in_years(written)
    words = tuple(
        Word(text, concept, _role(text, concept), text in named and text not in _SPELLED_OUT)
        for text, concept in phrases_in(found, synonyms(WORDS, "synonyms"))
    )
    words = tuple(
        replace(word, role="content") if word.text == "human" and after.role == "content" else word  # "human life"
        for word, after in zip(words, (*words[1:], *words[-1:]), strict=True)
    )
    english = bool(word_set(WORDS, "english") & set(found)) and not is_foreign(found)
    return Reading(words, english, _asks(words), _mood(words))


def is_foreign(found: Sequence[str]) -> bool:
    """Whether the tokens show signs of another language than English."""
    plain = sum(token.isascii() for token in found) >= 0.85 * len(found)
    return not plain or bool(word_set(WORDS, "foreign") & set(found))


def _in_years(found: Sequence[str]) -> list[str]:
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
    if text in stop_words("grammar") or concept in stop_words("grammar") or concept in _ASKS:
        return "function"
    if concept in ("should", "must") or text in word_set(WORDS, "empty") or concept == "really":
        return "function"
    if has_digit(concept) or not concept[0].isalpha():
        return "number"
    return "light" if concept in lemma_set(WORDS, "light") else "content"


def _asks(words: tuple[Word, ...]) -> tuple[frozenset[str], ...]:
    present = {word.concept for word in words}
    return tuple(
        frozenset({ask, *(other for (own, other), signs in _ALSO_ASKS.items() if own == ask and present & signs)})
        for ask in _question_words(words)
    )


def _question_words(words: tuple[Word, ...]) -> list[str]:
    asks, auxiliaries = [], word_set(WORDS, "auxiliaries")
    for place, word in enumerate(words):
        before = words[place - 1].concept if place else PAUSE
        opens = before in (PAUSE, "and", "but", "so", "then") or (place == 1 and words[0].text not in auxiliaries)
        inverted = place + 1 < len(words) and words[place + 1].text in auxiliaries
        if word.concept in _ASKS and (opens or word.concept == "why"):
            asks.append(_ASKS[word.concept])
        elif word.concept in _ASKS_FIRST and opens and (inverted or word.text != "when"):
            asks.append(word.concept)
    return list(dict.fromkeys(asks))


def _mood(words: tuple[Word, ...]) -> str:
    present, written = {word.concept for word in words}, {word.text for word in words}
    perfect = any(word.text in ("has", "have") for word in words[:2]) and "not" not in present
    # "Tell me how life began" has no "did".
    reported = not written & word_set(WORDS, "auxiliaries") and written & word_set(WORDS, "past_forms")
    plain = "past" if perfect or reported else "present"
    return next((mood for mood, signs in _MOODS.items() if present.intersection(signs)), plain)
