"""The text that `forget` looks for, in every shape in which it may have been kept."""

import html
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from beckmann_agent.errors import UsageError
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import IN_PAIRS, UNSPACED, identifiers, key
from beckmann_agent.storage.markup import shorten

_TELLING = 3  # words. A shorter sentence is too common to be taken for a copy
_HEAD = 6  # the words by which a text that was cut short is known
_RUNS_ON = re.compile(f"[{IN_PAIRS}\u1100-\u11ff]")  # with Korean decomposed
_ENDS_A_SYLLABLE = re.compile("[\u1160-\u11ff\u3099\u309a]")
_CODED = re.compile(r"\\u(?:d[89ab][0-9a-f]{2}\\u(?=d[c-f]))?[0-9a-f]{4}|&#[0-9]{1,7};")
_NOT_PLAIN = re.compile(rf"{_CODED.pattern}|[^\x00-\x7f]")
_UNSEEN = "\u200b-\u200f\u2060\ufeff"
_IN_WORD = rf"(?:[{_UNSEEN}]|\*{{1,3}}|~~|==){{0,2}}"
_MARKUP = rf"(?:\\{{0,3}}(?:[*_~`\[{_UNSEEN}]|==|\](?:\([^)\s]*\))?|</?[a-z]{{1,6}}>)){{0,8}}"
_SPACE = rf"{_MARKUP},?{_MARKUP}(?:[\s>]|\\n)+{_MARKUP}"
_LABEL = re.compile(r"^\W*(?:\d+[.)] |[\w -]{1,20}[:：]\W*)")


class Needle:
    """Whole words in any case and script, however they were wrapped, marked up, escaped for JSON, or cut short.

    `entries` are those that go because they hold the text: the history quotes their starts.
    """

    def __init__(self, text: str, entries: Iterable[str] = ()) -> None:
        if len(re.findall(r"\w", text)) < (3 if text.isascii() else 2) and not identifiers(text):
            raise UsageError("That is too little text to forget.", "Give a whole word or phrase.")
        self._text, self.entries = text, list(entries)
        text = re.sub(r"\*\*(?=\S)(.+?)\*\*(?!\d)", r"\1", text)
        starts = [cut for entry in self.entries for size in (80, 160) if (cut := shorten(entry, size)).endswith("…")]
        self._whole = [re.compile(_pattern(part)) for part in dict.fromkeys((text, *starts))]
        words = text.split()
        self._cut = re.compile(_pattern(" ".join(words[:_HEAD])) + r"[^…\n]*…") if len(words) > _HEAD else None
        self._key = _key(text)
        parts = {form for part in sentences(text) for form in (part, _LABEL.sub("", part))}
        self._sentences = set(map(_key, parts))
        self._telling = [re.compile(_pattern(part)) for part in parts - {text} if _length(part) >= _TELLING]

    def with_entries(self, entries: Iterable[str]) -> "Needle":
        return Needle(self._text, entries)

    def __call__(self, text: str) -> bool:
        return next(self._spans(_folded(text)), None) is not None

    def is_excerpt(self, statement: str) -> bool:
        """Whether it says nothing but sentences of the text. That makes a copy only of what we noted by sentence."""
        parts = sentences(statement)
        return any(_length(part) >= _TELLING for part in parts) and all(map(self.has_sentence, parts))

    def has_sentence(self, sentence: str) -> bool:
        words, is_cut = _key(sentence), sentence.endswith("…") and _length(sentence) > _HEAD
        return any(own.startswith(words) if is_cut else own == words for own in self._sentences)

    def touches(self, text: str) -> bool:
        """Whether it holds the text or one of its sentences, which may be by chance."""
        folded = _folded(text)
        found = (self._spans(folded), *(_whole_words(pattern, folded) for pattern in self._telling))
        return any(next(spans, None) for spans in found)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """In no order; they may overlap."""
        found = list(self._spans(_folded(text)))
        shifts = [(0, 0)]  # from this place in the folded text on, the text is ahead by so much
        for odd in _NOT_PLAIN.finditer(text) if found else ():
            if more := len(odd[0]) - len(_folded(odd[0])):
                shifts.append((odd.end() - shifts[-1][1] - more, shifts[-1][1] + more))

        def place(at: int) -> int:
            return at + shifts[bisect_right(shifts, at, key=lambda shift: shift[0]) - 1][1]

        return [(place(start), place(end)) for start, end in found]

    def replaced(self, text: str, gap: str) -> str:
        pieces, done = [], 0
        for start, end in sorted(self.spans(text)):
            pieces += [text[done:start], gap] if start >= done else []
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def _spans(self, folded: str) -> Iterator[tuple[int, int]]:
        for pattern in self._whole:
            yield from _whole_words(pattern, folded)
        if self._cut and "…" in folded:
            yield from (found.span() for found in self._cut.finditer(folded) if self._key.startswith(key(found[0])))


class _Folds(dict[int, str]):
    """For `str.translate`. Signs keep their form, or the ™ after a name would become part of it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_variant = character.isalpha() or character.isdecimal() or "\uff01" <= character <= "\uff5e"
        plain = unicodedata.normalize("NFKD", character) if is_variant else character
        return self.setdefault(code, unicodedata.normalize("NFD", plain.casefold()))


_FOLDS = _Folds(str.maketrans({"\u00ad": "", "’": "'", "→": "->", "İ": "i", "ı": "i", "‐": "-", "‑": "-"}))


def _folded(text: str) -> str:
    """One spelling for each character. Each is folded by itself, so that a place can be traced back."""
    text = _CODED.sub(lambda code: html.unescape(code[0]) if code[0][0] == "&" else json.loads(f'"{code[0]}"'), text)
    return text.lower() if text.isascii() else text.translate(_FOLDS)


def _key(text: str) -> str:
    return key(_folded(text))


def _length(sentence: str) -> int:
    return len(re.findall(rf"[{UNSPACED}]{{1,2}}|\S*\w\S*", sentence))


def _pattern(text: str) -> str:
    """Its closing stop and its commas may be missing: a quotation drops them."""
    words = re.sub(f"[{_UNSEEN}]", "", _folded(text)).strip().rstrip(".!?。").split()
    return _SPACE.join(_word_pattern(word.removesuffix(",") or word) for word in words)


def _word_pattern(word: str) -> str:
    """Between digits, a star is arithmetic."""
    pieces = [_escaped(word[0])]
    for before, character in pairwise(word):
        pair = before + character
        between = "" if pair.isdecimal() else _IN_WORD if pair.isalnum() or not pair.isascii() else _MARKUP
        pieces += [between, _escaped(character)]
    return "".join(pieces)


def _escaped(character: str) -> str:
    return r"\\{0,3}" + re.escape(character) if character.isascii() and not character.isalnum() else character


def _whole_words(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    at = 0
    while found := pattern.search(text, at):
        whole = _is_edge(text, found.start()) and _is_edge(text, found.end())
        if whole:
            yield found.span()
        at = found.end() if whole else found.start() + 1


def _is_edge(text: str, at: int) -> bool:
    """Whether no word runs on across this place."""
    if at in (0, len(text)) or text[at - 2 : at] == "\\n":
        return True
    return not (_ENDS_A_SYLLABLE.match(text, at) or all(map(_is_in_word, text[at - 1 : at + 1])))


def _is_in_word(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character)[0] in "LMN" and not is_selector and not _RUNS_ON.match(character)
