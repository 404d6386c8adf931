"""The text that `forget` looks for, in every shape in which it may have been kept."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator

from beckmann_agent.errors import UsageError
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import IN_PAIRS, UNSPACED, key
from beckmann_agent.storage.markup import shorten

_LONG_SENTENCE = 4  # words. A shorter one is too common to hunt for inside other sentences
_SHORT_SENTENCE = 3
_HEAD = 6  # the words by which a text that was cut short is known
_RUNS_ON = re.compile(f"[{IN_PAIRS}\u1100-\u11ff]")  # with Korean as macOS decomposes it
_ALIKE = {"'": "['’]", "’": "['’]", "→": "(?:→|->)"}
_SPACE = r",?(?:[\s>]|\\n)+"
_OPENS = r'(?:(?<![^\n"“>])|(?<=[-:.!?…>] ))'
_CLOSES = r'(?![^\n"”.!?。！？ ])(?! \w)'


class Needle:
    """Whole words in any case and script, however they were wrapped, escaped for Markdown or JSON, or cut short.

    Notes are kept by sentence, so each longer sentence of the text counts too. `entries` are those that go because
    they hold the text: the history quotes their starts.
    """

    def __init__(self, text: str, entries: Iterable[str] = ()) -> None:
        if len(re.findall(r"\w", text)) < (3 if text.isascii() else 2):
            raise UsageError("That is too little text to forget.", "Give a whole word or phrase.")
        self._text, self.entries = text, list(entries)
        parts = [text, *(part for part in sentences(text) if _length(part) >= _LONG_SENTENCE)]
        starts = [cut for entry in self.entries for size in (80, 160) if (cut := shorten(entry, size)).endswith("…")]
        patterns = [_pattern(part) for part in (*parts, *starts)]
        patterns += [_OPENS + _pattern(part) + _CLOSES for part in sentences(text) if _length(part) == _SHORT_SENTENCE]
        self._whole = [re.compile(pattern, re.IGNORECASE) for pattern in dict.fromkeys(patterns)]
        self._cut = [
            (re.compile(_pattern(" ".join(words[:_HEAD])) + r"[^…\n]*…", re.IGNORECASE), key(part))
            for part in dict.fromkeys(parts)
            if len(words := part.split()) > _HEAD
        ]

    def with_entries(self, entries: Iterable[str]) -> "Needle":
        return Needle(self._text, entries)

    def __call__(self, text: str) -> bool:
        return next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """In no order; they may overlap."""
        for pattern in self._whole:
            at = 0
            while found := pattern.search(text, at):
                whole = _is_edge(text, found.start()) and _is_edge(text, found.end())
                if whole:
                    yield found.span()
                at = found.end() if whole else found.start() + 1
        for pattern, words in self._cut if "…" in text else ():
            yield from (found.span() for found in pattern.finditer(text) if words.startswith(key(found[0])))

    def replaced(self, text: str, gap: str) -> str:
        pieces, done = [], 0
        for start, end in sorted(self.spans(text)):
            pieces += [text[done:start], gap] if start >= done else []
            done = max(done, end)
        return "".join(pieces) + text[done:]


def _length(sentence: str) -> int:
    return len(re.findall(rf"[{UNSPACED}]{{1,2}}|\S*\w\S*", sentence))


def _pattern(text: str) -> str:
    """Its closing stop and its commas may be missing: a quotation drops them."""
    words = unicodedata.normalize("NFC", text).strip().rstrip(".!?。！？").split()
    return _SPACE.join("".join(map(_spellings, word.removesuffix(",") or word)) for word in words)


def _spellings(character: str) -> str:
    if character in _ALIKE:
        return _ALIKE[character]
    if character.isascii():
        return character if character.isalnum() else r"\\{0,3}" + re.escape(character)
    forms = dict.fromkeys((character, unicodedata.normalize("NFD", character)))
    written = ((form, form.encode("ascii", "xmlcharrefreplace").decode(), json.dumps(form)[1:-1]) for form in forms)
    return "(?:" + "|".join(re.escape(each) for ways in written for each in ways) + ")"


def _is_edge(text: str, at: int) -> bool:
    """Whether no word runs on across this place."""
    if at in (0, len(text)) or text[at - 2 : at] == "\\n":
        return True
    return not all(map(_is_in_word, text[at - 1 : at + 1]))


def _is_in_word(character: str) -> bool:
    is_selector = "\ufe00" <= character <= "\ufe0f"
    return unicodedata.category(character)[0] in "LMN" and not is_selector and not _RUNS_ON.match(character)
