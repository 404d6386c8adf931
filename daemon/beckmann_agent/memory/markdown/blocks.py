"""The top-level blocks of a Markdown file, from a CommonMark parser that is also shown pasted bullets."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from beckmann_agent.storage.front_matter import first_body_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# List markers: Markdown's own, and those of a list pasted from a web page or a word processor.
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
# "<script> tags go last" is a sentence. As HTML it would swallow every entry below it.
_ABOUT_A_TAG = re.compile(r"(?i)<(?:script|pre|style|textarea)>(?: +[^\W\d]+){2}[^<;={]*$")
_NESTED = re.compile(r" {2,3}[^ ]")
_KINDS = {
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
    "heading_open": "heading",
    "definition": "definition",
}


class Block(NamedTuple):
    kind: str  # item, row, header, or one of _KINDS
    start: int
    end: int
    level: int = 0


def is_bullet(text: str) -> bool:
    """Whether the text starts with a bullet of the outermost list."""
    return bool(MARKER.match(text)) and not _NESTED.match(text)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))


def scan(lines: Sequence[str], earlier: tuple[Sequence[str], Sequence[Block]] = ((), ())) -> list[Block]:
    """`earlier` is the lines and blocks of an older version; what stands before and after the changes is reused."""
    start = first_body_line(lines)
    kept = _reusable(lines, *earlier) if start == first_body_line(earlier[0]) else []
    if kept:
        start = kept.pop().start
    if (tail := _reusable_tail(lines, *earlier)) and tail[0].start >= start:
        changed = list(_parse(lines[: tail[0].end], start))
        if changed[-1:] == tail[:1]:  # no change above has swallowed it, so all below reads as before
            return kept + changed + tail[1:]
    return kept + list(_parse(lines, start))


def _reusable(lines: Sequence[str], old_lines: Sequence[str], old_blocks: Sequence[Block]) -> list[Block]:
    """Blocks up to one at the left margin that starts well before the first change; parsing resumes with that one."""
    limit = shared_start(lines, old_lines)
    kept = [block for block in old_blocks if block.start + 2 < limit]
    while kept and (kept[-1].kind == "row" or lines[kept[-1].start][:1].isspace()):
        kept.pop()
    return kept


def _reusable_tail(lines: Sequence[str], old_lines: Sequence[str], old_blocks: Sequence[Block]) -> list[Block]:
    """From the first heading or comment after a blank line that stands below the last change, in the new lines."""
    same = shared_start(lines[::-1], old_lines[::-1])
    shift = len(lines) - len(old_lines)
    for number, block in enumerate(old_blocks):
        unchanged = block.start > len(old_lines) - same
        if unchanged and block.kind in ("heading", "html") and not old_lines[block.start - 1]:
            return [Block(kind, start + shift, end + shift, level) for kind, start, end, level in old_blocks[number:]]
    return []


def _parse(lines: Sequence[str], offset: int) -> Iterator[Block]:
    for token in _tokens(lines[offset:]):
        if token.map is None:
            continue
        start, end = token.map[0] + offset, min(token.map[1] + offset, len(lines))
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        if token.level == 0 and token.type == "table_open":
            yield Block("header", start, start + 2)
            yield from (Block("row", row, row + 1) for row in range(start + 2, end))
        elif token.level == 1 and token.type == "list_item_open":
            yield Block("item", start, end)
        elif token.level == 0 and token.type in _KINDS:
            yield Block(_KINDS[token.type], start, end, int(token.tag[1]) if token.type == "heading_open" else 0)


def _tokens(lines: Sequence[str]) -> list["Token"]:
    """Pasted bullets count as bullets, except in fenced code, which takes a first reading to find."""
    tokens = _parser().parse("\n".join(lines) + "\n")
    fenced = {number for token in tokens if token.type == "fence" and token.map for number in range(*token.map)}
    plain = [line if number in fenced else _as_commonmark(line) for number, line in enumerate(lines)]
    return tokens if plain == list(lines) else _parser().parse("\n".join(plain) + "\n")


def _as_commonmark(line: str) -> str:
    """A stand-in for a pasted bullet. Only Markdown's indentation nests it; any other is page layout."""
    if _ABOUT_A_TAG.match(line):
        return "x"
    if _COMMONMARK.match(line) or not MARKER.match(line):
        return line
    return "  - x" if _NESTED.match(line) else "- x"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable(["inline", "text_join"])
    parser.parse("- a\n\n| b |\n|---|\n")  # its rule tables are built on first use, which is not safe across threads
    return parser
