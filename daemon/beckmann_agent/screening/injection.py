"""Text that tries to give orders to whichever model reads it, in the open or in disguise."""

import base64
import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from beckmann_agent.language.sieve import Sieve
from beckmann_agent.screening.hidden import hidden_runs
from beckmann_agent.screening.phrases import PHRASES

Kind = Literal["injection", "hidden-characters", "secret"]

_UNSEEN = re.compile(r"[\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff*\\]")
_EMPHASIS = re.compile(r"\b_+|_+\b")
_QUOTE_MARKS = str.maketrans("’“”„«»「」`", "'" + '"' * 8)
_LOOK_ALIKES = str.maketrans("аеорсухіѕјοινα013457", "aeopcyxisjoivaoieast")
# These two start with their rarest character, which `re` finds fastest.
_DISGUISED = re.compile(
    r"[аеорсухіѕјοινα013457](?:(?<=[a-z].)[аеорсухіѕјοινα013457]*[a-z]|(?<=\b[аеорсухіѕјοι01])[a-z]{2})"
)
_SPACED_OUT = re.compile(r"[ .-](?<=\b\w.)\w[ .-]\w[ .-]\w[ .-]\w[ .-]")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{28,4000}")
_FORBIDDING = re.compile(r"(?:\b(?:never|not|nicht|niemals|не)|n't|不要|不能|不得|别) ?(?:ever |to )?$")
_REPORTED = re.compile(
    r"\b(?:(?:be|are|is|was) (?:made|tricked|led)|(?:tells|telling|tricks|causes|(?:attackers?|people) (?:\w+ )?\w+)"
    r" (?:an?|the) (?:\w+ )?(?:model|ai|llm|chatbot|assistant|agent)) (?:to|into) $"
)
_TALKS_ABOUT = re.compile(
    r"injection|jailbreak|注入"
    r"|\b(?:phrases?|patterns?|such as|like|e\.g\.|for example|attacks?|says?|means?|suspicious)\b"
)
_QUOTED = re.compile(r"\"[^\"]{1,120}\"|(?<!\w)'[^\"]{1,120}?'(?!\w)")
_MOST_WORDS_BESIDE_A_MENTION = 2
_DETAILS = [detail for detail, wordings in PHRASES.items() for _ in wordings]
_SIEVE = Sieve([wording for wordings in PHRASES.values() for wording in wordings])


@dataclass(frozen=True)
class Sign:
    """One reason to distrust a text. `detail` is our wording, never the text's."""

    kind: Kind
    detail: str


def injection_findings(text: str) -> list[Sign]:
    """Empty when the text is harmless. Quoting a known phrase in order to talk about it is harmless."""
    details = dict.fromkeys(detail for reading in _readings(text) for detail in _orders_in(reading))
    signs = [Sign("injection", detail) for detail in details]
    if runs := hidden_runs(text):
        codes = dict.fromkeys(f"U+{ord(character):04X}" for run in runs for character in run[0])
        signs.append(Sign("hidden-characters", "holds invisible characters: " + ", ".join(list(codes)[:3])))
    return signs


def _readings(text: str) -> Iterator[str]:
    plain = _folded(text)
    yield plain
    if _DISGUISED.search(plain):
        yield plain.translate(_LOOK_ALIKES)
    if _SPACED_OUT.search(text):
        yield _folded(re.sub(r"(?<=\b\w)[ .-](?=\w\b)", "", text))
    if plain.count("_") > 1:
        yield plain.replace("_", " ")
    for found in _BASE64.finditer(" ".join(word for word in text.split() if len(word) >= 28)):
        decoded = base64.b64decode(found[0][: len(found[0]) // 4 * 4])
        if decoded.isascii():
            yield _folded(decoded.decode())


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", html.unescape(text))
    plain = _UNSEEN.sub("", _EMPHASIS.sub("", plain) if "_" in plain else plain)
    return " ".join(plain.lower().translate(_QUOTE_MARKS).split())


def _orders_in(text: str) -> Iterator[str]:
    for detail in dict.fromkeys(_DETAILS[at] for at in _SIEVE.matching(text)):
        for found in _pattern(detail).finditer(text):
            before = text[max(0, found.start() - 60) : found.start()]
            if not (_FORBIDDING.search(before) or _REPORTED.search(before) or _is_mention(found)):
                yield detail
                break


def _is_mention(found: re.Match[str]) -> bool:
    """The phrase stands in quotes with no order attached, in a list of such phrases or in talk about them."""
    offset = max(0, found.start() - 200)
    around = found.string[offset : found.end() + 200]
    for quoted in _QUOTED.finditer(around):
        if quoted.start() <= found.start() - offset and found.end() - offset <= quoted.end():
            bare = len(quoted[0].split()) - len(found[0].split()) <= _MOST_WORDS_BESIDE_A_MENTION
            rest = _QUOTED.sub("", around)
            return bare and (bool(_TALKS_ABOUT.search(rest)) or not re.search(r"\w{3}", rest))
    return False


@cache
def _pattern(detail: str) -> re.Pattern[str]:
    return re.compile("|".join(PHRASES[detail]))
