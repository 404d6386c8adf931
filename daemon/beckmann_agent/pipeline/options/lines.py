"""Finds the options in a question's text, also where they are only nearly front matter.

Options at the start or the end are applied. One that stands where it may as well be pasted text is refused, because
neither ignoring it nor obeying it is safe. Tickets and letters write `Project:`, and the manual `project:`, so where
the place leaves doubt, the first letter decides.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, takewhile

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.options.in_passing import stray_options
from beckmann_agent.pipeline.options.values import (
    GUARDED,
    NAMES,
    OPTIONS,
    QUOTES,
    decision,
    folded,
    meant_key,
    refuse_repeats,
)
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.markup import code_lines, shorten

_INTRODUCES = (":", "：")  # pasted text
_LONGEST_NAME = 4  # words; "Project: the kitchen that we began last year" is part of a question
_ENTRY = re.compile(
    rf"(?P<indent>\s*+)(?:[-*+•]\s+)?(?P<open>[\[(])?[{QUOTES}*_]*+(?P<key>[^\W_][\w -]{{0,39}}?)[{QUOTES}*_]*+"
    r"\s*+(?:::?|[：=])(?:\*\*|__)?(?P<value>.*)"
)
_RULE = re.compile(r"\s*+(?:(?:\\?[-‐-―−－*_=+.…─] ?){2,}+|[–—―−－─…])\s*")
_COMMENTED = re.compile(r"\s*+(?:#++|%%|//|<!--)(.*?)(?:%%|-->)?")
_ITEM = re.compile(r"\s*+- +\S.*")
_AS_YAML = re.compile(r"""(?s)[|>][-+\d]*+[ \t]*+(?:\n.*)?|"(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^']|'')*)'|\[".*"\]""")
_REMEDY = (
    "Put options at the very top, one to a line, between two `---` lines. "
    "If this is part of the question, put `>` before its line."
)


@dataclass(frozen=True)
class _Entry:
    key: str
    value: str
    line: str
    number: int = 0
    fenced: bool = False

    @cached_property
    def option(self) -> str | None:
        """The one that it is or misspells. Outside fences, it takes a value that such an option could have."""
        words = len(self.value.partition(" #")[0].split())
        if self.fenced and words and self.key in OPTIONS:
            return self.key
        if not 0 < words <= _LONGEST_NAME or re.search(r"\?$|\w\(|^\S+, ", self.value):
            return None
        near = meant_key(self.key)
        if near in ("escalate", "fresh"):
            is_flag = decision(self.value) is not None or (self.key == "escalate" and self.is_lower)
            return near if words == 1 and is_flag else None
        is_another_word = self.key.startswith(("project", "thread")) and self.key.isalpha() and self.key != near
        return near if near in NAMES and not is_another_word and not self.line.startswith("Person:") else None

    @property
    def is_lower(self) -> bool:
        return self.key in self.line[: len(self.line) - len(self.value)]

    @property
    def is_consent(self) -> bool:
        return self.option == "escalate" and decision(self.value) is True

    @property
    def is_guarded(self) -> bool:
        return self.key in GUARDED and self.option is not None and not self.is_consent


def read(text: str) -> tuple[dict[str, object], str]:
    """The keys as they are written, and the text without them."""
    fields: dict[str, object] = {}
    lines = text.split("\n")
    if found := front_matter.find(text):
        first, last = (text.count("\n", 0, place) for place in found.span(1))
        fields = _loaded(lines, range(first, last))
        lines[: last + 1] = [""] * (last + 1)
    elif sum(1 for line in lines if _RULE.fullmatch(line)) == 1:
        front_matter.split(text)  # refuses a block that is never closed
    settled = _settled(fields)
    for block, fences in [*_blocks(lines)]:
        entries = [*_entries(lines, block, fenced=len(fences) == 2)]
        if not {each.option for each in entries} - {None, *settled}:
            continue
        if _is_meant(lines, entries, block, fences):
            more = _loaded(lines, block)
            refuse_repeats([*(key for key in fields if fields[key]), *more])
            fields |= more
            for number in (*block, *fences):
                lines[number] = ""
        else:
            _refuse_block(lines, entries, settled)
    _refuse_opening(lines, _settled(fields))
    _refuse_in_passing(lines, _settled(fields))
    kept = (line for line, written in zip(lines, text.split("\n"), strict=True) if line == written)
    return fields, "\n".join(kept)


def _settled(fields: dict[str, object]) -> set[str]:
    """The options whose like in the text is only text. A no further down still puts a yes in doubt."""
    given = {folded(key): value for key, value in fields.items() if value}
    return given.keys() - ({"escalate"} if decision(given.get("escalate")) else set())


def _blocks(lines: Sequence[str]) -> Iterator[tuple[range, list[int]]]:
    """Each run of `key: value` lines that is not quoted or code, with the rules around it."""
    code = code_lines(lines)
    start = None
    for number, line in enumerate([*lines, ""]):
        is_keyed = number not in code and _entry(line) is not None
        if start is None:
            start = number if is_keyed else None
        elif not is_keyed and not _continues(lines, number):
            yield (
                range(start, number),
                [*_rule(lines, range(start - 1, -1, -1)), *_rule(lines, range(number, len(lines)))],
            )
            start = None


def _continues(lines: Sequence[str], number: int) -> bool:
    """An item of a list under a key that has no value on its own line."""
    if number == len(lines) or not _ITEM.fullmatch(lines[number]) or _RULE.fullmatch(lines[number]):
        return False
    above = _entry(lines[number - 1])
    return not (above and above[1])


def _rule(lines: Sequence[str], numbers: range) -> list[int]:
    nearest = next((number for number in numbers if lines[number].strip()), None)
    return [nearest] if nearest is not None and _RULE.fullmatch(lines[nearest]) else []


def _entry(line: str) -> tuple[str, str] | None:
    if line.lstrip().startswith("`") or not (found := _ENTRY.fullmatch(line)):
        return None
    key, value = found["key"].lower(), found["value"].strip()
    if len(key.split()) > 2 or value.startswith("//"):
        return None
    return key, value[:-1].strip() if found["open"] and value.endswith((")", "]")) else value


def _entries(lines: Sequence[str], block: range, *, fenced: bool) -> Iterator[_Entry]:
    starts = [number for number in block if _entry(lines[number])]
    for start, end in zip(starts, [*starts[1:], block.stop], strict=True):
        key, value = _entry(lines[start]) or ("", "")
        yield _Entry(key, " ".join([value, *lines[start + 1 : end]]).strip(), lines[start], start, fenced)


def _is_meant(lines: Sequence[str], entries: list[_Entry], block: range, fences: list[int]) -> bool:
    """A yes counts at the very top, or between two rules under a heading: a pasted ticket can say `Escalate: yes`."""
    is_fenced, consents = len(fences) == 2, any(each.is_consent for each in entries)
    if not is_fenced and not all(each.option or each.key == "question" for each in entries):
        return False
    above = [*islice(_words(lines, range(block.start - 1, -1, -1)), 2)]
    if not above or (len(above) == 1 and above[0].startswith("#")):
        return is_fenced or not consents or not (above or lines[block.start].startswith(("    ", "\t")))
    if consents or above[0].endswith(_INTRODUCES):
        return False
    is_last = not any(_words(lines, range(block.stop, len(lines))))
    return (len(above) == 1 and is_fenced) or (is_last and any(map(_is_ours, entries)))


def _is_ours(entry: _Entry) -> bool:
    """Away from the top. `Thread: main` and `Persona: Busy mum` are somebody's text."""
    is_plain = entry.key == "escalate" or re.fullmatch("[a-z0-9_-]+", entry.value)
    return bool(entry.option and (entry.is_lower or (entry.is_guarded and is_plain)))


def _words(lines: Sequence[str], numbers: range) -> Iterator[str]:
    stripped = (lines[number].strip() for number in numbers)
    return (line for line in stripped if line and not _RULE.fullmatch(line))


def _refuse_block(lines: Sequence[str], entries: list[_Entry], settled: set[str]) -> None:
    """Among the keys of a pasted file or ticket, `project` or `escalate: yes` is only text."""
    above = next(_words(lines, range(entries[0].number - 1, -1, -1)), "")
    alone = all(each.option for each in entries) and not above.endswith(_INTRODUCES)
    asks = any(each.key == "question" for each in entries)
    for each in entries:
        if each.is_guarded:
            is_stray = alone or (_is_ours(each) and (asks or not each.line.lstrip().startswith('"')))
        else:
            is_stray = _is_ours(each) if alone else not above and each.key in OPTIONS and each.is_lower
        if is_stray and each.option not in (None, *settled):
            raise _stray(each.number, each.line)


def _refuse_opening(lines: Sequence[str], settled: set[str]) -> None:
    """Where options belong, less is needed: one in a comment or a code block, or with no usable value."""
    filled = [number for number, line in enumerate(lines) if line.strip() and not _RULE.fullmatch(line)]
    code = code_lines(lines)
    if filled and filled[0] in code:
        inner = [*takewhile(code.__contains__, filled)][1:-1]
        entries = [_Entry(*(_entry(lines[number]) or ("", "")), lines[number], number) for number in inner]
        for each in entries if all(each.option for each in entries) else ():
            if each.is_guarded and each.key not in settled:
                raise _stray(each.number, each.line)
    for number in takewhile(lambda number: number not in code, filled):
        comment = _COMMENTED.fullmatch(lines[number].rstrip())
        line = (comment[1] if comment else lines[number]).strip()
        if _attempted(line, in_comment=bool(comment)) not in (None, *settled):
            raise _stray(number, lines[number])
        if not comment:
            return


def _attempted(line: str, *, in_comment: bool) -> str | None:
    entry = _Entry(*(_entry(line) or ("", "")), line)
    if in_comment:
        return entry.option if entry.is_lower else None
    asks = entry.value.endswith("?") and not re.match(r"\S+ [A-Z]\w", entry.value)  # "thread: how do I join one?"
    is_tried = entry.key in (*NAMES, "escalate") and (entry.is_lower or (entry.key == "persona" and entry.value))
    return entry.key if is_tried and not (entry.option or asks or re.search(r"\w\(", entry.value)) else None


def _refuse_in_passing(lines: Sequence[str], settled: set[str]) -> None:
    code = code_lines(lines)
    for number, line in enumerate(lines):
        if number not in code and not line.lstrip().startswith(">") and not _is_own_line(line):
            for key, words in stray_options(line):
                if key not in settled:
                    raise _stray(number, words)


def _is_own_line(line: str) -> bool:
    """One option and no more, which its block has been judged for."""
    found = _entry(line)
    return bool(found and _Entry(*found, line).option and not re.search("[:=]", found[1]))


def _stray(number: int, text: str) -> UsageError:
    cause = f"“{shorten(text, 60)}” on line {number + 1} looks like an option, but cannot be told from the question."
    return UsageError(cause, _REMEDY)


def _loaded(lines: Sequence[str], block: range) -> dict[str, object]:
    """Our own entries are spelled as YAML first. Each keeps its line, for the parser's messages."""
    margin = min((len(lines[n]) - len(lines[n].lstrip()) for n in block if _entry(lines[n])), default=0)
    inner = [line[margin:] if not line[:margin].strip() else line for line in lines[block.start : block.stop]]
    heads = [0] * len(inner)
    for number, line in enumerate(inner):
        heads[number] = number if line[:1].strip() and (_entry(line) or not _ITEM.match(line)) else heads[number - 1]
    parts = [[inner[n] for n in numbers] for _, numbers in groupby(range(len(inner)), heads.__getitem__)]
    refuse_repeats([each[0] for part in parts if (each := _entry(part[0]))])
    text = "".join(f"{_as_yaml(part)}\n" for part in parts)
    return front_matter.split("\n" * (block.start - 1) + f"---\n{text}---\n", as_written=True)[0]


def _as_yaml(part: list[str]) -> str:
    key, value = _entry(part[0]) or ("", "")
    if not meant_key(key):
        return "\n".join(part)
    whole = "\n".join([value, *part[1:]]).strip()
    is_list = not value and _ITEM.match(whole)
    if key == "question" and not is_list and not _AS_YAML.fullmatch(whole):
        # As YAML, ` #` would end it, a leading `!` or `&` would take its first word, and `: ` would be an error.
        text = re.sub(r"[ \t]*\n[ \t]*", "\n", whole)
        return f"question: {front_matter.scalar(text[1:-1] if re.fullmatch('“[^“”]*”', text) else text)}" + "\n" * (
            len(part) - 1
        )
    is_numbered = key in NAMES and re.search(r" #\d", value)
    if is_numbered or (key != "question" and re.match(r"\[\[[^\[\]]*\]\]$|\[[^\]]*\]\(|#\S|[@!`&]", value)):
        value = front_matter.scalar(value)
    if key != "question" and re.search(r"[:=] ", value.partition(" #")[0]):
        raise UsageError(f"The line “{shorten(part[0], 60)}” has more than one option.", "Give each its own line.")
    return "\n".join([f"{key}: {value}", *(line.expandtabs(2) for line in part[1:])])
