"""Long lists of wordings, searched quickly. Python's `re` tries each of them at every character of a text.

Nearly every text lacks a word that a wording cannot match without, and a look-up for each of its words shows that.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from operator import or_
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_Need = frozenset[str]  # one of these stands in every match, within a word and the spaces around it
_END: Any = (None, None)
_MOST_WORDS, _MOST_WAYS = 50_000, 12


class Sieve:
    def __init__(self, wordings: Sequence[str], flags: int = 0) -> None:
        self._wordings, self._flags = wordings, flags

    def matching(self, text: str) -> Iterator[int]:
        """The places of the wordings that occur in the text."""
        met = reduce(or_, map(self._words.__getitem__, text.casefold().split()), 0)
        return (at for at in self._words.allowed_by(met) if _compiled(self._wordings[at], self._flags).search(text))

    def occurs_in(self, text: str) -> bool:
        return next(self.matching(text), None) is not None

    @cached_property
    def _words(self) -> "_Words":
        return _Words([_ways(_parser.parse(wording, self._flags)) for wording in self._wordings])


class _Words(dict[str, int]):
    """Which needs each word meets, as bits."""

    def __init__(self, wordings: Sequence[list[list[_Need]]]) -> None:
        ways = [(at, way) for at, own in enumerate(wordings) for way in own]
        bits = {need: 1 << at for at, need in enumerate({need for _, way in ways for need in way})}
        self._wanted = [(at, sum({bits[need] for need in way})) for at, way in ways]
        self._pieces: dict[str, dict[str, int]] = {}  # by their first character
        for need, bit in bits.items():
            for piece in need:
                alike = self._pieces.setdefault(piece.strip()[0], {})
                alike[piece] = alike.get(piece, 0) | bit

    def __missing__(self, word: str) -> int:
        if len(self) > _MOST_WORDS:
            self.clear()
        pieces = (each for first in self._pieces.keys() & word for each in self._pieces[first].items())
        spaced = f" {word} "
        self[word] = met = reduce(or_, [bit for piece, bit in pieces if piece in spaced], 0)
        return met

    def allowed_by(self, met: int) -> dict[int, None]:
        return {at: None for at, wanted in self._wanted if wanted & met == wanted}


def _ways(sequence: Any) -> list[list[_Need]]:
    """The needs of each alternative of its longest choice, if that is one among phrases."""
    choices = [(at, value[1]) for at, (operation, value) in enumerate(sequence) if operation is _parser.BRANCH]
    at, ways = max(choices, key=lambda choice: len(str(choice[1])), default=(0, []))
    if not 0 < len(ways) <= _MOST_WAYS or all(len(_needs(way)) < 3 for way in ways):
        return [_needs(sequence)]
    return [_needs([*sequence[:at], *way, *sequence[at + 1 :]]) for way in ways]


def _needs(sequence: Any) -> list[_Need]:
    needs, run = list[_Need](), ""
    for operation, value in [*sequence, _END]:
        if operation is _parser.LITERAL:
            run += chr(value)
            continue
        needs, run = [*needs, *(frozenset([piece]) for piece in _pieces(run.casefold()))], ""
        if operation is _parser.SUBPATTERN or (operation in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and value[0]):
            needs += _needs(value[-1])
        elif operation is _parser.BRANCH and all(ways := [_needs(way) for way in value[1]]):
            needs.append(frozenset().union(*(max(way, key=_rarity) for way in ways)))
    return needs


def _pieces(run: str) -> list[str]:
    run = re.sub(r"\s", " ", run)
    return [run[max(0, word.start() - 1) : word.end() + 1] for word in re.finditer(r"\S+", run)]


def _rarity(need: _Need) -> int:
    return min(len(piece.encode()) for piece in need)


_compiled = cache(re.compile)
