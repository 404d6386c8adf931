"""Which files search covers, and how each is cut into passages."""

import time
from collections.abc import Iterator, Sequence

from loguru import logger

from beckmann_agent.memory.analyses.stored import Status, title_and_status
from beckmann_agent.memory.markdown.entries import LOG_TAG, Entry
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.scope import Scope
from beckmann_agent.search.records import Passage, Source
from beckmann_agent.storage.listing import Visited, markdown_files
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import UndecodableError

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


def passages(source: Source) -> list[Passage]:
    try:
        document = load(source.path)
    except (UndecodableError, OSError) as error:
        logger.warning("Not searching {}: {}", source.path, error)
        return []
    title = document.name if source.tier != "hot" else ""
    if source.tier == "analysis":
        question, status = title_and_status(source.path)
        if status.withdrawn:
            return []
        title = question or title
    parts = [part for entry in document.entries for part in _parts(entry)]
    return [Passage(part.text, part.line, " › ".join(filter(None, (title, part.context)))) for part in _known(parts)]


def _sources_of(scope: Scope, visited: Visited) -> Iterator[Source]:
    tiers = {
        scope.hot.name: "hot",
        scope.corrections.name: "corrections",
        scope.spilled_corrections.name: "corrections",
    }
    unsearched = (scope.weight_history.name, "SOUL.md") if scope.persona else (scope.index.name, "heartbeat-state.md")
    for path in markdown_files(scope.root, deep=False, visited=visited):
        if path.name not in unsearched:
            yield Source(path, tiers.get(path.name, "warm"), scope.persona)
    for path in markdown_files(scope.projects, visited=visited):
        yield Source(path, "warm", scope.persona, path.relative_to(scope.projects).parts[0].removesuffix(".md"))
    for folder, tier in ((scope.domains, "warm"), (scope.archive, "cold"), (scope.analyses, "analysis")):
        yield from (Source(path, tier, scope.persona) for path in markdown_files(folder, visited=visited))
    if scope.distilled in markdown_files(scope.distilled.parent, deep=False, visited=visited):
        yield Source(scope.distilled, "long-term", scope.persona)
    for folder, tier in ((scope.daily, "daily"), (scope.notes, "notes")):
        yield from (Source(path, tier, scope.persona) for path in markdown_files(folder, visited=visited))


def _parts(entry: Entry) -> Sequence[Entry]:
    """A dated block is found by its parts."""
    return entry.children if entry.children and entry.children[0].trail != entry.trail else (entry,)


def _known(parts: Sequence[Entry]) -> Iterator[Entry]:
    """History and our own log are no knowledge, nor is a withdrawn record with the reflection below it."""
    withdrawn = False
    for part in parts:
        if part.raw.startswith("[BKM-"):
            withdrawn = Status(part.raw.partition("\nStatus:")[2]).withdrawn
        elif not part.raw.startswith(("CONTEXT: Beckmann analysis", "- #conflict Analysis")):
            withdrawn = False
        if part.text and not (withdrawn or part.superseded or LOG_TAG in part.raw):
            yield part
