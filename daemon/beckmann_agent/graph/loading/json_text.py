"""JSON as text: errors with their position, and where each value stands, for reports and for edits in place."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

_SIGN = re.compile(r"[^ \t\r\n:,]")  # the next that starts a value or closes a list
# People who edit a graph by hand leave raw tabs and line breaks in descriptions.
_DECODER = json.JSONDecoder(strict=False)


class JsonError(ValueError):
    """The text is not JSON; the message says where."""


@dataclass(frozen=True)
class Span:
    """A value's place in the text; `key` is its name in an object."""

    start: int
    end: int
    key: str = ""


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        before = re.split(r"\r\n|\r|\n", text[: error.pos])
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        problem = "the text ends too early" if cut_short else error.msg.removesuffix(" at")
        raise JsonError(f"line {len(before)}, column {len(before[-1]) + 1}: {problem}") from None
    except (RecursionError, ValueError):
        raise JsonError("line 1: the nesting is too deep, or a number too long") from None


def children(text: str, start: int = 0) -> Iterator[Span]:
    """The values directly inside the object or array that begins at `start` of valid JSON."""
    opening = _skip(text, start)
    position = _skip(text, opening + 1)
    while text[position] not in "]}":
        key = ""
        if text[opening] == "{":
            key, end = _DECODER.raw_decode(text, position)
            position = _skip(text, end)
        _, end = _DECODER.raw_decode(text, position)
        yield Span(position, end, key)
        position = _skip(text, end)


def child_lines(text: str, start: int = 0) -> list[int]:
    """The line, from 1, on which each of `children` begins."""
    line_end = "\n" if "\n" in text else "\r"
    starts = [0, *(span.start for span in children(text, start))]
    return [1 + ends for ends in accumulate(text.count(line_end, *between) for between in pairwise(starts))]


def _skip(text: str, position: int) -> int:
    return next(_SIGN.finditer(text, position)).start()
