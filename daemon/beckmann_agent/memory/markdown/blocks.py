"""The top-level blocks of a Markdown file and their line ranges, from a CommonMark parser."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from beckmann_agent.memory.markdown.bullets import is_pasted, stand_in
from beckmann_agent.storage.front_matter import first_body_line

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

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
    same = next((n for n, (a, b) in enumerate(zip(lines, old_lines, strict=False)) if a != b), None)
    limit = min(len(lines), len(old_lines)) if same is None else same
    kept = [block for block in old_blocks if block.start + 2 < limit]
    while kept and (kept[-1].kind == "row" or lines[kept[-1].start][:1].isspace()):
        kept.pop()
    return kept


def _reusable_tail(lines: Sequence[str], old_lines: Sequence[str], old_blocks: Sequence[Block]) -> list[Block]:
    """From the first heading or comment after a blank line that stands below the last change, in the new lines."""
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, reversed(lines), reversed(old_lines))))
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
    plain = [stand_in(line) if is_pasted(line) and number not in fenced else line for number, line in enumerate(lines)]
    return tokens if plain == list(lines) else _parser().parse("\n".join(plain) + "\n")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable(["inline", "text_join"])
    parser.parse("- a\n\n| b |\n|---|\n")  # its rule tables are built on first use, which is not safe across threads
    return parser
