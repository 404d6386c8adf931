"""Finds the options in a question's text, also where they are only nearly front matter.

Options at the start or the end are applied. One that stands where it may as well be pasted text is refused, because
neither ignoring it nor obeying it is safe.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, takewhile

from beckmann_agent.errors import UsageError
from beckmann_agent.pipeline.question import YES_WORDS
from beckmann_agent.service.inbox.option_values import OPTIONS, QUOTES, folded, meant_key, refuse_repeats
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.markup import shorten

_GUARDED = ("escalate", "persona")  # never dropped, wherever they stand
_INTRODUCES = (":", "：")  # pasted text
_LONGEST_NAME = 4  # words; "Project: the kitchen that we began last year" is part of a question
_MOST_WORDS = {"fresh": 1, "escalate": 20}
_ENTRY = re.compile(
    rf"(?P<indent>\s*+)(?:[-*+•]\s+)?(?P<open>[\[(])?[{QUOTES}*_]*+(?P<key>[^\W_][\w -]{{0,39}}?)[{QUOTES}*_]*+"
    r"\s*+(?:::?|[：=])(?:\*\*|__)?(?P<value>.*)"
)
_RULE = re.compile(r"\s*+(?:(?:\\?[-‐-―−－*_=+.…─] ?){2,}+|[–—―−－─…])\s*")
_CODE_FENCE = re.compile(r"\s*+(`{3,}|~{3,})\s*+(\S*)\s*")
_ITEM = re.compile(r"\s*+- +\S.*")
_AS_YAML = re.compile(r"""(?s)[|>][-+\d]*+[ \t]*+(?:\n.*)?|"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|\[".*"\]""")
_IN_PASSING = re.compile(
    r"(?:^|[.?!,;(\[{？。—–]|--)\s*+"
    r"""(?:["“]?(?P<key>escalate|persona)["”]?(?:\s*+[:=：]++|\s++[-–—>]++\s|(?=\sno$))\s*+[^\s,;()]++"""
    r"""|--(?P<flag>no-deep|persona[ =]\S++))"""
    r"\s*+(?:$|[,;)\]}]|--|\w+\s*[:=])",
    re.IGNORECASE,
)
_REMEDY = (
    "Put options at the very top, between two `---` lines. If the line is part of the question, put it in backticks."
)


@dataclass(frozen=True)
class _Entry:
    key: str
    value: str
    lines: range
    fenced: bool = False

    @cached_property
    def option(self) -> str | None:
        """Outside fences, it takes a value that such an option could have."""
        words = len(self.value.partition(" #")[0].split())
        if self.fenced and words and self.key in OPTIONS:
            return self.key
        if not words or words > _MOST_WORDS.get(self.key, _LONGEST_NAME) or re.search(r"\?$|\w\(", self.value):
            return None
        near = meant_key(self.key) if self.key not in ("person", "personas", "deep") else None
        return near if self.key in OPTIONS or near in _GUARDED else None

    @property
    def is_consent(self) -> bool:
        return self.option == "escalate" and _says_yes(self.value)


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
    _refuse_in_passing(lines, _settled(fields))
    kept = (line for line, written in zip(lines, text.split("\n"), strict=True) if line == written)
    return fields, "\n".join(kept)


def _settled(fields: dict[str, object]) -> set[str]:
    """The options whose like in the text is only text. A no further down still puts a yes in doubt."""
    given = {folded(key): value for key, value in fields.items() if value}
    return given.keys() - ({"escalate"} if _says_yes(given.get("escalate")) else set())


def _says_yes(value: object) -> bool:
    return not {*re.findall(r"\w+", str(value).lower())}.isdisjoint(YES_WORDS)


def _blocks(lines: Sequence[str]) -> Iterator[tuple[range, list[int]]]:
    """Each run of `key: value` lines that is not quoted or code, with the rules or fences around it."""
    code = _code(lines)
    opening = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if (fence := _CODE_FENCE.fullmatch(lines[opening])) and fence[2] in ("", "yaml", "yml"):
        inner = [*takewhile(lambda number: not _CODE_FENCE.fullmatch(lines[number]), range(opening + 1, len(lines)))]
        if inner and all((each := _entry(lines[number])) and each[0] in OPTIONS for number in inner):
            yield range(inner[0], inner[-1] + 1), [opening, inner[-1] + 1]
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


def _code(lines: Sequence[str]) -> set[int]:
    inside, fence = set(), ""
    for number, line in enumerate(lines):
        marker = _CODE_FENCE.fullmatch(line)
        if fence or marker:
            inside.add(number)
        if marker:
            fence = "" if fence and marker[1].startswith(fence) else fence or marker[1]
    return inside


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
        yield _Entry(key, " ".join([value, *lines[start + 1 : end]]).strip(), range(start, end), fenced)


def _is_meant(lines: Sequence[str], entries: list[_Entry], block: range, fences: list[int]) -> bool:
    """Only a title may stand above options that give consent: a pasted ticket can end in `Escalate: yes`."""
    if len(fences) < 2 and not all(each.option or each.key == "question" for each in entries):
        return False
    above = [*islice(_words(lines, range(block.start - 1, -1, -1)), 2)]
    if not above or (len(above) == 1 and above[0].startswith("#")):
        return True
    is_placed = not any(_words(lines, range(block.stop, len(lines)))) or (len(above) == 1 and len(fences) == 2)
    return is_placed and not above[0].endswith(_INTRODUCES) and not any(each.is_consent for each in entries)


def _words(lines: Sequence[str], numbers: range) -> Iterator[str]:
    stripped = (lines[number].strip() for number in numbers)
    return (line for line in stripped if line and not _RULE.fullmatch(line) and not _CODE_FENCE.fullmatch(line))


def _refuse_block(lines: Sequence[str], entries: list[_Entry], settled: set[str]) -> None:
    """Among the keys of a pasted file or ticket, `project` or `escalate: yes` is only text."""
    above = next(_words(lines, range(entries[0].lines.start - 1, -1, -1)), "")
    alone = all(each.option for each in entries) and not above.endswith(_INTRODUCES)
    for each in entries:
        line = lines[each.lines.start]
        guarded = each.option in _GUARDED and not each.is_consent
        if each.option not in (None, *settled) and (alone or guarded or (not above and line.startswith(OPTIONS))):
            raise _stray(each.lines.start, line)


def _refuse_in_passing(lines: Sequence[str], settled: set[str]) -> None:
    code = _code(lines)
    for number, line in enumerate(lines):
        if number not in code and not line.lstrip().startswith(">") and not _is_own_line(line):
            for found in _IN_PASSING.finditer(re.sub(r"`[^`]*`", "", line)):
                key = (found["key"] or found["flag"]).lower().replace("no-deep", "escalate")
                if not key.startswith(tuple(settled & {*_GUARDED})):
                    raise _stray(number, found[0].strip(" .?!,;()[]{}-"))


def _is_own_line(line: str) -> bool:
    """One option and no more, which its block has been judged for."""
    found = _entry(line)
    return bool(found and _Entry(*found, range(0)).option and not re.search("[:=]", found[1]))


def _stray(number: int, text: str) -> UsageError:
    return UsageError(
        f"“{shorten(text, 60)}” on line {number + 1} looks like an option, but stands in the text.", _REMEDY
    )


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
    if key != "question" and re.match(r"\[\[[^\[\]]*\]\]$|\[[^\]]*\]\(|#\S|.* #\d|[@!`&]", value):
        value = front_matter.scalar(value)
    if key != "question" and re.search(r"[:=] ", value.partition(" #")[0]):
        raise UsageError(f"The line “{shorten(part[0], 60)}” has more than one option.", "Give each its own line.")
    return "\n".join([f"{key}: {value}", *(line.expandtabs(2) for line in part[1:])])
