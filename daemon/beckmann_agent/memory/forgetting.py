"""`forget`: find every copy of a text, and remove it from all that we keep."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.memory.changes.snapshots import snapshots_dir
from beckmann_agent.memory.markdown import placement
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import Document, parse
from beckmann_agent.memory.passages import persona_folders
from beckmann_agent.settings import Settings
from beckmann_agent.storage import markup
from beckmann_agent.storage.text import UndecodableError, plain_text

GAP = "(forgotten)"
LARGEST_FILE = 32 * 1024 * 1024
_LETTER = r"[A-Za-z0-9À-ÖØ-öø-\u052f\u1e00-\u1fff]"  # Latin, Greek and Cyrillic, whose words stand apart
_TEXT_FILE = re.compile(r"[^.].*\.(?:md|markdown|txt)(?:~|\.bak|\.orig)?", re.IGNORECASE)


@dataclass(frozen=True)
class Copy:
    file: Path
    line: int
    text: str  # the entry that goes, or the line that loses the words


@dataclass(frozen=True)
class Forgotten:
    copies: list[Copy] = field(default_factory=list)
    left: list[Path] = field(default_factory=list)  # in the inbox or outbox, or in a file that cannot be edited


class Needle:
    """Whole words in any case, however they were wrapped, escaped for Markdown or JSON, or shortened for a log."""

    def __init__(self, text: str, entries: Iterable[str] = ()) -> None:
        if len(re.findall(r"\w", text)) < (3 if text.isascii() else 2):
            raise UsageError("That is too little text to forget.", "Give a whole word or phrase.")
        texts = {text, *(markup.shorten(entry, limit) for entry in entries for limit in (80, 160))}
        forms = {unicodedata.normalize(form, each) for each in texts for form in ("NFC", "NFD") if each.strip()}
        forms = {form for form in forms if form.endswith("…") or form.casefold() in _both_forms(text)}
        self.pattern = re.compile("|".join(map(_pattern, sorted(forms, key=len, reverse=True))), re.IGNORECASE)

    def __call__(self, text: str) -> bool:
        return self.pattern.search(text) is not None


def own_files(settings: Settings, persona: str | None) -> list[Path]:
    """Of a workspace, only the parts that hold memory: it may be another agent's, and full of other work."""
    workspace = settings.workspace_dir
    if persona is not None:
        return list(_files(workspace / "personas" / persona))
    folders = [settings.memory_dir, workspace / "memory", workspace / "notes", *persona_folders(settings)]
    found = [*(path for folder in folders for path in _files(folder)), *sorted(workspace.glob("[!.]*.md"))]
    apart = (settings.inbox_dir, settings.outbox_dir, settings.state_dir)
    return [path for path in dict.fromkeys(found) if path.is_file() and not any(map(path.is_relative_to, apart))]


def snapshot_files(settings: Settings, persona: str | None) -> list[Path]:
    pattern = "*" if persona is None else f"{persona}-{'[0-9a-f]' * 8}"
    return [path for folder in snapshots_dir(settings.state_dir).glob(pattern) for path in _files(folder)]


def survey(settings: Settings, needle: Needle, persona: str | None) -> Forgotten:
    found = Forgotten()
    for path in own_files(settings, persona):
        text, readable = _read(path)
        if needle(text) and not readable:
            found.left.append(path)
        elif needle(text):
            found.copies.extend(_copies(path, parse(text), needle))
    for folder in dict.fromkeys((settings.inbox_dir, settings.outbox_dir)):
        found.left.extend(path for path in sorted(folder.rglob("*")) if path.is_file() and needle(_read(path)[0]))
    return found


def without(needle: Needle, path: Path, text: str) -> str:
    """Entries that hold the text go whole. In headings, front matter and analyses, only the words go."""
    if not needle(text):
        return text
    document = parse(text)
    text = placement.joined(document, placement.remove(document, _entries(path, document, needle)))
    return needle.pattern.sub(GAP, text)


def _entries(path: Path, document: Document, needle: Needle) -> list[Entry]:
    return [] if path.parent.name == "analyses" else [part for part in document.parts if needle(part.raw)]


def _copies(path: Path, document: Document, needle: Needle) -> list[Copy]:
    entries = _entries(path, document, needle)
    covered, text = {number for entry in entries for number in entry.span}, document.text
    others = {text.count("\n", 0, found.start()) for found in needle.pattern.finditer(text)} - covered
    copies = [Copy(path, entry.line, entry.text) for entry in entries]
    return sorted([*copies, *(Copy(path, n + 1, document.lines[n]) for n in others)], key=lambda copy: copy.line)


def _read(path: Path) -> tuple[str, bool]:
    """The text, and whether it could be decoded with confidence."""
    data = b""
    with suppress(OSError):
        data = path.read_bytes() if path.stat().st_size <= LARGEST_FILE else b""
    try:
        return plain_text(data), True
    except UndecodableError:
        return data.decode(errors="replace"), False


def _files(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        fresh = (real := os.path.realpath(parent)) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if fresh and not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if fresh and _TEXT_FILE.fullmatch(name))


def _both_forms(text: str) -> set[str]:
    return {unicodedata.normalize(form, text).casefold() for form in ("NFC", "NFD")}


def _pattern(text: str) -> str:
    def character(c: str) -> str:
        if not c.isascii():
            return rf"(?:{re.escape(c)}|&#{ord(c)};|\\u{ord(c):04x})"
        return c if c.isalnum() else r"\\{0,3}" + re.escape(c)

    words = text.split()
    body = r"(?:[\s>]|\\n)+".join("".join(map(character, word)) for word in words)
    start = rf"(?:(?<!{_LETTER})|(?<=\\n))" if re.match(_LETTER, words[0][0]) else ""
    end = rf"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return start + body + end
