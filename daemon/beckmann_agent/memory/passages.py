"""Which files search covers, and how each is cut into passages."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from loguru import logger

from beckmann_agent.memory.markdown.blocks import front_matter_end
from beckmann_agent.memory.markdown.entries import LOG_TAG, Entry
from beckmann_agent.memory.markdown.parser import Document, load
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.settings import Settings
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.shared.file import Stamp, stamp
from beckmann_agent.storage.text import UndecodableError

_FOLDER_TIERS = {"archive": "cold", "analyses": "analysis", "memory": "daily"}
_MEMORY_FILES = {
    "memory.md": "hot",
    "corrections.md": "corrections",
    "corrections-beckmann.md": "corrections",
    "index.md": None,
    "heartbeat-state.md": None,
}
_PERSONA_FILES = {"memory.md": "hot", "corrections.md": "corrections", "weight-history.md": None, "SOUL.md": None}
_CONFLICT_COPY = re.compile(r"\.sync-conflict-|conflicted copy")
_WITHDRAWN = ("withdrawn", "wrong", "superseded")


class _Listing(NamedTuple):
    stamp: Stamp | None
    files: list[Path]
    folders: list[Path]


_listings: dict[Path, _Listing] = {}
_sources: dict[tuple[Path, Path], tuple[dict[Path, Stamp | None], list[Source]]] = {}


def markdown_files(folder: Path, *, deep: bool = True, visited: dict[Path, Stamp | None] | None = None) -> list[Path]:
    """In name order, without hidden files or a sync tool's copies. A linked folder is followed once."""
    files: list[Path] = []
    waiting, inodes = [folder], set()
    while waiting:
        listing = _listing(current := waiting.pop(0))
        if visited is not None:
            visited[current] = listing.stamp
        if listing.stamp and listing.stamp.inode not in inodes:
            inodes.add(listing.stamp.inode)
            files += listing.files
            waiting += listing.folders if deep else []
    return files


def persona_folders(settings: Settings) -> list[Path]:
    """Without links: one to another persona's folder would mix the two."""
    return [folder for folder in _listing(settings.workspace_dir / "personas").folders if not folder.is_symlink()]


def persona_warm_files(root: Path) -> list[Path]:
    """`index.md`, and the `index-2.md`, … that take what it cannot hold."""
    return [path for path in markdown_files(root, deep=False) if path.name.startswith("index")]


def memory_sources(settings: Settings) -> list[Source]:
    """Runs before every search, so the list is kept until one of its folders changes."""
    workspace = settings.workspace_dir
    visited, found = _sources.get((settings.memory_dir, workspace), ({}, []))
    if visited and all(stamp(folder) == known for folder, known in visited.items()):
        return found
    visited = {workspace / "personas": stamp(workspace / "personas")}
    settled_at = time.time_ns()
    found = [s for folder in persona_folders(settings) for s in _tiered(folder, _PERSONA_FILES, folder.name, visited)]
    found += _tiered(settings.memory_dir, _MEMORY_FILES, None, visited)
    top = markdown_files(workspace, deep=False, visited=visited)
    found += [Source(path, "long-term") for path in top if path.name == "MEMORY.md"]
    found += [Source(path, "daily") for path in markdown_files(workspace / "memory", visited=visited)]
    found += [Source(path, "notes") for path in markdown_files(workspace / "notes", visited=visited)]
    found = list({source.path: source for source in reversed(found)}.values())[::-1]  # the folders may overlap
    if all(known is None or known.settled(settled_at) for known in visited.values()):
        _sources[settings.memory_dir, workspace] = (visited, found)
    return found


def _listing(folder: Path) -> _Listing:
    current, known = stamp(folder), _listings.get(folder)
    if known and known.stamp == current:
        return known
    listing, settled = _Listing(current, [], []), current is not None and current.settled()
    with suppress(OSError), os.scandir(folder) as items:
        for item in sorted(items, key=lambda item: item.name):
            if item.name.startswith(".") or _CONFLICT_COPY.search(item.name):
                continue
            if item.is_dir():
                listing.folders.append(_child(folder, item.name))
            elif item.name.lower().endswith(".md") and item.is_file():
                listing.files.append(_child(folder, item.name))
    if settled:
        _listings[folder] = listing
    return listing


@lru_cache(maxsize=32768)
def _child(folder: Path, name: str) -> Path:
    return folder / name


def passages(source: Source) -> list[Passage]:
    try:
        document = load(source.path)
    except (UndecodableError, OSError) as error:
        logger.warning("Not searching {}: {}", source.path, error)
        return []
    found, title = [], document.name if source.tier != "hot" else ""
    if source.tier == "analysis":
        fields = _front_matter(document)
        if fields.get("status", "").lower().startswith(_WITHDRAWN):
            return []
        title = fields.get("question") or title
    for entry in document.entries:
        for part in _searchable(entry):
            context = " › ".join(filter(None, (title, part.context)))
            found.append(Passage(part.text, part.line, context))
    return found


def _tiered(
    root: Path, files: dict[str, str | None], persona: str | None, visited: dict[Path, Stamp | None]
) -> Iterator[Source]:
    for path in markdown_files(root, deep=False, visited=visited):
        if tier := files.get(path.name, "warm"):
            yield Source(path, tier, persona)
    for name in ("projects", "domains", "archive", "analyses", *(("memory",) if persona else ())):
        for path in markdown_files(root / name, visited=visited):
            project = path.relative_to(root / name).parts[0].removesuffix(".md") if name == "projects" else None
            yield Source(path, _FOLDER_TIERS.get(name, "warm"), persona, project)


def _searchable(entry: Entry) -> list[Entry]:
    """A dated block is found by its parts. History and our own log are no knowledge."""
    parts = entry.children if entry.children and entry.children[0].trail != entry.trail else (entry,)
    return [part for part in parts if part.text and not part.superseded and not _is_log(part.raw)]


def _is_log(raw: str) -> bool:
    return LOG_TAG in raw or (raw.startswith("[BKM-") and "\nStatus: withdrawn" in raw)


def _front_matter(document: Document) -> dict[str, str]:
    head = "\n".join(document.lines[: front_matter_end(document.lines)]) + "\n"
    try:
        return {key: str(value) for key, value in front_matter.split(head, as_written=True)[0].items()}
    except front_matter.FrontMatterError:
        return {}
