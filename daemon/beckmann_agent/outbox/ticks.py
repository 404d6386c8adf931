"""Check boxes: how a user decides things in any editor."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from beckmann_agent.storage.markup import code_lines

# struck: it may mean "not this one". unclear: a mark such as Obsidian's `[/]` and `[?]`, or one beside its box.
State = Literal["empty", "ticked", "struck", "unclear"]

_CHECKS = "✓✔✅☑√🗸🗹🮱"
CROSSES = "✗✘✕✖❌❎"
_DONE = {*_CHECKS, *"xхχ×☒"}  # the second and third are Cyrillic and Greek
_TICKS = {*_DONE, *"vy*+•●■"}
_STRIKES = {*CROSSES, *"-–—~"}
_UNSEEN = re.compile("[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_BULLET = r"\s*+(?>(?:\\?[-*+]|[•‣⁃·∙◦▪‐-―−－＊\uf0b7]|\d++[.)])?)\s*+"
_BOX = re.compile(
    # `\[x]` is what becomes of outside text. An editor that does not know boxes escapes both brackets.
    rf"{_BULLET}(?:(?:[\[［【]|\\\[(?=[^\]]*\\\]))\s*+(?P<mark>[^\s\[\]］】\\]{{0,3}})\s*+\\?[\]］】](?!\()"
    rf"|(?P<glyph>[☐☒{_CHECKS}{CROSSES}]))(?P<label>.*)"
)
_BESIDE = re.compile(rf"^(?:[xXх×](?=\s)|\s*[{_CHECKS}])|\s[xXх×{_CHECKS}]\s*$")
_LEAD = re.compile(r"(?>(?:[\[({][^\])}]{1,12}[\])}]|[\W\d_]|\w\b)*)")
_TRAIL = re.compile(r"(?<=\w)\W++(?:\w\W*+)?$")
# What Dataview, Tasks, Kanban, TaskPaper, Org mode and todo.txt add to a line. Only these: `❌ DAY` means cancelled.
_DAY = r"[\[(]*\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?[\])]*"
_FINISHED = "(?i:done|complet(?:ed?|ion)|closed|checked|finished)"
_PLANNED = "(?:created|due|scheduled|start)"
_ON_ANY_BOX = rf"(?<=\s)(?:\^[\w-]+|#task|[➕📅⏳🛫] ?{_DAY})|\\?[\[(]{_PLANNED}:: ?{_DAY}\\?[\])]?"
_PASSIVE_STAMP = re.compile(rf"(?:{_ON_ANY_BOX})\s*$")
_STAMP = re.compile(
    rf"(?:{_ON_ANY_BOX}|(?:\\?[\[(]|(?<=\s)){_FINISHED}[: ]+\[*\d[\d:TZ+. -]*\\?[\])]*"
    rf"|@@?{_FINISHED}?[({{]\[*\d[^)}}]*[)}}]|[@#]{_FINISHED}|(?:<!--|%%) ?{_FINISHED}?[\d: -]*(?:-->|%%)"
    rf"|(?<=\s)(?:[{_CHECKS}–—@-] ?)?{_DAY}|[{_CHECKS}])\s*$"
)
_CANCELLED = re.compile(rf"(?:[{CROSSES}]|cancell?ed::) ?{_DAY}\\?[\])]?\s*$")
_LONGEST_STAMP = 120


@dataclass(frozen=True)
class Box:
    state: State
    label: str  # without a plugin's stamps, if it is ticked
    exact: bool = False  # `[x]`, which no outside text in a page of ours can spell


def box(label: str) -> str:
    return f"- [ ] {label}"


def read_box(line: str, *, is_task: bool = False) -> Box | None:
    """In a list of tasks, a mark such as `[*]` sets an item off and does not finish it."""
    if not (found := _BOX.match(_UNSEEN.sub("", line))):
        return None
    written = (found["mark"] or found["glyph"] or "").replace("☐", "")
    marks, label = {*unicodedata.normalize("NFKC", written).casefold()}, found["label"]
    if not marks:
        return Box("unclear" if _BESIDE.search(label) else "empty", label.strip())
    if not is_task and _CANCELLED.search(label):
        return Box("unclear", label.strip())
    if marks <= (_DONE if is_task else _TICKS):
        return Box("ticked", _without_stamps(label), exact=bool(re.match(rf"{_BULLET}\[[xX]\]", line)))
    return Box("struck" if marks <= _STRIKES else "unclear", label.strip())


def ticked(text: str, *, exact: bool = False) -> list[str]:
    """The labels of the ticked boxes, in order. Boxes in code blocks and quotes do not count."""
    return [each.label for _, _, each in _lines(text) if each and each.state == "ticked" and (each.exact or not exact)]


def unread(text: str, ours: re.Pattern[str], understood: Callable[[str], object] | None = None) -> dict[int, str]:
    """By number, the lines on which somebody has marked one of our labels in a way that decides nothing."""

    def is_unread(line: str, found: Box | None) -> bool:
        label = found.label if found else line
        lead = _LEAD.match(label)
        bare = label[lead.end() if lead else 0 :]
        if not found:
            return bool(ours.fullmatch(bare.strip()) or ours.fullmatch(_TRAIL.sub("", bare)))
        is_clear = found.state == "ticked" and (understood or ours.fullmatch)(label)
        is_open = found.state == "empty" and ours.fullmatch(_without_stamps(label, _PASSIVE_STAMP))
        return bool(ours.match(bare) or ours.match(label)) and not (is_clear or is_open)

    return {number: line for number, line, found in _lines(text) if is_unread(line, found)}


def _lines(text: str) -> Iterator[tuple[int, str, Box | None]]:
    lines = [(number, line, read_box(line)) for number, line in _outside_code(text)]
    untouched = {each.label.casefold() for _, _, each in lines if each and each.state == "empty"}
    for number, line, each in lines:
        # Outside text can spell `[✓] accept`, but it cannot take our own empty box away.
        is_twin = each and each.state == "ticked" and not each.exact and each.label.casefold() in untouched
        yield number, line, Box("unclear", each.label) if each and is_twin else each


def _outside_code(text: str) -> Iterator[tuple[int, str]]:
    lines = re.split(r"\r\n?|\n", text)
    code = code_lines(lines)
    for number, line in enumerate(lines):
        if number not in code and line.strip() and not line.lstrip().startswith(">"):
            yield number + 1, line


def _without_stamps(label: str, stamps: re.Pattern[str] = _STAMP) -> str:
    label = label.strip()
    while stamp := stamps.search(label, max(1, len(label) - _LONGEST_STAMP)):
        label = label[: stamp.start()].rstrip()
    return " ".join(label.split())
