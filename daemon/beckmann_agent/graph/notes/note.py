"""What one note says: its node's fields, and its links."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from beckmann_agent.graph.loading.document import field_name
from beckmann_agent.graph.notes.escapes import escaped, unescaped
from beckmann_agent.graph.notes.predicates import as_predicate, is_joined
from beckmann_agent.language.sentences import is_finished, sentences
from beckmann_agent.language.words import key
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.obsidian import CODE, WIKILINK, as_plain_markdown

ID_PROPERTY = "graph_id"  # many vaults already have an `id`, which is a time stamp
RELATIONS, ANOTHER = "Relations", "Another definition"
OWN_FIELDS = ("type", "status", "description")
Fields = dict[str, Any]

_NOT_PROSE = re.compile(rf"{CODE}|(?P<comment>(?s:%%.*?%%|<!--.*?-->|<%.*?%>))")
_LINK = re.compile(
    rf"(?<!\\){WIKILINK}"
    r"|!?\[(?P<label>[^\[\]\n]{0,300})\]\((?![a-zA-Z][\w+.-]*:)"
    r"(?P<file><[^<>\n]{1,600}>|(?:[^()\s]|\([^()\s]{0,99}\)){1,600})\)"
)
_WEB_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\([a-zA-Z][\w+.-]*:(?:[^()\s]|\([^()\s]{0,99}\)){1,2000}\)")
_PICTURE = re.compile(r"!\[[^\[\]\n]{0,300}\]\([a-zA-Z][\w+.-]*:[^()\s]*+\)")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|bmp|svg|webp|avif|heic|tiff?|mp[34]|m4a|wav|ogg|flac|webm|mov|mkv|pdf|canvas|base|excalidraw"
    r"|docx?|xlsx?|pptx?|od[tsp]|csv|txt|html?|epub|zip)$",
    re.IGNORECASE,
)
_BARE_LINKS = re.compile(r"(?m)^([ \t]*(?:- +|[^\s:'\"][^:\n]*: +))(\[\[.*\]\])[ \t]*$")
# While a note is read, each link is one of these, so that no rule sees the signs in its name.
_HELD = re.compile(r"\0(\d+)\0")
# Atomic, and not possessive: before 3.11.5, `re` loses its place when a possessive group fails half way.
_LINKS = r"(?P<links>\0\d+\0(?>(?:(?>(?:[ ,;]|\band\b)*)\0\d+\0)*))"
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,3}[.)])[ \t]+")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
_TAGS = re.compile(r"(?:[ \t]*#[^\W\d][\w/-]*+)+[ \t]*")
_RULE = re.compile(r"(?:-{3,}|\*{3,}|={3,})\s*")
_FIELD = re.compile(r"\[([^\[\]:\0]{1,200})::([^\[\]\0]*)\]")
_OWN_FIELD = re.compile(r"\**(typ|type|status|scientific[ _]status)\**::\**(?!\S)(.*)", re.IGNORECASE)
_TYPED = re.compile(rf"(?P<predicate>[^\0]+?)::[*_]*[ \t]*{_LINKS}(?P<rest>.*)")
_TYPED_INSIDE = re.compile(rf"[\[(](?P<predicate>[^\0\[\]():]{{1,80}})::[ \t]*{_LINKS}[ \t]*[\])]")
_TYPED_ITEM = re.compile(rf"(?P<predicate>[^\W\d]\w*+(?:[ -]\w++){{0,3}}):?[ \t]+{_LINKS}(?P<rest>.*)")
_NEXT_ITEM = re.compile(r"\s*(?:[,;|]\s*(?:and\s+)?|and\s+)(.*)")
_OPEN_FIELD = re.compile(r"[^\0:]{1,80}::[*_]*\s*")
_SET_OFF = re.compile(r"\s*(?:[—–:]|--?(?=\s))\s*(.*)|\s*\((.*)\)\.?\s*|[\s.]*")
_MOST_ON_A_LINE = 30  # links in an item of several relations
_FULL_LINE = 60  # characters, from which an unfinished line was probably wrapped


@dataclass(frozen=True)
class Link:
    target: str  # without a heading or block
    line: int
    predicate: str = ""  # none for a plain link
    fields: Fields = field(default_factory=dict)
    verbatim: bool = False  # the predicate stood before `::`, where it can be spelled freely


@dataclass
class Note:
    definitions: list[tuple[int, Fields]]  # each with its line; there are several for a repeated id
    links: list[Link]
    id: str = ""  # where it is not the file's name
    aliases: list[str] = field(default_factory=list)
    problem: str = ""


def read_note(text: str, title: str, is_note: Callable[[str], bool] = lambda _: False) -> Note:
    """`text` has `\\n` line ends, and `title` is the file's name without `.md`.

    `is_note` is asked about a link that looks like one to an attachment.
    """
    return _Reader(title, is_note).read(text.replace("\xa0", " "))


def is_attachment(name: str) -> bool:
    return bool(_ATTACHMENT.search(name))


class _Reader:
    def __init__(self, title: str, is_note: Callable[[str], bool]) -> None:
        self._title = title
        self._is_note = is_note
        self._fields: Fields = {}
        self._note = Note([(1, self._fields)], [])
        self._held: list[tuple[str, str]] = []  # each link's target, and the words that it shows
        self._text: list[str] = []
        self._heading = ""
        self._heading_due = False

    def read(self, text: str) -> Note:
        start = self._properties(text)
        body = _NOT_PROSE.sub(_shielded, text[start:])
        lines = _with_lists_typed(as_plain_markdown(self._holding(body)).split("\n"))
        for number, block in _blocks(lines, text.count("\n", 0, start) + 1):
            self._block(block, number)
        self._close_definition()
        return self._note

    def _properties(self, text: str) -> int:
        """Returns where the body starts."""
        end = front_matter.body_start(text)
        # YAML takes a link without quotes for a list in a list.
        head = _BARE_LINKS.sub(lambda found: found[1] + json.dumps(found[2], ensure_ascii=False), text[:end])
        try:
            properties, _ = front_matter.split(head or text, as_written=True)
        except front_matter.FrontMatterError as error:
            if not re.match(r"\s*---\s*\n[^\n]*:", text):  # a rule above the text
                return 0
            self._note.problem = f"its properties were not read. {error}"
            return end
        starts = {line.partition(":")[0].strip("\"' "): number for number, line in enumerate(head.split("\n"), 1)}
        for name, value in properties.items():
            self._property(name, value, starts.get(name, 1))
        return end

    def _property(self, name: str, value: object, line: int) -> None:
        known = field_name(name)
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            if (rest := self._without_links(name, value, line)) is not None:
                self._set(name if known not in OWN_FIELDS else f"note_{known}", rest)
            return
        texts = [self._holding(str(each)) for each in values]
        shown = [self._shown(each) for each in texts]
        if known == ID_PROPERTY:
            self._note.id = "".join(shown) if "".join(shown).strip() else ""
        elif known == "description":
            for text in texts:
                self._prose([text], line)
            self._text.append("")
        elif known in (*OWN_FIELDS, "aliases", "alias", "tags") or not any(map(_HELD.search, texts)):
            self._set(name, shown if isinstance(value, list) else shown[0])
        elif (rest := self._without_links(name, value, line)) is not None:
            self._set(name, rest)
        if known in ("aliases", "alias"):
            self._note.aliases += shown if isinstance(value, list) else map(str.strip, shown[0].split(","))

    def _without_links(self, name: str, value: object, line: int) -> object:
        """Takes each link as a relation named by its nearest key. Returns the other values, or None."""
        match value:
            case [[str(target)]]:  # a link without quotes
                return self._without_links(name, f"[[{target}]]", line)
            case list() if value:
                items = (self._without_links(name, each, line) for each in value)
                return [each for each in items if each is not None] or None
            case dict() if value:
                pairs = ((inner, self._without_links(str(inner), each, line)) for inner, each in value.items())
                return {inner: each for inner, each in pairs if each is not None} or None
            case str() if _HELD.search(text := self._holding(value)):
                self._link(text, line, name, self._shown(text) if _has_words(text) else "")
                return None
        return value

    def _set(self, name: str, value: object) -> None:
        """A name that is given again has all its values."""
        known = field_name(name)
        name = known if known in OWN_FIELDS else "note_id" if known == "id" else name
        if known == "description":
            self._text.append(escaped(str(value)))
        elif not (earlier := self._fields.get(name)):
            self._fields[name] = value
        elif more := [each for each in _listed(value) if each and each not in _listed(earlier)]:
            self._fields[name] = _listed(earlier) + more

    def _block(self, lines: list[str], number: int) -> None:
        line = " ".join(map(str.strip, lines))
        bullet = _BULLET.match(line)
        item = line[bullet.end() :] if bullet else line
        if heading := _HEADING.match(line):
            self._take_heading(heading[1].rstrip("# "), number)
        elif own := _OWN_FIELD.fullmatch(item):
            self._set(own[1], self._shown(own[2].strip()))
        elif _FIELD.search(item) and not _FIELD.sub("", item).strip():
            for name, value in _inline_fields(item).items():
                self._set(name, value)
        elif _TAGS.fullmatch(line):
            self._set("tags", line.replace("#", "").split())
        elif not _RULE.fullmatch(line) and not self._typed(item, number, listed=bool(bullet)):
            self._prose(lines, number)

    def _take_heading(self, heading: str, number: int) -> None:
        shown = self._shown(heading)
        self._link(heading, number, "", shown)
        if key(shown) == key(ANOTHER):
            self._close_definition()
            self._fields = {}
            self._note.definitions.append((number, self._fields))
        says_nothing = key(shown) in map(key, (self._title, self._note.id, RELATIONS, ANOTHER))
        self._heading, self._heading_due = ("", False) if says_nothing else (shown, True)

    def _typed(self, item: str, number: int, *, listed: bool) -> bool:
        """Takes a line that is a relation, with what follows the link as its description."""
        if not _HELD.search(item) or _TYPED_INSIDE.search(item):
            return False
        if found := _TYPED.match(item):
            *before, predicate = sentences(found["predicate"]) or [""]
            if before:
                self._prose([" ".join(before)], number)
        elif not (listed and (found := _TYPED_ITEM.match(item)) and (predicate := _predicate(found, opening=True))):
            return False
        rest = _FIELD.sub("", found["rest"]).rstrip()
        if following := rest.lstrip(" ,;|") if _TYPED.match(rest) else _next_item(rest):  # several on one line
            self._link(found["links"], number, predicate, "", verbatim=found.re is _TYPED)
            return self._typed(
                following + "".join(each[0] for each in _FIELD.finditer(found["rest"])), number, listed=True
            )
        set_off = _SET_OFF.fullmatch(rest)
        description = (set_off[1] or set_off[2] or "") if set_off else item.replace("::", "")
        extras = _inline_fields(found["rest"])
        self._link(found["links"], number, predicate, self._shown(description), extras, verbatim=found.re is _TYPED)
        self._link(rest, number, "", self._shown(description))
        return True

    def _prose(self, lines: list[str], number: int) -> None:
        line = " ".join(map(str.strip, lines))
        for sentence in sentences(_BULLET.sub("", line, count=1) if _BULLET.match(line) else line) * ("\0" in line):
            shown = self._shown(_TYPED_INSIDE.sub(_spoken, sentence)).strip("| ")
            if not _has_words(sentence):
                shown = f"{self._heading.rstrip(':')}: {shown}" if self._heading else shown
            for found in _TYPED_INSIDE.finditer(sentence):
                self._link(found["links"], number, found["predicate"], shown, verbatim=True)
            self._link(_TYPED_INSIDE.sub("", sentence), number, "", shown)
        if line and self._heading_due:
            self._text.append(escaped(self._heading) + ":" * (not is_finished(self._heading)))
            self._heading_due = False
        if line or (self._text and self._text[-1]):
            self._text.append("\n".join(_TYPED_INSIDE.sub(_spoken, each) for each in lines) if line else "")

    def _link(
        self,
        text: str,
        line: int,
        predicate: str,
        description: str,
        extras: Fields | None = None,
        *,
        verbatim: bool = False,
    ) -> None:
        predicate = unescaped(predicate.strip().strip("*_").strip())
        for number in _HELD.findall(text):
            fields = ({"description": description} if description else {}) | (extras or {})
            self._note.links.append(Link(self._held[int(number)][0], line, predicate, fields, verbatim))

    def _close_definition(self) -> None:
        if text := "\n".join(self._text).strip():
            self._fields["description"] = self._shown(text)
        self._text = []

    def _holding(self, text: str) -> str:
        return _WEB_LINK.sub(r"\1", _LINK.sub(self._hold, _PICTURE.sub("", text.replace("\0", ""))))

    def _hold(self, found: re.Match[str]) -> str:
        written = found["target"] or unquote(found["file"].strip("<>"))
        target, _, heading = unescaped(written).partition("#")
        target, shown = target.strip(), (found["shown"] or found["label"] or "").strip()
        name = target.rpartition("/")[2].removesuffix(".md") or heading.lstrip("^")
        if not target or (is_attachment(target) and not self._is_note(target)):
            return "" if found[0].startswith("!") else shown or escaped(name)
        self._held.append((target, shown or escaped(name)))
        return f"\0{len(self._held) - 1}\0"

    def _shown(self, text: str) -> str:
        return unescaped(_HELD.sub(lambda found: self._held[int(found[1])][1], text))


def _shielded(found: re.Match[str]) -> str:
    """Code stays in the text, where nothing in it counts as a link. Comments and plugins' queries go."""
    is_shown = not found["comment"] and as_plain_markdown(found[0]).strip()
    return escaped(found[0]) if is_shown else "\n" * found[0].count("\n")


def _blocks(lines: list[str], first: int) -> Iterator[tuple[int, list[str]]]:
    """Each line with those that an editor has wrapped off it, and its number."""
    start = 0
    for end in range(1, len(lines) + 1):
        if end == len(lines) or not _goes_on(lines[end - 1], lines[end]):
            yield first + start, lines[start:end]
            start = end


def _goes_on(before: str, line: str) -> bool:
    opens = _BULLET.match(line) or line.lstrip().startswith(("#", "|")) or "::" in line or _RULE.fullmatch(line)
    if opens or not line.strip() or not before.strip() or before.lstrip().startswith(("#", "|")):
        return False
    if line[0].isspace():
        return True
    is_open = "::" not in before and not is_finished(before.rstrip())
    if line[0] == "\0" and before.rstrip()[-1].islower() and not _BULLET.match(before):
        return is_open and _has_words(line)
    return is_open and (line[0].islower() or (len(before) >= _FULL_LINE and not _BULLET.match(before)))


def _with_lists_typed(lines: list[str]) -> list[str]:
    """A field with no value, such as `leads to::`, moves into each item below it that starts with a link."""
    typed, opened, depth = list(lines), None, 0
    for number, line in enumerate(lines):
        bullet = _BULLET.match(line)
        item, indent = line[bullet.end() :] if bullet else line, len(line) - len(line.lstrip())
        if _OPEN_FIELD.fullmatch(item) and not _HEADING.match(line):
            opened, name, depth = number, item.strip(), indent + bool(bullet)
        elif opened is not None and bullet and indent >= depth and item.startswith("\0"):
            typed[opened], typed[number] = "", f"{bullet[0]}{name} {item}"
        elif line.strip() and indent < depth + (not bullet):
            opened = None
    return typed


def _predicate(item: re.Match[str], *, opening: bool) -> str:
    """`leads_to` is one wherever it starts an item. `leads to` could start a sentence, so it must stand alone."""
    rest = _FIELD.sub("", item["rest"])
    stands_alone = is_joined(item["predicate"]) or _SET_OFF.fullmatch(rest) or _next_item(rest)
    return as_predicate(item["predicate"], opening=opening) if stands_alone else ""


def _next_item(rest: str) -> str:
    """The `blocks [[B]]` of `leads to [[A]], blocks [[B]]`."""
    following = _NEXT_ITEM.fullmatch(rest) if rest.count("\0") <= 2 * _MOST_ON_A_LINE else None
    item = following and _TYPED_ITEM.match(following[1])
    return item[0] if item and _predicate(item, opening=False) else ""


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _inline_fields(text: str) -> Fields:
    named = ((name.strip(), unescaped(value.strip())) for name, value in _FIELD.findall(text))
    return {field_name(name) if field_name(name) in OWN_FIELDS else name: value for name, value in named}


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def _spoken(found: re.Match[str]) -> str:
    """As Dataview shows a field in a sentence: round brackets hide its name."""
    return found["links"] if found[0].startswith("(") else f"{found['predicate']} {found['links']}"
