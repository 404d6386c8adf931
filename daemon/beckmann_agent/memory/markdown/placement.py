"""Put entries into a document and take them out, as pure functions of its lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from beckmann_agent.errors import BeckmannError
from beckmann_agent.memory.markdown.blocks import is_bullet
from beckmann_agent.memory.markdown.entries import Entry, Heading
from beckmann_agent.memory.markdown.parser import POINTER, Document, Section, parse
from beckmann_agent.storage.front_matter import first_body_line

# The upstream skill files its own entries under these, so they stay even when empty.
_TEMPLATE_HEADING = re.compile(
    r"confirmed preferences|active patterns|recent\b|preferences$|patterns\b|overrides$", re.I
)
_RULE = re.compile(r" {0,3}([-*_])(?:\s*\1){2,}\s*$")
_POINTER_END = "; `beckmann memory search` finds them."
_SEPARATOR = "<!-- -->"
# HTML that no blank line ends.
_RAW_TAG = re.compile(r"<(script|pre|style|textarea)(?![^\s>])", re.IGNORECASE)
_HTML_ENDS = ((r"<!--", "-->"), (r"<\?", "?>"), (r"<!\[CDATA\[", "]]>"), (r"<![A-Za-z]", ">"))
NAMED_FILES = 4
TOP = "\n"  # stands for the start of the file, where a line to follow is wanted


@dataclass(frozen=True)
class Arrival:
    entry: Entry  # its trail is the headings that it is to stand under
    after: str = ""  # a line to follow, if the file still has it


def place(document: Document, arrivals: Sequence[Arrival], title: str = "") -> Document:
    """The document with the entries under their headings. Raises rather than let one be swallowed by a neighbour."""
    if title and not any(line.strip() for line in document.lines):
        document = parse(f"# {title}\n")
    for guarded in (False, True):
        result = parse(_inserted(document, arrivals, guarded), document)
        raws = {arrival.entry.raw for arrival in arrivals}
        if all(len(result.find(raw)) > len(document.find(raw)) for raw in raws):
            return result
    raise BeckmannError("An entry could not be filed whole.", "Look for an unclosed code block or HTML tag in memory.")


def remove(document: Document, entries: Iterable[Entry], *, emptied: Collection[str] = ()) -> list[str]:
    """The lines without the entries, nor the table headers and headings that only they needed.

    `emptied` names template headings that go too, because the change that is being undone had added them.
    """
    return _removed(document, entries, emptied)[0]


def rules_leaving(document: Document, entries: Sequence[Entry]) -> dict[int, str]:
    """The horizontal rules that `remove` takes out too, by the line of the entry above each."""
    starts = sorted(entry.line for entry in entries)
    below = groupby(_removed(document, entries, ())[1], lambda number: starts[bisect_right(starts, number) - 1])
    return {start: "\n\n".join(document.lines[number] for number in numbers) for start, numbers in below}


def _removed(document: Document, entries: Iterable[Entry], emptied: Collection[str]) -> tuple[list[str], list[int]]:
    """The lines that stay, and where a rule went because it would have stood right below another."""
    gone = {number for entry in entries for number in entry.span}
    if not gone:
        return list(document.lines), []
    gone |= {n for lead, members in document.leads.items() if gone.issuperset(members) for n in lead}
    gone |= _bare_headings(document, gone, emptied)
    kept: list[str] = []
    rules = []
    last_words, gap = "", False
    for number, line in enumerate(document.lines):
        rule = gap and bool(_RULE.match(line))
        if number in gone:
            gap = True
        elif rule and line == last_words:
            rules.append(number)
        elif line.strip():
            kept += [""] if rule and kept and kept[-1].strip() else []  # or it would underline the line above
            kept.append(line)
            last_words, gap = line, False
        elif not gap or (kept and kept[-1].strip()):
            kept.append(line)
    if gap and kept and not kept[-1].strip():
        kept.pop()
    return kept, rules


def with_pointer(document: Document, lines: list[str], files: Sequence[str]) -> list[str]:
    """Hot memory says where the rest went, near the top, where no appended line can join it."""
    if not files:
        return lines
    at = next((number for number, line in enumerate(lines) if line.startswith(POINTER)), None)
    earlier = "" if at is None else lines[at]
    names = list(dict.fromkeys([*_named_files(earlier), *files]))
    more = " and the files beside them" if len(names) > NAMED_FILES or "beside" in earlier else ""
    pointer = POINTER + ", ".join(f"`{name}`" for name in names[-NAMED_FILES:]) + more + _POINTER_END
    if at is not None:
        return [*lines[:at], pointer, *lines[at + 1 :]]
    at = first_body_line(lines)
    if document.title and lines[: document.title.end] == document.lines[: document.title.end]:
        at = document.title.end
    return lines[:at] + ([""] if at else []) + [pointer] + ([""] if "".join(lines[at : at + 1]) else []) + lines[at:]


def without_pointer(text: str, points_at_entries: Callable[[str], bool]) -> str:
    """The text without a pointer whose files have all been emptied."""
    document = parse(text)
    for number, line in enumerate(document.lines):
        if line.startswith(POINTER) and not any(map(points_at_entries, _named_files(line))):
            return joined(document, remove(document, [Entry(line, number + 1)]))
    return text


def _named_files(pointer: str) -> list[str]:
    return re.findall(r"`([^`]+\.md)`", pointer)


def without_blank_runs(document: Document) -> str:
    """Two blank lines say no more than one, outside code and front matter."""
    inside = {n for block in document.blocks for n in range(block.start, block.end)}
    lines = document.lines
    first = max(1, first_body_line(lines))
    spare = {n for n in range(first, len(lines)) if n not in inside and not (lines[n] + lines[n - 1]).strip()}
    return joined(document, [line for number, line in enumerate(lines) if number not in spare])


def joined(document: Document, lines: Sequence[str]) -> str:
    """As text; a last line that had no line end, and is still the last, gets none."""
    unended = not document.ends_line and lines[-1:] == document.lines[-1:]
    return "\n".join(lines) + ("" if unended or not lines else "\n")


def _bare_headings(document: Document, gone: set[int], emptied: Collection[str]) -> set[int]:
    bare: set[int] = set()
    staying = 0  # the level of the nearest heading below that stays
    touched = 0  # the same for one that goes
    for section in reversed(document.sections[1:]):
        heading = section.trail[-1]
        own = range(section.start, section.start + heading.raw.count("\n") + 1)
        body = [n for n in range(own.stop, section.end) if document.lines[n].strip()]
        lost = section.start in gone or touched > heading.level or any(n in gone for n in body)
        empty = staying <= heading.level and all(n in gone or _RULE.match(document.lines[n]) for n in body)
        standard = heading.level <= 2 and _TEMPLATE_HEADING.match(heading.title) and heading.raw not in emptied
        if section.start in gone or (lost and empty and not standard):
            bare.update(own)
            touched = heading.level
        else:
            staying, touched = heading.level, 0
    return bare


def _inserted(document: Document, arrivals: Sequence[Arrival], guarded: bool) -> str:
    finder = _Finder(document)
    order: dict[object, int] = {}
    slots: dict[int, list[tuple[tuple[int, ...], int, Entry]]] = defaultdict(list)
    for arrival in arrivals:
        entry = arrival.entry
        at, depth = finder.position(arrival)
        group = [order.setdefault(_titles(entry.trail[:n]), len(order)) for n in range(1, len(entry.trail) + 1)]
        above = finder.ending_at.get(at)
        continues = bool(entry.header and above and above.header == entry.header)
        rank = (-depth, *group, -1, _headed(entry), not continues)
        slots[at].append((rank, depth, entry))
    lines: list[str] = []
    done = 0
    for at in sorted(slots):
        lines += document.lines[done:at]
        done = at
        lines += _closer(document) if at == len(document.lines) else []
        last = finder.ending_at.get(at)
        for _, depth, entry in sorted(slots[at], key=lambda slot: slot[0]):
            lines += _lead(lines, last, entry, depth, guarded)
            lines += entry.raw.split("\n") + (_closer(parse(entry.raw)) if guarded else [])
            lines += ["", entry.rule] if entry.rule else []
            last = Entry(entry.rule, trail=entry.trail) if entry.rule else entry
        below = "".join(document.lines[at : at + 1])
        follower = finder.starting_at.get(at)
        if below.strip() and not (last and follower and _adjoin(last, follower)):
            lines.append("")
    return joined(document, lines + document.lines[done:])


def _lead(lines: Sequence[str], last: Entry | None, entry: Entry, depth: int, guarded: bool) -> list[str]:
    """What goes before an entry: a blank line, missing headings, its table's header."""
    blank = [""] if lines and lines[-1].strip() else []
    before = _titles(last.trail) if last else ()
    while depth < len(entry.trail) and _titles(entry.trail[: depth + 1]) == before[: depth + 1]:
        depth += 1
    lead = [line for heading in entry.trail[depth:] for line in ("", *heading.raw.split("\n"))]
    if lead:
        lead = blank + lead[1:] + ([] if is_bullet(entry.raw) else [""])
    elif (guarded and not (entry.header and last and _adjoin(last, entry))) or _would_join(last, entry):
        lead = [*blank, _SEPARATOR, ""]
    elif last and _adjoin(last, entry):
        return []
    elif not (last is None and lines and lines[-1].startswith("##") and is_bullet(entry.raw)):
        lead = blank
    if not entry.header:
        return lead
    return lead + entry.header.split("\n") + ([] if entry.kind == "row" else [""])


def _would_join(last: Entry | None, entry: Entry) -> bool:
    """A bullet of its own must not come to stand in a list that begins "Never:"."""
    return bool(last and last.header and last.kind == "item" and not entry.header and is_bullet(entry.raw))


def _adjoin(first: Entry, second: Entry) -> bool:
    if first.header or second.header:
        return first.header == second.header
    return is_bullet(first.raw) and is_bullet(second.raw)


def _closer(document: Document) -> list[str]:
    """The line that ends a code block, comment or raw HTML which the document leaves open."""
    if not document.blocks or (last := document.blocks[-1]).kind not in ("code", "html"):
        return []
    first, *rest = [line.strip() for line in document.lines[last.start : last.end]]
    if fence := re.match(r"`{3,}|~{3,}", first):
        return [] if rest and rest[-1].startswith(fence[0]) and not rest[-1].strip("`~") else [fence[0]]
    raw = _RAW_TAG.match(first)
    end = f"</{raw[1].lower()}>" if raw else next((end for start, end in _HTML_ENDS if re.match(start, first)), "")
    return [end] if end and end not in "\n".join([first, *rest]).lower() else []


def _headed(entry: Entry) -> bool:
    return entry.kind in ("block", "aside") and entry.raw.startswith("#")


def _titles(trail: Sequence[Heading]) -> tuple[str, ...]:
    return tuple(heading.title for heading in trail)


class _Finder:
    """Where in a document an entry belongs."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.sections = {_titles(section.trail): section for section in document.sections}
        self.ending_at = {part.span.stop: part for part in document.parts}
        self.starting_at = {part.span.start: part for part in document.parts}
        self.last_of = {(_titles(part.trail), part.header): part.span.stop for part in document.parts}
        self.last_in = {document.section_at(part.span.start).start: part.span.stop for part in document.parts}
        self.line_ends = {document.lines[end - 1]: end for end in sorted(document.block_ends) if end}
        self.last_below = {_titles(s.trail[:n]): s for s in document.sections for n in range(len(s.trail) + 1)}

    def position(self, arrival: Arrival) -> tuple[int, int]:
        """The line to insert at, and how many of the entry's headings are in force there."""
        entry, wanted = arrival.entry, _titles(arrival.entry.trail)
        if arrival.after == TOP and not wanted and not self.document.title:
            lines = self.document.lines
            return min(2, len(lines)) if lines and lines[0].startswith(POINTER) else 0, 0
        if (at := self.line_ends.get(arrival.after)) and self._may_follow(entry, at):
            return at, len(wanted)
        depth = next(n for n in range(len(wanted), -1, -1) if wanted[:n] in self.sections)
        if depth < len(wanted) or _headed(entry):
            return self._end(self.last_below[wanted[:depth]]), depth
        section = self.sections[wanted]
        at = self.last_of.get((wanted, entry.header)) if entry.header else None
        return at or self.last_in.get(section.start) or self._end(section), depth

    def _may_follow(self, entry: Entry, at: int) -> bool:
        section, above = self.document.section_at(at - 1), self.ending_at.get(at)
        if _headed(entry):
            return at == self._end(section) and _titles(section.trail[: len(entry.trail)]) == _titles(entry.trail)
        in_table = (above.header if above else "") or (self.starting_at.get(at) or Entry("")).header
        fits = not in_table or (above is not None and in_table == entry.header)
        return fits and _titles(section.trail) == _titles(entry.trail)

    def _end(self, section: Section) -> int:
        at = section.end
        while at > section.start and not self.document.lines[at - 1].strip():
            at -= 1
        return at
