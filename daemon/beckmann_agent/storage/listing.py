"""The files in a folder that people and other programs keep notes in."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from beckmann_agent.storage.stamps import Stamp, stamp

_CONFLICT_COPY = re.compile(
    r"\.sync-conflict-[\w-]*| ?\([^()]*(?:conflicted copy|SFConflict|case conflict)[^()]*\)|conflicted copy"
    r"|(?:[_.]conflict-\d{8}-\d{6}|\.conflict\d)(?=\.|$)",
    re.IGNORECASE,
)

Visited = dict[Path, Stamp | None]


class Listing(NamedTuple):
    stamp: Stamp | None
    files: list[Path]
    folders: list[Path]
    problem: str = ""  # why it could not be read


_listings: dict[Path, Listing] = {}


def markdown_files(folder: Path, *, deep: bool = True, visited: Visited | None = None) -> list[Path]:
    """In name order, without hidden files or a sync tool's copies. A linked folder is followed once."""
    files: list[Path] = []
    waiting, inodes = [folder], set()
    while waiting:
        found = listing(current := waiting.pop(0))
        if visited is not None:
            visited[current] = found.stamp
        if found.stamp and found.stamp.inode not in inodes:
            inodes.add(found.stamp.inode)
            files += found.files
            waiting += found.folders if deep else []
    return files


def every_file(folder: Path) -> Iterator[Path]:
    """Backups and a sync tool's copies too, but nothing hidden."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        fresh = (real := os.path.realpath(parent)) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if fresh and not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if fresh and not name.startswith("."))


def is_conflict_copy(name: str) -> bool:
    """As Syncthing, Dropbox, Obsidian Sync, Nextcloud, Seafile and rclone name the version that lost."""
    return bool(_CONFLICT_COPY.search(name))


def original_of(copy: Path) -> Path:
    return copy.with_name(_CONFLICT_COPY.sub("", copy.name) or copy.name)


def conflict_copies(folder: Path, *, deep: bool) -> list[Path]:
    files = every_file(folder) if deep else sorted(folder.glob("[!.]*"))
    return [path for path in files if is_conflict_copy(path.name) and path.suffix.lower() == ".md"]


def listing(folder: Path) -> Listing:
    """Its Markdown files and its folders, read again only when it has changed."""
    current, known = stamp(folder), _listings.get(folder)
    if known and known.stamp == current:
        return known
    found, settled = Listing(current, [], []), current is not None and current.settled()
    try:
        with os.scandir(folder) as entries:
            items = sorted(entries, key=lambda item: item.name)
    except OSError as error:
        return found._replace(problem=error.strerror or "It cannot be read")
    for item in items:
        if item.name.startswith(".") or is_conflict_copy(item.name):
            continue
        with suppress(OSError):  # a loop of links must not hide the names after it
            if item.is_dir():
                found.folders.append(_child(folder, item.name))
            elif item.name.lower().endswith(".md") and item.is_file():
                found.files.append(_child(folder, item.name))
    if settled:
        _listings[folder] = found
    return found


@lru_cache(maxsize=32768)
def _child(folder: Path, name: str) -> Path:
    return folder / name
