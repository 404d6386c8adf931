"""Text that must not be read as markup stands in a note as character references, which Obsidian shows as the text."""

import re
import sys

_REFERENCE = re.compile(r"&#(\d{1,7});")
_UNSAVEABLE = r"[\x00-\x08\x0b-\x1f\x7f-\xa0\u2028\u2029\ud800-\udfff\ufeff]|&(?=#)"
_ACTIVE = r"<(?=[A-Za-z/!?%])|(?<=!)\[|`(?=\$?=)|%(?=%)"  # HTML, web pictures, what plugins run, comments
_EDGES = r"\A\s|\s\Z|(?<=\n\n)\n|(?<=\n)[^\S\n]"
# From the least that is needed to what always reads back the same.
LEVELS = (
    re.compile(rf"{_UNSAVEABLE}|{_ACTIVE}"),
    re.compile(rf"{_UNSAVEABLE}|{_EDGES}|[\[\]%`~<>#=^\\]|:(?=:)|\A-"),
    re.compile(rf"{_EDGES}|[^\w ]|_"),
)
_MARKUP = re.compile(r"[\[\]%`~<>#=^:&-]")


def escaped(text: str, level: re.Pattern[str] = _MARKUP) -> str:
    return level.sub(lambda found: f"&#{ord(found[0])};", text)


def unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda found: chr(int(found[1])) if int(found[1]) <= sys.maxunicode else found[0], text)
