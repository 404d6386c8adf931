"""From an id to a file's name, and from a link to the note that it means."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping

from beckmann_agent.graph.notes.note import Note, is_attachment
from beckmann_agent.storage.files import MAX_NAME_BYTES, numbered
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.listing import is_conflict_copy
from beckmann_agent.storage.markup import one_line

# What Windows, Android or Obsidian's links cannot have in a name.
_UNFIT = re.compile(r'[\\*?"<>|#^\[\]`%\ufeff\ufffe\uffff]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


def folded(name: str) -> str:
    """Equal for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).replace("\xa0", " ")


def title_of(path: str) -> str:
    return unicodedata.normalize("NFC", path.rpartition("/")[2][: -len(".md")])


def new_titles(ids: Iterable[str], in_use: Iterable[str] = ()) -> dict[str, str]:
    """A free title for each id. One that can be a title as it is has the first claim to it."""
    taken, wanted = set(map(folded, in_use)), {node_id: _fit_title(node_id) for node_id in ids}
    options = {folded(title): numbered("") for title in wanted.values()}
    titles = {}
    for node_id in sorted(wanted, key=lambda each: wanted[each] != each):
        free = (wanted[node_id] + ending for ending in options[folded(wanted[node_id])])
        titles[node_id] = next(title for title in free if folded(title) not in taken)
        taken.add(folded(titles[node_id]))
    return titles


def _fit_title(node_id: str) -> str:
    title = one_line(re.sub(r"\s*[:/]\s+", " - ", _UNFIT.sub(" ", node_id))).replace("/", "-").replace(":", "-")
    title = unicodedata.normalize("NFC", title).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    if is_conflict_copy(f"{title}.md") or is_attachment(title) or title.lower().endswith(".md"):
        title = re.sub(r"[\W_]+", "-", title).replace("conflict", "con-flict").strip("-")
    return _DEVICE.sub(r"\g<0>_", title, count=1) if _DEVICE.match(title) else title or "Untitled"


class Names:
    """Of notes by their paths in the folder. Notes of one title are told apart by their folders."""

    def __init__(self, notes: Mapping[str, Note]) -> None:
        self._titled = grouped(notes, lambda path: folded(title_of(path)))
        self._paths = grouped(notes, lambda path: folded(path[: -len(".md")]))
        self.ids = {path: note.id or self.link_to(path) for path, note in notes.items()}
        self._called: dict[str, str] = {}
        for names in (self.ids.items(), ((path, alias) for path in notes for alias in notes[path].aliases)):
            for path, name in names:
                self._called.setdefault(folded(name), path)

    def free_titles(self, ids: Iterable[str], other_files: Iterable[str]) -> dict[str, str]:
        """For new notes. None takes a link away from a note that is there."""
        return new_titles(ids, (*self._titled, *self._called, *map(title_of, other_files)))

    def link_to(self, path: str) -> str:
        is_alone = len(self._titled[folded(title_of(path))]) == 1
        return title_of(path) if is_alone else unicodedata.normalize("NFC", path[: -len(".md")])

    def meant(self, target: str, source: str) -> str | None:
        """As Obsidian finds a note: in any case, and the nearest of several. An alias or an id will do too."""
        written = re.sub(r"(?i)\.md$", "", target)
        name, here = folded(written), folded(posixpath.dirname(source))
        titled = self._titled.get(name.rpartition("/")[2], [])
        found = (
            self._paths.get(posixpath.normpath(posixpath.join(here, name)))
            or self._paths.get(name.lstrip("/"))
            or [path for path in titled if folded(path).endswith(f"/{name}.md")]
            # The folder may be part of a vault, whose links start further up.
            or [path for path in titled if name.endswith(f"/{folded(path[: -len('.md')])}")]
        )
        if not found:
            return self._called.get(folded(target))
        return min(found, key=lambda path: (title_of(path) != written.rpartition("/")[2], path.count("/")))
