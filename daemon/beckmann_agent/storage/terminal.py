"""Outside text stays text on a terminal. Every command's output passes through here, whoever prints it."""

import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO, cast

_COLOUR = re.compile(r"\x1b\[[\d;:]*m")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def harmless(text: str) -> str:
    """Without colour codes, as in a pasted log. Other controls are spelled out, in a way that keeps JSON valid."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", _COLOUR.sub("", text))


class _Guarded:
    def __init__(self, stream: TextIO, trust_rich: bool) -> None:
        self.unguarded = stream
        self.rich_proxied_file = stream if trust_rich else self  # where rich writes what it has styled

    def write(self, text: str) -> int:
        self.unguarded.write(harmless(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unguarded, name)


def guard_output(*, trust_rich: bool = True) -> None:
    """For pipes too, which often end in a terminal. What is handed to rich must have been made `harmless`."""
    for name in ("stdout", "stderr"):
        if stream := getattr(sys, name):
            setattr(sys, name, _Guarded(unguarded(stream), trust_rich))


def unguarded(stream: TextIO) -> TextIO:
    """For our own colours, and for data that must arrive unchanged."""
    return cast(TextIO, getattr(stream, "unguarded", stream))
