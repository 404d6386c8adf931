"""List markers: Markdown's own, and those that arrive when a list is pasted from a web page or a word processor."""

import re

_SPACE = r"[\s\u200b\u2060\ufeff]"
# Dots, the geometric shapes, dingbat arrows, and the private codes of Word's Symbol and Wingdings fonts.
_GLYPH = r"[•‣⁃⁌⁍·∙⋅・･⦁⦾⦿❖★☆\u25a0-\u25ff\u2794\u2799-\u27af\u27b1-\u27be\uf020-\uf0ff]\ufe0f?"
_UNSPACED_NUMBER = r"\d{1,3}[、．）]|（\d{1,3}）|[①-⑳]"
_SPACED = r"[-*+\u2010-\u2015−－＊]|\d{1,9}[.)]|\(\d{1,3}\)|\(?[a-z]\)"
_TABBED = r"[A-Za-z][.)]|[ivxIVX]{2,4}[.)]|[o§Øü]"  # before a plain space these would be words or initials
_TICK = r"[☐☑☒✓✔✗✘✅❌]"  # says something, so it stays in the text
MARKER = re.compile(
    rf"{_SPACE}*+(?:{_GLYPH}|{_UNSPACED_NUMBER}|(?:{_SPACED}){_SPACE}|(?:{_TABBED})(?:\t|\xa0\s)|(?={_TICK})){_SPACE}*"
)
_COMMONMARK = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)])[ \t]")
_NESTED = re.compile(r" {2,3}[^ ]")


def is_pasted(line: str) -> bool:
    """Whether a reader sees a bullet where CommonMark sees none."""
    return not _COMMONMARK.match(line) and bool(MARKER.match(line))


def stand_in(line: str) -> str:
    """A CommonMark bullet in place of a pasted one. Only Markdown's indentation nests it; any other is page layout."""
    return "  - x" if _NESTED.match(line) else "- x"


def is_bullet(text: str) -> bool:
    """Whether the text starts with a bullet of the outermost list."""
    return bool(MARKER.match(text)) and not _NESTED.match(text)
