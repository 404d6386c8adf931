"""Text to the terms that word matching compares, in any script."""

import re
import threading
import unicodedata
from collections.abc import Set
from functools import lru_cache
from typing import Any

from beckmann_agent.language.vocabulary import CHINESE_STOP_WORDS, IRREGULAR, STOP_WORDS

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or particles joined on.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# `\w` leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+(?:(?:[-./@']|_+|::?){_LETTER}+)*(?:(?:\+\+|#)(?!\w))?)")
# Accents that have no joined form, and the vowel signs of Hebrew, Arabic, Indic scripts and Thai.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e"
_KEY_WORD = re.compile(rf"(?:[^\W_]|[{_MARKS}])+[+#]*")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
_CHINESE_STOP = re.compile("|".join(CHINESE_STOP_WORDS))
_JOINT = re.compile(r"[-./@'_:]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"(?:n't|'(?:s|m|d|re|ve|ll))$", re.IGNORECASE)
# Accents, Hebrew and Arabic vowel points, and characters that do not show.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u00ad\u200b-\u200f\u2060\ufeff]")
_PLAIN = str.maketrans({"’": "'", "‐": "-", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"})
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi", "TAMIL": "tamil"}
_CODE_LIKE = re.compile(r"[_@+#]|::|\w\w[./]\w|\d[-.]\d|[a-z]{2}[A-Z]|[A-Za-z]-?\d|\d{5}")
_LONGEST_WORD = 80
_stemming = threading.Lock()  # a stemmer keeps state between calls


def key(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation or Unicode form. Bare signs stay as they are."""
    return " ".join(_KEY_WORD.findall(unicodedata.normalize("NFC", text.casefold()))) or text.strip()


def overlap(first: Set[str], second: Set[str]) -> float:
    """The share of all their words that both have: 1 for equal sets, also empty ones."""
    return len(first & second) / len(first | second) if first or second else 1.0


@lru_cache(maxsize=2048)
def term_set(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def terms(text: str) -> list[str]:
    """Folded and stemmed words without stop words; identifiers whole and in parts; Chinese and the like in pairs."""
    found = _words(_CHINESE_STOP.sub(" ", text))
    language, votes = _language(found)
    stop = STOP_WORDS[language if votes > 1 else "en"]  # one alone proves nothing: "MIT licence", "vitamin C"
    return [stem(word) for word in found if word not in stop]


def all_terms(text: str) -> list[str]:
    """What an index stores: `terms`, and also stop words and single characters, which a query may consist of."""
    return [stem(word) for word in _words(text, singles=True)]


def characters(text: str) -> list[str]:
    """The Chinese characters of `terms`, one by one."""
    return _HAN.findall(_CHINESE_STOP.sub(" ", unaccented(text)))


def identifiers(text: str) -> list[str]:
    """The terms that are meant letter for letter: `max_retries`, `getUser`, `BKM-20261225-001`, `v1.2`, `C++`."""
    tokens = (token for _, token in _TOKEN.findall(unaccented(text)) if _CODE_LIKE.search(token))
    return [stem(_token_words(token)[-1]) for token in tokens]


def is_english(text: str) -> bool:
    """False on any sign of another language. A few bare keywords in unaccented Latin letters pass."""
    language, votes = _language(_words(text))
    foreign = sum(letter.isalpha() and not letter.isascii() for letter in text)
    return language == "en" and (not foreign or (votes > 0 and foreign * 12 < len(text)))


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    """The stem of a folded word. Latin letters get English rules, which also take off most Romance plurals."""
    if not word.isalpha() and word.isascii():
        return word
    script = unicodedata.name(word[0], "").partition(" ")[0]
    with _stemming:
        return str(_stemmer(_STEMMERS.get(script, "english")).stemWord(IRREGULAR.get(word, word))) or word


@lru_cache
def _stemmer(language: str) -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer(language)


def _language(words: list[str]) -> tuple[str, int]:
    """The language with most stop words among these, English on a tie, and how many it has."""
    distinct = set(words)
    counts = {language: len(distinct & stop) for language, stop in STOP_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best, counts[best]


def _words(text: str, *, singles: bool = False) -> list[str]:
    found: list[str] = []
    for run, token in _TOKEN.findall(unaccented(text)):
        if token:
            found += _token_words(token)
            continue
        found += [run[start : start + 2] for start in range(len(run) - 1)]
        if singles or len(run) == 1:
            found += run
    return found


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text))).translate(_PLAIN)


def _token_words(token: str) -> list[str]:
    """The parts, then the whole without its joints, so that `user_id`, `userId` and `user-id` all meet."""
    if token.isalpha() and token.islower():
        return [token.casefold()[:_LONGEST_WORD]]
    if "'" in token:
        token = {"can't": "can", "won't": "will"}.get(token.lower()) or _CLITIC.sub("", token) or token
    parts = [part.casefold()[:_LONGEST_WORD] for piece in _JOINT.split(token) for part in _HUMP.split(piece) if part]
    if len(parts) == 1:
        return parts
    # Digits keep a joint, or version 1.12 would be 11.2.
    whole = re.sub(r"(?<!\d)\.|\.(?!\d)", "", ".".join(parts))
    return [*parts, whole[:_LONGEST_WORD]]
