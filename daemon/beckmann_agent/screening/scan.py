"""A text cut into bullets and paragraphs, each judged alone and named by its words."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from beckmann_agent.screening.hidden import hidden_runs
from beckmann_agent.screening.injection import Sign, injection_findings
from beckmann_agent.screening.secrets import find_secrets

_STARTS_BLOCK = re.compile(r"\s*(?:[-*+] |\d+[.)] |#{1,6} |\||```|~~~)")
_ENDS_BLOCK = re.compile(r"\s*(?:#{1,6} |\||```|~~~|$)")
_BOOKKEEPING = re.compile(r"^\s*\d+[.)] |\((?:used \d+x|(?:confirmed|corrected) [\d-]+)\)|#pinned\b")


@dataclass(frozen=True)
class Flag:
    id: str  # the same wherever the entry moves, and different once its words change
    line: int  # from 1
    sign: Sign


def scan(text: str) -> list[Flag]:
    flags = []
    for first_line, block in _blocks(text):
        for sign in _signs(block):
            offset = next((number for number, line in enumerate(block.split("\n")) if sign in _signs(line)), 0)
            flags.append(Flag(fingerprint(block), first_line + offset, sign))
    return flags


def fingerprint(text: str) -> str:
    words = re.findall(r"[^\W_]+", _BOOKKEEPING.sub("", text).casefold())
    unseen = [run[0] for run in hidden_runs(text)]
    return hashlib.sha256(" ".join(words + unseen).encode(errors="replace")).hexdigest()[:12]


def _signs(text: str) -> list[Sign]:
    kinds = dict.fromkeys(secret.kind for secret in find_secrets(text))
    return injection_findings(text) + [Sign("secret", f"holds a secret ({kind})") for kind in kinds]


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Wrapped lines stay together, so that a line break does not hide a phrase."""
    held: list[str] = []
    first = 1
    for number, line in enumerate(text.split("\n"), 1):
        if held and (not line.strip() or _STARTS_BLOCK.match(line) or _ENDS_BLOCK.match(held[-1])):
            yield first, "\n".join(held)
            held = []
        if line.strip():
            first = first if held else number
            held.append(line)
    if held:
        yield first, "\n".join(held)
