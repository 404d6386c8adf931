"""From Markdown to entries: a bullet with its children, a paragraph, a dated block, a row, a fence with its lead-in."""

import re
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from beckmann_agent.memory.markdown.blocks import Block, scan
from beckmann_agent.memory.markdown.entries import Entry, Heading, Kind, first_date, starts_with_date
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.shared.file import read_bytes
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import naming, plain_text

POINTER = "> Older entries are in "
LONGEST_BLOCK = 40  # lines; a longer dated section is a chapter, and its parts move singly
LONGEST_LIST = 12
LONGEST_LABEL = 100  # characters of a line that is repeated above each part of a long list
CACHED_FILES = 512
_OWN_MARKER = re.compile(r"\[?\d{4}-\d\d-\d\d|\[BKM-|CONTEXT:")
_RECORD_LABEL = re.compile(
    r"\W*(?:context|correction|what happened|lesson|rule|problem|situation|场景|问题|kontext)\W{0,3}[:：]", re.I
)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]{1,60}(?<![.!?。])\1\s*$")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]*)[^<>]*(?<!/)>")
_LONE_TAG = re.compile(r"\s*</?(?!img)[\w-]+[^<>]*>\s*")
_FURNITURE = re.compile(
    r"[\W_]*(?:\(no [\w ]+ yet\)|none yet|\(none\)|\(empty\)|暂无)?[\W_]*$"
    r"|Inherits:.*$|- (?:Created|Last active|Corrections): [\d-]+$"
    r"|[*_>\s]*(?:last updated|last compaction|最后更新|zuletzt aktualisiert)\b.{0,40}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Section:
    trail: tuple[Heading, ...]  # ends with its own heading
    start: int
    end: int  # where the next heading of any level starts


@dataclass(frozen=True)
class Document:
    lines: list[str]
    ends_line: bool  # False when the last line has no line end, so that its writer may not have finished
    blocks: list[Block]
    entries: list[Entry]
    sections: list[Section]
    title: Block | None
    leads: dict[range, list[int]]  # the lines of each table header or list lead-in, and where its members start

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + ("\n" if self.lines and self.ends_line else "")

    @property
    def name(self) -> str:
        return _heading(self.lines, self.title).title if self.title else ""

    @cached_property
    def parts(self) -> list[Entry]:
        """The entries, with each block given as its bullets and paragraphs."""
        return [part for entry in self.entries for part in entry.children or (entry,)]

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(key for entry in self.entries for key in entry.keys)

    def find(self, raw: str) -> list[Entry]:
        """Every copy of an entry, however its neighbours group it, and even if an appender has written right below."""
        wanted = raw.split("\n")
        found = []
        for start in self.starts.get(wanted[0], ()):
            end = start + len(wanted)
            if self.lines[start:end] == wanted and (end in self.block_ends or self.lines[end][:1].strip()):
                entry = self._by_start.get(start)
                trail = entry.trail if entry else self.section_at(start - raw.startswith("#")).trail
                found.append(entry if entry and entry.raw == raw else Entry(raw, start + 1, trail=trail))
        return found

    def section_at(self, line: int) -> Section:
        return self.sections[bisect_right(self.sections, max(line, 0), key=lambda section: section.start) - 1]

    @cached_property
    def block_ends(self) -> frozenset[int]:
        return frozenset([len(self.lines), *(block.end for block in self.blocks)])

    @cached_property
    def _by_start(self) -> dict[int, Entry]:
        return {entry.line - 1: entry for entry in (*self.parts, *self.entries)}

    @cached_property
    def starts(self) -> dict[str, list[int]]:
        """Where blocks and entries start, by their first line."""
        return grouped(sorted({*self._by_start, *(block.start for block in self.blocks)}), lambda at: self.lines[at])


def parse(text: str, earlier: Document | None = None) -> Document:
    """Parse text with `\\n` line ends. An earlier version of the file only makes it quicker."""
    lines = text.split("\n")
    ends_line = lines[-1] == ""
    if ends_line:
        lines.pop()
    blocks = scan(lines, (earlier.lines, earlier.blocks) if earlier else ((), ()))
    title = _title(blocks)
    reader = _Reader(lines, [block for block in blocks if block is not title])
    entries = list(reader.entries(0, len(reader.blocks), ()))
    if earlier:  # what has been worked out about an unchanged entry is kept with it
        for number, (new, old) in enumerate(zip(entries, earlier.entries, strict=False)):
            entries[number] = old if old == new else new
    ends = [start for _, start in reader.starts[1:]] + [len(lines)]
    sections = [Section(trail, start, end) for (trail, start), end in zip(reader.starts, ends, strict=True)]
    return Document(lines, ends_line, blocks, entries, sections, title, reader.leads)


_cache: OrderedDict[Path, tuple[Stamp | None, Document]] = OrderedDict()
_cache_lock = threading.Lock()


def load(path: Path) -> Document:
    """The file's document, parsed again only when it has changed. A missing file is empty."""
    current = stamp(path)
    known = _cache.get(path)
    if known and current is not None and known[0] == current:
        return known[1]
    settled = current is not None and current.settled()
    data = read_bytes(path)
    with naming(path):
        document = parse_version(path, plain_text(data) if data else "")
    with _cache_lock:
        _cache[path] = (current if settled else None, document)
        _cache.move_to_end(path)
        if len(_cache) > CACHED_FILES:
            _cache.popitem(last=False)
    return document


def parse_version(path: Path, text: str) -> Document:
    """Parse a text that is, or is about to be, this file's."""
    known = _cache.get(path)
    return known[1] if known and known[1].text == text else parse(text, known[1] if known else None)


def _title(blocks: Sequence[Block]) -> Block | None:
    """The file's title is a first-level heading that comes first and stands alone."""
    headings = [block for block in blocks if block.kind == "heading"]
    tops = [block for block in headings if block.level == 1]
    return tops[0] if len(tops) == 1 and headings[0] is tops[0] else None


def _heading(lines: Sequence[str], block: Block) -> Heading:
    raw = "\n".join(lines[block.start : block.end])
    words = raw.rpartition("\n")[0] or re.sub(r"^\s*#+|\s#+\s*$", "", raw)
    return Heading(block.level, " ".join(words.split()), raw)


class _Reader:
    """Groups blocks into entries, noting where sections start."""

    def __init__(self, lines: list[str], blocks: list[Block]) -> None:
        self.lines = lines
        self.blocks = blocks
        self.starts: list[tuple[tuple[Heading, ...], int]] = [((), 0)]
        self.leads: dict[range, list[int]] = {}
        self._headers: dict[int, str] = {}  # by the block that stands under each

    def entries(self, at: int, stop: int, trail: tuple[Heading, ...]) -> Iterator[Entry]:
        while at < stop:
            block = self.blocks[at]
            after, kind = self._group(at, stop)
            if members := self._members(at, stop):
                after = members[0]
                self._headers |= dict.fromkeys(members, self._raw(at, after))
                self.leads[range(block.start, self.blocks[after - 1].end)] = [self.blocks[m].start for m in members]
                if self.blocks[after].kind == "item" and len(members) <= LONGEST_LIST:
                    after = self._group(members[-1], stop)[0]
                    children = tuple(self.entries(at + 1, after, trail))
                    yield Entry(self._raw(at, after), block.start + 1, "block", trail, children=children)
            elif block.kind == "heading":
                trail = tuple(above for above in trail if above.level < block.level)
                below = (*trail, _heading(self.lines, block))
                self.starts.append((below, block.start))
                if after == at + 1:
                    trail = below
                else:
                    children = tuple(self.entries(at + 1, after, below))
                    yield Entry(self._raw(at, after), block.start + 1, "block", trail, children=children)
            elif kind is not None:
                yield from self._plain(at, after, kind, trail, self._headers.get(at, ""))
            at = after

    def _members(self, at: int, stop: int) -> list[int]:
        """The rows below a table's header, or what a line such as "Never:" or "**Work**" introduces."""
        kind, words = self.blocks[at].kind, self._raw(at, at + 1)
        if kind != "header" and not (kind == "paragraph" and (self._leads_in(at) or _BOLD_LINE.match(words))):
            return []
        members, at = [], at + 1
        if kind == "paragraph" and at < stop and self.blocks[at].kind == "header":
            return self._members(at, stop) if len(words) <= LONGEST_LABEL else []
        while at < stop and self.blocks[at].kind == ("row" if kind == "header" else "item"):
            members.append(at)
            at = self._group(at, stop)[0]
        is_prose = kind == "paragraph" and len(members) > LONGEST_LIST and len(words) > LONGEST_LABEL
        return [] if is_prose else members

    def _group(self, at: int, stop: int) -> tuple[int, Kind | None]:
        """Where the group that starts here ends, and its kind; None for what is no entry."""
        block = self.blocks[at]
        if block.kind == "heading":
            return self._block_end(at, stop), None
        if block.kind == "html":
            return self._html(at, stop)
        if block.kind in ("rule", "header", "definition"):
            return at + 1, None
        if block.kind == "row":
            return at + 1, "row"
        after = at + 1
        while after < stop and self._illustrates(after):
            after += 1
        return after, "item" if block.kind == "item" else "paragraph"

    def _illustrates(self, at: int) -> bool:
        """Whether this block is the code or quotation that the one before it introduces."""
        block, before = self.blocks[at], self.blocks[at - 1]
        if self.lines[before.start].startswith(POINTER):
            return False
        if block.kind == "code":
            return before.kind != "item" or before.end == block.start or self._leads_in(at - 1)
        return block.kind == "quote" and self._leads_in(at - 1)

    def _leads_in(self, at: int) -> bool:
        return self.lines[self.blocks[at].end - 1].rstrip("*_ \t").endswith((":", "："))

    def _block_end(self, at: int, stop: int) -> int:
        """A short dated section, or one made of labelled fields, is one entry. Other headings stand alone."""
        head = self.blocks[at]
        after = at + 1
        while after < stop and self.blocks[after].kind != "heading" and not self._pattern_id(after):
            if self.blocks[after].end - head.start > LONGEST_BLOCK:
                return at + 1
            after += 1
            if self.blocks[after - 1].kind == "rule":
                break
        body = self.blocks[at + 1 : after]
        if not any(block.kind not in ("html", "rule") for block in body):
            return at + 1
        if after < stop and self.blocks[after].level > head.level:
            return at + 1
        heading = _heading(self.lines, head)
        dated = starts_with_date(heading.title) or (first_date(heading.title) and body[0].kind == "paragraph")
        return after if not heading.confirmed and (dated or _RECORD_LABEL.match(self.lines[body[0].start])) else at + 1

    def _html(self, at: int, stop: int) -> tuple[int, Kind | None]:
        first = self.lines[self.blocks[at].start].strip()
        name = self._pattern_id(at)
        tag = _OPENING_TAG.match(first)
        closing = f"<!-- /pattern:{name} -->" if name else f"</{tag[1]}>" if tag else ""
        for later in range(at, stop if closing else at):
            if closing in self._raw(later, later + 1):
                return later + 1, "pattern" if name else "paragraph"
            wraps_chapter = self.blocks[later].end - self.blocks[at].start > LONGEST_BLOCK
            if (later > at and self._pattern_id(later)) or (wraps_chapter and tag and tag[1] != "details"):
                break
        return at + 1, None if first.startswith("<!--") or _LONE_TAG.fullmatch(self._raw(at, at + 1)) else "paragraph"

    def _pattern_id(self, at: int) -> str:
        block = self.blocks[at]
        found = re.fullmatch(r"<!-- pattern:(.+) -->\s*", self.lines[block.start]) if block.kind == "html" else None
        return found[1] if found else ""

    def _plain(self, at: int, after: int, kind: Kind, trail: tuple[Heading, ...], header: str) -> Iterator[Entry]:
        block = self.blocks[at]
        if block.kind == "quote" and (self.lines[block.start].startswith(POINTER) or self._is_preface(at)):
            return
        cuts = [block.start, *(self._line_entries(block) if block.kind == "paragraph" else ())]
        for start, end in zip(cuts, [*cuts[1:], self.blocks[after - 1].end], strict=True):
            raw = "\n".join(self.lines[start:end])
            if not _FURNITURE.match(raw):
                yield Entry(raw, start + 1, kind, trail, header)

    def _is_preface(self, at: int) -> bool:
        """A short quotation between the title and the first section describes the file."""
        if at > 1 or (at == 1 and not self.lines[self.blocks[0].start].startswith(POINTER)):
            return False
        block = self.blocks[at]
        return block.end - block.start <= 4 and any(line.startswith("# ") for line in self.lines[: block.start])

    def _line_entries(self, block: Block) -> list[int]:
        """Where a reader sees a new entry inside one CommonMark paragraph: a date, a record, or one fact to a line."""
        later = range(block.start + 1, block.end)
        marked = [number for number in later if _OWN_MARKER.match(self.lines[number])]
        if marked or len(later) < LONGEST_LIST or self.lines[block.start].startswith("[BKM-"):
            return marked
        fresh = [number for number in later if not (self.lines[number][0].islower() or self.lines[number][0].isspace())]
        if len(later) > LONGEST_BLOCK:
            return [number for number in later if not self.lines[number][0].isspace()]
        return fresh if len(fresh) >= 0.8 * len(later) else []

    def _raw(self, at: int, after: int) -> str:
        return "\n".join(self.lines[self.blocks[at].start : self.blocks[after - 1].end])
