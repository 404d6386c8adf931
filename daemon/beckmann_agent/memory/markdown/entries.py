"""An entry, and what its own text says about it. Nothing here reads a file or the time."""

import hashlib
import re
import textwrap
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from beckmann_agent.language.dates import anchored, dates
from beckmann_agent.memory.markdown.blocks import MARKER
from beckmann_agent.storage import markup

Kind = Literal["item", "paragraph", "row", "block", "pattern", "aside"]
Origin = Literal["user", "model", "other"]

ANALYSIS_ID = re.compile(r"BKM-\d{8}-\d{3,}(?:-EXT)?")
UNVERIFIED = "Unverified analysis"
LOG_TAG = "#beckmann-log"
_STAMP = re.compile(r" ?<!-- beckmann: (user|model) (\d{4}-\d\d-\d\d)(?: via ([\w ]+))? -->")
_COMMENT = re.compile(r"[ \t]*<!--(?:(?!<!--).)*?-->[ \t]*$", re.MULTILINE)
_MARKER = re.compile(rf"{MARKER.pattern}|\s*#{{1,6}}\s+")
_USED = re.compile(r"[(（]\s*(?:used|使用)\s*(\d{1,9})\s*[x×次]\s*[)）]", re.IGNORECASE)
_COUNTER = re.compile(r"[(（]\s*(?:used|confirmed|corrected|使用|已确认)\s*[\dx×次 -]*[)）]|#pinned\b", re.IGNORECASE)
_CORRECTED = re.compile(r"\(corrected (\d\d)-(\d\d)\)", re.IGNORECASE)
_CONFIRMED_WORDS = (
    r"confirmed|pinned|permanent|已确认|已確認|确认的|確認済|확인된|bestätigt|подтвержд[её]нн|confirmad[ao]|confirmé"
    r"|confermat[aeio]|bevestigd"
)
_CONFIRMED_HEADING = re.compile(rf"(?<![a-zа-я未待-])(?:{_CONFIRMED_WORDS})", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|to be|nicht|no|non|не|pending|awaiting)\b|[未待]", re.IGNORECASE)
_CONFIRMED_MARK = re.compile(
    rf"[(（]\s*(?:{_CONFIRMED_WORDS})[\s\d:：/.-]*[)）]|(?<!\S)#pinned\b|Confirmed\W{{1,6}}yes\b", re.IGNORECASE
)
_RECENT_HEADING = re.compile(r"\brecent|最近|近期|kürzlich|letzte|недавн|последни|récent|reciente", re.IGNORECASE)
_REFERENCE = re.compile(r"&#(\d{3,6});")
_FIELD = re.compile(r"^- \*\*(.+?)\*\*: ?(.*)$", re.MULTILINE)
_STRUCK = re.compile(r"- ~~(.*)~~ \((.*)\)", re.DOTALL)
_RETIRED = re.compile(
    r"- ~~(?P<text>.*?)~~ \((?P<retired>\d{4}-\d\d-\d\d), from (?P<source>.+?\.md), (?:project (?P<project>.+?), )?"
    r"(?:said (?P<said>\d{4}-\d\d-\d\d), )?(?P<reason>.*)\)",
    re.DOTALL,
)
_PROJECT_FILE = re.compile(r"(?:archive/)?projects/([^/]+?)(?:\.md|/.*)")


class Retired(NamedTuple):
    """What a line of history says of itself."""

    text: str
    said: date | None = None
    retired: date | None = None
    source: str = ""
    project: str | None = None
    reason: str = ""


class Heading(NamedTuple):
    level: int
    title: str
    raw: str

    @classmethod
    def named(cls, title: str, level: int = 2) -> "Heading":
        return cls(level, title, f"{'#' * level} {title}")

    @property
    def recent(self) -> bool:
        return bool(_RECENT_HEADING.search(self.title))

    @property
    def confirmed(self) -> bool:
        return bool(_CONFIRMED_HEADING.search(self.title)) and not _DENIAL.search(re.split(r"[(（]", self.title)[0])


@dataclass(frozen=True)
class Entry:
    """What a reader would call one entry. `raw` is its lines as written, joined by `\\n`."""

    raw: str
    line: int = 0
    kind: Kind = "item"
    trail: tuple[Heading, ...] = ()  # the headings above it, without the file's title
    header: str = ""  # the line that introduces its list or table, and a row's two header lines
    children: tuple["Entry", ...] = ()  # the bullets and paragraphs of a block
    rule: str = ""  # while it moves: the horizontal rule that leaves with it

    @property
    def span(self) -> range:
        """Its lines, counted from 0."""
        return range(self.line - 1, self.line + self.raw.count("\n"))

    @cached_property
    def text(self) -> str:
        if self.kind == "pattern":
            return _REFERENCE.sub(_character, _unescaped(self.fields.get("Description", ""))) or self.pattern_id
        if self.kind == "row":
            return " | ".join(filter(None, _cells(self.raw)))
        marker = _MARKER.match(self.raw)
        first, _, rest = _COMMENT.sub("", self.raw[marker.end() if marker else 0 :]).partition("\n")
        text = f"{first.strip()}\n{textwrap.dedent(rest)}".strip().removesuffix("\n---").rstrip()
        return _REFERENCE.sub(_character, _unescaped(text) if _STAMP.search(self.raw) else text)

    @property
    def context(self) -> str:
        """The headings above it, what introduces its list or table, and a row's column names."""
        lead, columns = self.header, ""
        if self.kind == "row" and self.header:
            *above, names, _ = self.header.split("\n")
            lead, columns = " ".join(above), " | ".join(_cells(names))
        return " › ".join(filter(None, [*(heading.title for heading in self.trail), " ".join(lead.split()), columns]))

    @cached_property
    def for_prompt(self) -> str:
        """With its context where it would mislead alone: a row, a bullet under "Never:", a project's rule."""
        scoped = self.trail and self.trail[0].title.startswith(("From projects/", "From domains/"))
        stamp = None if self.children else _STAMP.search(self.raw)
        text = anchored(self.text, day) if stamp and (day := first_date(stamp[2])) else self.text
        return f"{text} ({self.context})" if self.header or scoped else text

    @cached_property
    def key(self) -> str:
        return key_of(self.text)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """A use of any part is a use of the whole."""
        return tuple(dict.fromkeys([self.key, *(child.key for child in self.children)]))

    @cached_property
    def origin(self) -> Origin:
        """Our entries carry a stamp, so that this survives the loss of the state folder."""
        stamp = None if self.children else _STAMP.search(self.raw)
        return "other" if stamp is None else "user" if stamp[1] == "user" else "model"

    @property
    def via(self) -> str:
        """The coding agent in which a hook heard it."""
        stamp = None if self.children else _STAMP.search(self.raw)
        return (stamp and stamp[3]) or ""

    @cached_property
    def confirmed(self) -> bool:
        above = (*self.trail, Heading.named(self.header)) if self.kind == "item" else self.trail
        return self.kind != "aside" and (bool(_CONFIRMED_MARK.search(self.raw)) or any(h.confirmed for h in above))

    @property
    def superseded(self) -> bool:
        return self.origin != "other" and self.raw.startswith("- ~~") and "~~ (" in self.raw

    @cached_property
    def retired(self) -> Retired | None:
        if not self.superseded:
            return None
        if found := _RETIRED.match(line := f"- {self.text}"):
            in_file = _PROJECT_FILE.fullmatch(found["source"])
            said, retired = first_date(found["said"] or ""), first_date(found["retired"])
            project = found["project"] or (in_file[1] if in_file else None)
            return Retired(found["text"], said, retired, found["source"], project, found["reason"])
        struck = _STRUCK.match(line)
        return Retired(struck[1], reason=struck[2]) if struck else Retired(self.text)

    @cached_property
    def counter(self) -> int:
        """Another agent's `(used 6x)`."""
        return sum(map(int, _USED.findall(self.raw)))

    @property
    def analysis_id(self) -> str | None:
        return _analysis_id(self.text)

    @property
    def tentative(self) -> bool:
        return self.origin == "model" and self.text.startswith(UNVERIFIED)

    @property
    def is_hot(self) -> bool:
        """False for a pattern block that has decayed where it stands."""
        return self.kind != "pattern" or self.fields.get("Tier", "HOT") == "HOT"

    @property
    def pattern_id(self) -> str:
        found = re.match(r"<!-- pattern:(.+?) -->", self.raw)
        return found[1] if found else ""

    @cached_property
    def fields(self) -> dict[str, str]:
        """A pattern block's `- **Name**: value` lines."""
        return {name: value.strip() for name, value in _FIELD.findall(self.raw)}

    def written(self, today: date) -> date | None:
        """The day that it gives for itself. A day still to come is its subject, not its age."""
        if stamp := _STAMP.search(self.raw):
            return first_date(stamp[2])
        if self.kind == "pattern":
            return first_date(self.fields.get("Updated", ""))
        if found := _CORRECTED.search(self.raw):
            days = (first_date(f"{today.year - back}-{found[1]}-{found[2]}") for back in (0, 1))
        else:
            places = (self.raw.partition("\n")[0], *(heading.title for heading in reversed(self.trail)))
            days = (first_date(place) for place in places)
        return next((day for day in days if day and day <= today + timedelta(days=1)), None)


def key_of(text: str) -> str:
    """Equal for an entry in any tier, whatever its counters say; it gives the text away to nobody."""
    plain = _analysis_id(text) or " ".join(statement(text).casefold().split()).rstrip(".。!！ ")
    return hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).hexdigest()


def statement(text: str) -> str:
    """The text without counters and `#pinned`."""
    return _COUNTER.sub("", text).strip()


def first_date(text: str) -> date | None:
    return next((each.day for each in dates(text) if each.day and each.kind == "full"), None)


def starts_with_date(text: str) -> bool:
    return any(each.start == 0 and each.day and each.kind == "full" for each in dates(re.sub(r"^\W+", "", text)))


def bullet(text: str, origin: str, day: date, via: str = "") -> str:
    """Our own entry for any text. Further lines stay inside the bullet; indented ones become code."""
    first, *rest = [line.rstrip() for line in text.strip().splitlines()]
    if any(line.startswith((" ", "\t", "```", "~~~")) for line in rest):
        rest = markup.fenced("\n".join(rest)).split("\n")
    else:
        rest = [markup.inline(line) for line in rest if line]
    head = f"- {markup.inline(first)} <!-- beckmann: {origin} {day.isoformat()}{f' via {via}' * bool(via)} -->"
    return "\n".join([head, *(f"  {line}".rstrip() for line in rest)])


def struck_out(entry: Entry, note: str, day: date) -> str:
    """The entry as history: people can read it, and no prompt or search takes it for true."""
    origin = "model" if entry.origin == "model" else "user"
    return f"- ~~{markup.inline(entry.text)}~~ ({markup.inline(note)}) <!-- beckmann: {origin} {day.isoformat()} -->"


def _analysis_id(text: str) -> str | None:
    found = ANALYSIS_ID.search(text) if "#beckmann" in text and not text.startswith("~~") else None
    return found[0] if found else None


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]


def _unescaped(text: str) -> str:
    """Undo `markup.inline`."""
    first, newline, rest = text.partition("\n")
    if rest.startswith("```"):
        return _unescaped(first) + newline + "\n".join(rest.split("\n")[1:-1])
    parts = re.split(r"((?<![`\\])`[^`\n]+`(?!`))", text)
    escape = re.compile(r"\\([<\[(:%`]|\\(?=[<\[(:%\\]))|^\\(?=[#>|+*_=~-])|(?<=\d)\\(?=[.)](?:\s|$))", re.MULTILINE)
    parts[::2] = (escape.sub(r"\1", part) for part in parts[::2])
    return "".join(parts)


def _character(reference: re.Match[str]) -> str:
    """A file in a legacy code page holds other characters as references, which is how Markdown reads them too."""
    character = chr(int(reference[1]))
    return character if character.isprintable() and not character.isascii() else reference[0]
