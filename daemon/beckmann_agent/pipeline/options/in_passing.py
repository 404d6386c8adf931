"""`persona` and `escalate` within a line of text, where they cannot be applied and must not be dropped."""

import re

from beckmann_agent.pipeline.delivery.words import POLITENESS
from beckmann_agent.pipeline.options.values import KEYS, decision

_MENTION = re.compile(
    r"""(?<![\w-])["“*]{0,3}+(?P<key>escalate|persona)["”*]*+(?:\s*+[:=：]++|\s++[-–—>]++\s|(?=\sno\W*$))[\s*]*+"""
    r"(?P<value>[^\s,;()]{1,200}+|$)|(?<!\S)--(?P<flag>no-deep|persona[ =]\S++)\s*+(?=$|--)"
    r"|^(?P<bare>(?-i:persona [\w-]++|escalate (?:yes|true|false)))\s*+$",
    re.IGNORECASE,
)
_AFTER_WORD = re.compile(r"[^\W_]\s*$")
_CLOSES = re.compile(rf"(?<=[.?!])|\s*+(?:$|[^\w\s(]|\w+\s*[:=]|(?i:{POLITENESS.pattern}))|\s++\(")
# Also the arguments of a call, an address, an attribute and a member of JSON.
_CODE = re.compile(r"`[^`]*`|(?<=\w\()[^():]*+(?=\))|://\S+|\w\.\w++ ?=|^\s++\"\w++\":.*")
_OBJECT = re.compile(r"\{[^{}]*\}")
_NEAR = 20  # characters


def stray_options(line: str) -> list[tuple[str, str]]:
    """Each with its words. One that a sentence runs through, as in "What does escalate: no do?", is talked about."""
    line = _OBJECT.sub(lambda found: "…" if _is_pasted(found) else found[0], _CODE.sub("code", line))
    return [
        ("persona" if found[0].lstrip('"“*-').lower().startswith("persona") else "escalate", found[0].strip(" .?!]}"))
        for found in _MENTION.finditer(line)
        if _is_meant(found)
    ]


def _is_meant(found: re.Match[str]) -> bool:
    line, key, value = found.string, found["key"], found["value"]
    opens = not _follows_word(found)
    if not value:
        return opens and (not key or key.islower())
    new_sentence = value.islower() and line[found.end() : found.end() + _NEAR].lstrip()[:1].isupper()
    closes = new_sentence or bool(_CLOSES.match(line, found.end()))
    if key.lower() == "escalate":
        said = decision(value)
        return opens or closes if said is False else opens and (key.islower() or bool(said and closes))
    if line.startswith("(" if opens else ("(", ","), found.end()):
        return False
    return closes or key.islower() if opens else closes and value.islower()


def _is_pasted(found: re.Match[str]) -> bool:
    """JSON that a sentence is about, or that has keys of its own."""
    return _follows_word(found) or not {*re.findall(r'"(\w+)"\s*:', found[0].lower())} <= {*KEYS}


def _follows_word(found: re.Match[str]) -> bool:
    return bool(_AFTER_WORD.search(found.string[max(0, found.start() - _NEAR) : found.start()]))
