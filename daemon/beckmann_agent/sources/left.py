"""`forget` cannot edit what is only read, so it says where the text remains."""

from dataclasses import dataclass

from beckmann_agent.language.needle import Needle
from beckmann_agent.scope import Copy, Kept, Scope, holding
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.sources.formats import CONVERTED, format_of
from beckmann_agent.sources.library import Library


@dataclass(frozen=True)
class OnlyRead:
    library: Library
    index: SearchIndex

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        walk, folders = self.library.walk(), self.library.settings.note_dirs
        named = [path for path in (*walk.files, *walk.conflict_copies) if any(map(path.is_relative_to, folders))]
        found = [copy.file for copy in holding(needle, (path for path in named if format_of(path) not in CONVERTED))]
        if converted := [path for path in walk.files if format_of(path) in CONVERTED]:
            self.index.read()
            found += [path for path in converted if needle(" ".join(text for _, text in self.index.entries(path)))]
        return [*map(Kept, found)]

    def forget(self, scope: Scope, needle: Needle) -> None:
        pass
