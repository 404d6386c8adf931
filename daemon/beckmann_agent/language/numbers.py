"""Numbers in one spelling, so that "twenty" equals "20" and differs from "200"."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")


def with_digits(tokens: list[str]) -> list[str]:
    done: list[str] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token in _SCALES and before == "a":
            done[-1] = str(_SCALES[token])
        elif token in _SCALES and done and is_count(done[-1]):
            done[-1] = str(int(done[-1]) * _SCALES[token])
        elif _VALUES.get(before, 0) >= 20 and 0 < _VALUES.get(token, 0) < 10:
            done[-1] = str(_VALUES[before] + _VALUES[token])
        elif _GROUPED.fullmatch(token):
            done.append(token.replace(",", ""))
        else:
            done.append(str(_VALUES.get(token) if token in _VALUES else _SCALES.get(token, token)))
    return done


def is_count(token: str) -> bool:
    return token.isdecimal() and len(token) < 20


def has_digit(token: str) -> bool:
    return any(character.isdigit() for character in token)
