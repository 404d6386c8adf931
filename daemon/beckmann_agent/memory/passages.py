"""Which files search covers, and how each is cut into passages."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from loguru import logger

from beckmann_agent.clock import Clock
from beckmann_agent.errors import without_name
from beckmann_agent.memory.analyses.stored import Status, title_and_status
from beckmann_agent.memory.dating import day_in, heading_day, opening_day, own_day
from beckmann_agent.memory.markdown.entries import LOG_TAG, Entry, key_of
from beckmann_agent.memory.markdown.parser import Document, load
from beckmann_agent.memory.markdown.provenance import project_of
from beckmann_agent.memory.properties import Properties
from beckmann_agent.memory.tiers.uses import Uses
from beckmann_agent.scope import AREAS, PROJECTS, Scope
from beckmann_agent.search.records import DOCUMENT, Passage, Source
from beckmann_agent.storage.listing import Visited, markdown_files
from beckmann_agent.storage.markup import without_blobs
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import UndecodableError

_RECORDS = ("[BKM-", "CONTEXT: Beckmann analysis", "- #conflict Analysis")
_ASSISTANT = re.compile(r"[*_]*(?:assistant[*_]*|\d\d:\d\d [\w ]+ \(assistant\)(?: \[.+?\])?):", re.IGNORECASE)
_USER = re.compile(r"[*_]*(?:user|human|me|you)[*_]*:", re.IGNORECASE)
_QUOTED = re.compile("“(.+)”")
_sources: dict[Scope, tuple[Visited, list[Source]]] = {}


def memory_sources(main: Scope) -> list[Source]:
    """Of every scope. This runs before every search, so the list is kept until one of its folders changes."""
    visited, found = _sources.get(main, ({}, []))
    if visited and all(stamp(folder) == known for folder, known in visited.items()):
        return found
    visited, settled_at = {main.personas_dir: stamp(main.personas_dir)}, time.time_ns()
    found = [source for scope in (*main.reach[1:], main) for source in _sources_of(scope, visited)]
    found = list({source.path: source for source in reversed(found)}.values())[::-1]  # the folders may overlap
    if all(known is None or known.settled(settled_at) for known in visited.values()):
        _sources.clear()
        _sources[main] = (visited, found)
    return found


def unsearched_files(scope: Scope) -> tuple[Path, Path]:
    if scope.persona:
        return scope.weight_history, scope.root / "SOUL.md"
    return scope.index, scope.root / "heartbeat-state.md"


def passages(source: Source) -> list[Passage]:
    """The entries that still hold, as bare text."""
    try:
        document = load(source.path)
    except (UndecodableError, OSError) as error:
        logger.warning("Not reading {}: {}", source.path, without_name(error))
        return []
    title = _title(source, document)
    parts = () if title is None else _known(document)
    return [
        Passage(without_blobs(part.text), part.line, _context(title or "", part.context))
        for part in parts
        if not part.superseded
    ]


@dataclass(frozen=True)
class Splitter:
    """A file's entries for the index: history included, each with its date, project and voice."""

    main: Scope
    uses: Uses
    is_record: Callable[[str], object]  # whether a line of the workspace is our record of an exchange
    now: Clock

    def __call__(self, source: Source) -> list[Passage]:
        return self.split(source, load(source.path))

    def split(self, source: Source, document: Document) -> list[Passage]:
        if (title := _title(source, document)) is None:
            return []
        head, is_ours = Properties.of(document.lines), source.tier == "analysis"
        is_note = source.tier == DOCUMENT or (source.tier == "notes" and source.path.parent.name != AREAS)
        title = title or (head.first("title") or source.path.stem) * (source.tier == DOCUMENT)
        names = (source.path.stem, title, *head.names) if is_note or head.names else ()
        title = head.with_aliases(title or source.path.stem) if is_note and head.names else title
        saved, project = self._saved(source.path), source.project or head.first("project")
        written = day_in(source.path.stem) or day_in(head.first("date", "created"))
        parts = list(_known(document))
        seen = self._first_seen(source, parts)
        # In a person's own note that is no chat, "Assistant:" names someone's assistant.
        is_all_theirs = source.tier == DOCUMENT and not any(_USER.match(part.text) for part in parts)
        blank = Passage("", 0, title or source.path.stem, written, project=project or None, names=names)
        lines = [
            *(() if is_ours else head.as_lines()),
            *(_bare_headings(document, source.path.stem) if is_note else ()),
        ]
        found = [replace(blank, text=without_blobs(text), line=line) for line, text in lines]
        for part in parts:
            if part.retired:
                found += _history(part)
                continue
            context, own = _context(title, part.context), own_day(part, saved)
            # An analysis has its question for a title, and a date in that is its subject.
            headed = (
                None if own or source.tier == "analysis" else heading_day(context, source.path.stem, written or saved)
            )
            passage = Passage(
                without_blobs(part.text),
                part.line,
                context,
                written=own or written,
                named=opening_day(part.text) or headed,
                seen=seen.get(part.key),
                key=part.key,
                project=project or project_of(part.text, context, source.projects),
                secondhand=is_ours or self._is_ours(part) or bool(_ASSISTANT.match(part.text) and not is_all_theirs),
                names=names,
            )
            found.append(passage)
        return sorted(found, key=lambda passage: passage.line)

    def _is_ours(self, part: Entry) -> bool:
        return bool(part.origin == "model" or part.raw.startswith(_RECORDS) or self.is_record(part.raw))

    def _saved(self, path: Path) -> date:
        found = stamp(path)
        return self._day(found.modified / 1e9) if found else self.now().date()

    def _first_seen(self, source: Source, parts: Sequence[Entry]) -> dict[str, date]:
        """Upkeep of the tiers may have met an entry before the index did."""
        if source.tier not in ("hot", "warm", "cold") or not self.uses.database.path.exists():
            return {}
        scope = self.main.for_persona(source.persona) if source.persona else self.main
        known = self.uses.standings(scope.root, [part.key for part in parts])
        return {key: self._day(standing.first_seen) for key, standing in known.items()}

    def _day(self, timestamp: float) -> date:
        now = self.now()
        return datetime.fromtimestamp(min(timestamp, now.timestamp()), now.tzinfo).date()


def _history(part: Entry) -> Iterator[Passage]:
    if (old := part.retired) and part.origin != "model":
        successor = quoted[1] if (quoted := _QUOTED.search(old.reason)) else ""
        passage = Passage(old.text, part.line, written=old.said, seen=old.retired, key=key_of(old.text))
        yield replace(passage, project=old.project, superseded=True, successor=successor)


def _title(source: Source, document: Document) -> str | None:
    """None for a file that is not to be searched."""
    if source.tier == "analysis":
        question, status = title_and_status(source.path)
        return None if status.withdrawn else question or document.name
    return document.name if source.tier != "hot" else ""


def _bare_headings(document: Document, stem: str) -> Iterator[tuple[int, str]]:
    """A heading with nothing below it is a note in itself, and so is the name of an empty file."""
    if not document.entries:
        yield document.title.start + 1 if document.title else 1, document.name or stem
    for section, following in zip(document.sections, [*document.sections[1:], None], strict=True):
        is_leaf = following is None or len(following.trail) <= len(section.trail)
        if section.trail and is_leaf and not "".join(document.lines[section.start + 1 : section.end]).strip():
            yield section.start + 1, section.trail[-1].title


def _context(title: str, context: str) -> str:
    return f"{title} › {context}" if title and context else title or context


def _sources_of(scope: Scope, visited: Visited) -> list[Source]:
    found = list(_files_of(scope, visited))
    projects = tuple(sorted({source.project for source in found if source.project}))
    return [replace(source, projects=projects) for source in found]


def _files_of(scope: Scope, visited: Visited) -> Iterator[Source]:
    tiers = {
        scope.hot.name: "hot",
        scope.corrections.name: "corrections",
        scope.spilled_corrections.name: "corrections",
    }
    unsearched = unsearched_files(scope)
    for path in markdown_files(scope.root, deep=False, visited=visited):
        if path not in unsearched:
            yield Source(path, tiers.get(path.name, "warm"), scope.persona)
    for path in markdown_files(scope.projects, visited=visited):
        yield Source(path, "warm", scope.persona, _project_in(scope.projects, path))
    for folder, tier in ((scope.domains, "warm"), (scope.archive, "cold"), (scope.analyses, "analysis")):
        for path in markdown_files(folder, visited=visited):
            yield Source(path, tier, scope.persona, _project_in(scope.archive / PROJECTS, path))
    if scope.distilled in markdown_files(scope.distilled.parent, deep=False, visited=visited):
        yield Source(scope.distilled, "long-term", scope.persona)
    if scope.session_state in markdown_files(scope.workspace, deep=False, visited=visited):
        yield Source(scope.session_state, "notes", scope.persona)
    for folder, tier in ((scope.daily, "daily"), (scope.notes, "notes")):
        yield from (Source(path, tier, scope.persona) for path in markdown_files(folder, visited=visited))


def _project_in(folder: Path, path: Path) -> str | None:
    return path.relative_to(folder).parts[0].removesuffix(".md") if path.is_relative_to(folder) else None


def _parts(entry: Entry) -> Sequence[Entry]:
    """A dated block is found by its parts."""
    return entry.children if entry.children and entry.children[0].trail != entry.trail else (entry,)


def _known(document: Document) -> Iterator[Entry]:
    """Our own log is no knowledge, nor is a withdrawn record with the reflection below it."""
    withdrawn = False
    for part in (part for entry in document.entries for part in _parts(entry)):
        if part.raw.startswith("[BKM-"):
            withdrawn = Status(part.raw.partition("\nStatus:")[2]).withdrawn
        elif not part.raw.startswith(_RECORDS):
            withdrawn = False
        if part.text and not (withdrawn or LOG_TAG in part.raw):
            yield part
