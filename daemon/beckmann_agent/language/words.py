"""Text to words, in any script: `tokens` as written, `terms` for matching, `key` for telling the same text."""

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

from beckmann_agent.language.lists import by_language, lines, stop_words

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces between words. Korean has, but joins its particles on.
UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\U00020000-\U000323af"
IN_PAIRS = f"{UNSPACED}\uac00-\ud7a3"
# What `\w` leaves out: accents with no joined form, and the vowel signs of Hebrew, Arabic and Indic scripts.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0971-\u0dff"
WORD = rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+"
STOP_WORDS = {name: frozenset(words) for name, words in by_language("stop_words", "base").items() if name != "zh"}

# These are compiled at first use: ranges this wide would slow the start of every command.
_LETTER = rf"(?:[^\W_{IN_PAIRS}]|[{MARKS}])"
_TOKEN = rf"([{IN_PAIRS}]+)|({_LETTER}+(?:(?:[-./@']|_+|::?){_LETTER}+)*(?:(?:\+\+|#)(?!\w))?)"
_KEY_WORD = rf"(?:[^\W_]|[{MARKS}{UNSPACED}])+[+#]*"
_IRREGULAR = {
    form: base for line in lines("words", "irregular") for base, *forms in map(str.split, line) for form in forms
}
_HAN = "[\u3400-\u9fff\U00020000-\U000323af]"
_JOINT = re.compile(r"[-./@'_:]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CLITIC = re.compile(r"(?:n't|'(?:s|m|d|re|ve|ll))$", re.IGNORECASE)
# Accents, Hebrew and Arabic vowel points, and characters that do not show.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f\u00ad\u200b-\u200f\u2060\ufeff]")
_PLAIN = str.maketrans({"’": "'", "‐": "-", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i"})
_STEMMERS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi", "TAMIL": "tamil"}
_CODE_LIKE = re.compile(r"[_@+#]|::|\w\w[./]\w|\d[-.]\d|[a-z]{2}[A-Z]|[A-Za-z]-?\d|\d{5}")
_LONGEST_WORD = 80


def tokens(text: str) -> list[str]:
    """The words as written, without punctuation. Scripts without spaces give one character at a time."""
    return re.findall(WORD, text)


def key(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation or Unicode form. Bare signs stay as they are."""
    word = "[a-z0-9]+[+#]*" if text.isascii() else _KEY_WORD  # the same, in a third of the time
    return " ".join(re.findall(word, unicodedata.normalize("NFC", text.casefold()))) or text.strip()


def overlap(first: Set[str], second: Set[str]) -> float:
    """The share of all their words that both have: 1 for equal sets, also empty ones."""
    return len(first & second) / len(first | second) if first or second else 1.0


def changed_span(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The shared start, and what each has between that and the shared end."""
    shortest = min(len(a), len(b))
    start = next((place for place in range(shortest) if a[place] != b[place]), shortest)
    end = next((place for place in range(shortest - start) if a[-1 - place] != b[-1 - place]), shortest - start)
    return a[:start], a[start : len(a) - end], b[start : len(b) - end]


@lru_cache(maxsize=2048)
def term_set(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def terms(text: str) -> list[str]:
    """Folded and stemmed words without stop words; identifiers whole and in parts; Chinese and the like in pairs."""
    found = _words(without_chinese(text, "chinese_terms"))
    language, votes = _language(found)
    stop = STOP_WORDS[language if votes > 1 else "en"]  # one alone proves nothing: "MIT licence", "vitamin C"
    return [stem(word) for word in found if word not in stop]


def all_terms(text: str) -> list[str]:
    """What an index stores: `terms`, and also stop words and single characters, which a query may consist of."""
    return [stem(word) for word in _words(text, singles=True)]


def characters(text: str) -> list[str]:
    """The Chinese characters of `terms`, one by one."""
    return re.findall(_HAN, without_chinese(unaccented(text), "chinese_terms"))


def identifiers(text: str) -> list[str]:
    """The terms that are meant letter for letter: `max_retries`, `getUser`, `BKM-20261225-001`, `v1.2`, `C++`."""
    tokens = (token for _, token in re.findall(_TOKEN, unaccented(text)) if _CODE_LIKE.search(token))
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
    return bare_stem(_IRREGULAR.get(word, word), _STEMMERS.get(script, "english")) or word


def bare_stem(word: str, language: str = "english") -> str:
    """By suffix rules alone."""
    from Stemmer import Stemmer

    return str(Stemmer(language, 0).stemWord(word))  # a stemmer holds state, so threads can't share one


def without_chinese(text: str, use: str, gap: str = " ") -> str:
    """With a gap for each Chinese stop word of that use."""
    return text if text.isascii() else re.sub("|".join(sorted(stop_words(use), key=len, reverse=True)), gap, text)


def _language(words: list[str]) -> tuple[str, int]:
    """The language with most stop words among these, English on a tie, and how many it has."""
    distinct = set(words)
    counts = {language: len(distinct & stop) for language, stop in STOP_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best, counts[best]


def _words(text: str, *, singles: bool = False) -> list[str]:
    found: list[str] = []
    for run, token in re.findall(_TOKEN, unaccented(text)):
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
