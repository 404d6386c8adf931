"""Every file that search covers: memory's own, and those that are only read."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from beckmann_agent.memory.passages import memory_sources, unsearched_files
from beckmann_agent.scope import TIER_FOLDERS, Scope
from beckmann_agent.search.records import DOCUMENT, Source
from beckmann_agent.settings import Settings
from beckmann_agent.sources.formats import CONVERTED, format_of
from beckmann_agent.sources.walking import Walk, exclusion
from beckmann_agent.storage.stamps import stamp


@dataclass
class Library:
    """This runs before every search, so its lists are kept until one of their folders changes."""

    settings: Settings
    main: Scope

    def __post_init__(self) -> None:
        self._walk: Walk | None = None
        self._joined: tuple[list[Source] | None, Walk | None, list[Source]] = (None, None, [])

    def sources(self) -> list[Source]:
        own, walk = memory_sources(self.main), self.walk()
        if self._joined[0] is not own or self._joined[1] is not walk:
            known = {*(source.path for source in own), *unsearched_files(self.main)}
            others = (path for path in dict.fromkeys(walk.files) if path not in known)
            documents = [Source(path, DOCUMENT, slow=format_of(path) in CONVERTED) for path in others]
            self._joined = own, walk, [*map(self._as_owned, filter(self._is_wanted, own)), *documents]
        return self._joined[2]

    def documents(self) -> list[Path]:
        return [source.path for source in self.sources() if source.tier == DOCUMENT]

    def walk(self) -> Walk:
        if (known := self._walk) and all(stamp(path) == seen for path, seen in known.visited.items()):
            return known
        settings, main, walk, began = self.settings, self.main, Walk(), time.time_ns()
        ours = [settings.inbox_dir, settings.outbox_dir, settings.state_dir, settings.cache_dir, main.workspace_dir]
        ours += [main.personas_dir, main.daily, main.notes, *(main.root / name for name in TIER_FOLDERS)]
        for folder in dict.fromkeys(settings.note_dirs):
            walk.add(folder, settings.exclude, [*ours, main.root])
        if main.root.is_dir() and main.root not in settings.note_dirs:
            walk.add(main.root, settings.exclude, ours)
        walk.visited.setdefault(main.root, stamp(main.root))
        self._walk = walk if all(seen is None or seen.settled(began) for seen in walk.visited.values()) else None
        return walk

    def _is_wanted(self, source: Source) -> bool:
        tops = (top for top in (self.main.root, self.main.workspace) if self.settings.exclude)
        inside = ((top, source.path.relative_to(top)) for top in tops if source.path.is_relative_to(top))
        specs = ((exclusion(top, tuple(self.settings.exclude)), place) for top, place in inside)
        return not any(spec and spec.match_file(place) for spec, place in specs)

    def _as_owned(self, source: Source) -> Source:
        return replace(source, tier=DOCUMENT) if self.main.is_hosts(source.path) else source
