"""Which files search covers, and how each is cut into passages."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loguru import logger

from beckmann_agent.memory.blocks import front_matter_end
from beckmann_agent.memory.entries import LOG_TAG, Entry
from beckmann_agent.memory.parser import Document, load
from beckmann_agent.search.index import Passage, Source
from beckmann_agent.settings import Settings
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.text import UndecodableError

_FOLDER_TIERS = {"archive": "cold", "analyses": "analysis", "memory": "daily"}
_MEMORY_FILES = {"memory.md": "hot", "corrections.md": "corrections", "index.md": None, "heartbeat-state.md": None}
_PERSONA_FILES = {"memory.md": "hot", "corrections.md": "corrections", "weight-history.md": None, "SOUL.md": None}
_CONFLICT_COPY = re.compile(r"\.sync-conflict-|conflicted copy")
_WITHDRAWN = ("withdrawn", "wrong", "superseded")


def markdown_files(folder: Path, *, deep: bool = True) -> Iterator[Path]:
    """In name order, without hidden files or a sync tool's copies. A linked folder is followed once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if deep and not name.startswith("."))
        for name in sorted(names):
            wanted = name.lower().endswith(".md") and not name.startswith(".") and not _CONFLICT_COPY.search(name)
            if wanted and (path := Path(parent, name)).is_file():
                yield path


def persona_folders(settings: Settings) -> list[Path]:
    return sorted(path for path in (settings.workspace_dir / "personas").glob("[!.]*") if path.is_dir())


def memory_sources(settings: Settings) -> list[Source]:
    workspace = settings.workspace_dir
    found = [source for folder in persona_folders(settings) for source in _tiered(folder, _PERSONA_FILES, folder.name)]
    found += _tiered(settings.memory_dir, _MEMORY_FILES, None)
    found += [Source(workspace / "MEMORY.md", "long-term")] if (workspace / "MEMORY.md").is_file() else []
    found += [Source(path, "daily") for path in markdown_files(workspace / "memory")]
    found += [Source(path, "notes") for path in markdown_files(workspace / "notes")]
    return list({source.path: source for source in reversed(found)}.values())[::-1]  # the folders may overlap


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


def _tiered(root: Path, files: dict[str, str | None], persona: str | None) -> Iterator[Source]:
    for path in markdown_files(root, deep=False):
        if tier := files.get(path.name, "warm"):
            yield Source(path, tier, persona)
    for name in ("projects", "domains", "archive", "analyses", *(("memory",) if persona else ())):
        for path in markdown_files(root / name):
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
