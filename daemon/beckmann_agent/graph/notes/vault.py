"""A folder of notes as a graph's document."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.errors import GraphLoadError
from beckmann_agent.graph.loading.document import (
    MAX_GRAPH_BYTES,
    SECTIONS,
    GraphDocument,
    GraphFile,
    Located,
    file_of,
)
from beckmann_agent.graph.loading.skill import LAYOUT_FILE, Release, is_paperwork
from beckmann_agent.graph.model import PLAIN_LINK, spelling_key
from beckmann_agent.graph.notes.layout import Layout, Written, read_layout
from beckmann_agent.graph.notes.names import Names, folded, title_of
from beckmann_agent.graph.notes.note import Link, Note, is_attachment, read_note
from beckmann_agent.language.sentences import is_finished
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.listing import Visited, conflict_copies, listing, markdown_files
from beckmann_agent.storage.markup import one_line
from beckmann_agent.storage.obsidian import SETTINGS_FOLDER, TEMPLATE_SETTINGS, templates_in
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import plain_text

_PLACEHOLDER = re.compile(r"\{\{\w+[^{}\n]*\}\}|<%")
_NOTHING_YET = "Write a note for each idea there, as NAME.md."


@dataclass(frozen=True)
class Remark:
    """What the author would want to know of a note."""

    kind: str
    message: str
    name: str
    note: str
    line: int = 1


@dataclass(frozen=True)
class NotesDocument(GraphDocument):
    """Its one file is what `from-notes` writes, and its places are in the notes."""

    places: dict[str, list[Located]] = field(repr=False)
    notes: dict[str, Note] = field(repr=False)  # by their paths in the folder
    remarks: list[Remark]
    release: Release
    layout: Layout = field(repr=False)
    closed: tuple[str, ...] = ()  # the folders in it that are the agent's own

    def located(self, section: str) -> list[Located]:
        return self.places[section]

    def aliases(self) -> dict[str, list[str]]:
        return {node_id: self.notes[path].aliases for path, node_id in Names(self.notes).ids.items()}

    @cached_property
    def is_linked(self) -> bool:
        """Whether one note links to another. Those of any repository, such as a README, do not count."""
        names = Names(self.notes)
        ends = ((path, names.meant(link.target, path)) for path, note in self.notes.items() for link in note.links)
        return any(end and end != path and not is_paperwork(path) and not is_paperwork(end) for path, end in ends)

    @property
    def is_vault(self) -> bool:
        """And not what is left of a folder that has lost its graph."""
        return any(stamp(Path(self.location, name)) for name in (SETTINGS_FOLDER, LAYOUT_FILE)) or self.is_linked

    @property
    def dangling(self) -> list[Remark]:
        return [each for each in self.remarks if each.kind == "dangling-relation"]

    def free_titles(self, ids: Iterable[str]) -> dict[str, str]:
        return Names(self.notes).free_titles(ids, (each.note for each in self.remarks))

    def expecting(self, ids: Iterable[str], relations: Iterable[Mapping[str, str]]) -> "NotesDocument":
        """The records that it has now, as they will be read once these nodes and relations are in the notes."""
        coming = {f"{title}.md": Note([], [], node_id) for node_id, title in self.free_titles(ids).items()}
        said = [_statement(each["subject"], each["object"], each) for each in relations]
        return joined(Path(self.location), self.notes | coming, self.layout, said=said)

    def without_dangling(self) -> GraphFile:
        """A link to a note that is yet to be written is usual in a vault, and an error in a graph's file."""
        dangling = {(each.note, each.line, each.name) for each in self.dangling}
        pairs = zip(self.records("relations"), self.places["relations"], strict=True)
        kept = [record for record, at in pairs if (at.part, at.line, at.fields.get("object")) not in dangling]
        return file_of(self.files[0].content | {"relations": kept}, self.location)


class Vault:
    """Reads a note again only when it has changed. Nothing in the `closed` folders is a note."""

    def __init__(self, folder: Path, closed: Collection[Path] = ()) -> None:
        self.folder = folder
        real = folder.resolve()
        inside = (each.resolve() for each in closed if real in each.resolve().parents)
        self._closed = tuple(f"{each.relative_to(real)}/" for each in inside)
        self._read: dict[str, tuple[Stamp | None, Note | Remark]] = {}
        self._like_attachments: set[str] = set()  # the titles of notes such as `robots.txt.md`
        self._kept: tuple[object, NotesDocument] | None = None

    def document(self) -> NotesDocument:
        """The same object for as long as no note changes."""
        start = len(str(self.folder).rstrip("/")) + 1
        folders: Visited = {}
        listed = [(str(file)[start:], file) for file in markdown_files(self.folder, visited=folders)]
        shut = [
            Remark("unreadable-note", f"the folder was left out. {problem}.", "", path)
            for folder in folders
            if (problem := listing(folder).problem)
            and not (path := f"{str(folder)[start:] or '.'}/").startswith(self._closed)
        ]
        files = {path: stamp(file) for path, file in listed if not path.startswith(self._closed)}
        layout, templates = stamp(self.folder / LAYOUT_FILE), self._templates()
        state = files, layout, templates, shut
        if self._kept is None or self._kept[0] != state:
            settled = all(each.settled() for each in (*files.values(), layout) if each)
            self._kept = settled and state, self._document(files, templates, shut)
        return self._kept[1]

    def _templates(self) -> str | None:
        """The folder may be only a part of the vault that has the setting."""
        root = next((each for each in (self.folder, *self.folder.parents) if stamp(each / TEMPLATE_SETTINGS)), None)
        templates = root and templates_in(root)
        return f"{templates.relative_to(self.folder)}/" if templates and self.folder in templates.parents else None

    def _document(self, files: Mapping[str, Stamp | None], templates: str | None, shut: list[Remark]) -> NotesDocument:
        if sum(each.size for each in files.values() if each) > 8 * MAX_GRAPH_BYTES:
            cause = f"The notes in {self.folder} are larger than {8 * MAX_GRAPH_BYTES // 2**20} MiB in all."
            raise GraphLoadError(cause, "Name the folder that has the graph's notes alone.")
        titles = {folded(title) for title in map(title_of, files) if is_attachment(title)}
        earlier = self._read if titles == self._like_attachments else {}
        self._read, self._like_attachments = {}, titles
        for path, current in files.items():
            settled = current if current and current.settled() else None
            known = earlier.get(path)
            self._read[path] = known if known and settled and known[0] == settled else (settled, self._note(path))
        read = {path: _passed(path, templates) or note for path, (_, note) in self._read.items()}
        notes = {path: note for path, note in read.items() if isinstance(note, Note)}
        remarks = [*shut, *(each for each in read.values() if isinstance(each, Remark))]
        if not notes and not stamp(self.folder / LAYOUT_FILE):
            first = f" {remarks[0].note}: {remarks[0].message}" if remarks else ""
            raise GraphLoadError(f"The folder {self.folder} has no notes to make a graph of.{first}", _NOTHING_YET)
        copies = (str(each.relative_to(self.folder)) for each in conflict_copies(self.folder, deep=True))
        message = "a sync tool's conflict copy; merge it into the note and delete it"
        remarks += [Remark("skipped-note", message, "", path) for path in copies if not path.startswith(self._closed)]
        return replace(joined(self.folder, notes, read_layout(self.folder), remarks), closed=self._closed)

    def _note(self, path: str) -> Note | Remark:
        try:
            text = plain_text(read_regular_file(Path(os.path.realpath(self.folder / path)), MAX_GRAPH_BYTES))
        except (OSError, BeckmannError) as error:
            cause = str(error) if isinstance(error, BeckmannError) else f"{error.strerror}."
            return Remark("unreadable-note", f"it was left out. {cause}", "", path)
        if "template" in path.rpartition("/")[0].lower() and _PLACEHOLDER.search(text):
            return Remark("skipped-note", "a template", "", path)
        return read_note(text, title_of(path), lambda link: folded(link.rpartition("/")[2]) in self._like_attachments)


def joined(
    folder: Path,
    notes: dict[str, Note],
    layout: Layout,
    remarks: Collection[Remark] = (),
    said: Collection[object] = (),
) -> NotesDocument:
    names, found = Names(notes), list(remarks)
    written: dict[str, list[Written]] = {section: [] for section in SECTIONS}
    links = [link for note in notes.values() for link in note.links]
    spellings = {spelling_key(link.predicate): link.predicate for link in reversed(links) if link.verbatim}
    ends = {path: [(link, names.meant(link.target, path)) for link in note.links] for path, note in notes.items()}
    typed = {
        _statement(names.ids[path], names.ids[end], link.fields)
        for path in notes
        for link, end in ends[path]
        if link.predicate and end
    }.union(said)
    for path, note in notes.items():
        node_id = names.ids[path]
        written["entities"] += [Written({"id": node_id, **fields}, path, line) for line, fields in note.definitions]
        found += _remarks(path, note, names)
        for link, target in _counted_links(path, ends[path], names.ids, typed):
            predicate = link.predicate or PLAIN_LINK
            if not link.verbatim:
                predicate = spellings.get(spelling_key(predicate)) or predicate.replace("_", " ")
            triple = {"subject": node_id, "predicate": predicate, "object": target}
            written["relations"].append(Written(triple | link.fields | triple, path, link.line))
    restored = {section: list(layout.restored(section, written[section])) for section in SECTIONS}
    head = layout.head or {"name": folder.name}
    content = head | {section: [record for record, _ in restored[section]] for section in SECTIONS}
    places = {section: [place for _, place in restored[section]] for section in SECTIONS}
    release = Release(layout.release.get("name") or folder.name, layout.release.get("version", ""))
    return NotesDocument(str(folder), [file_of(content, str(folder))], places, notes, found, release, layout)


def _passed(path: str, templates: str | None) -> Remark | None:
    if templates and path.startswith(templates):
        return Remark("skipped-note", "a template", "", path)
    return Remark("skipped-note", "a drawing", "", path) if path.endswith(".excalidraw.md") else None


def _remarks(path: str, note: Note, names: Names) -> Iterator[Remark]:
    node_id = names.ids[path]
    if note.problem:
        yield Remark("unreadable-note", note.problem, node_id, path)
    if not note.links and not any(fields.get("description") for _, fields in note.definitions):
        yield Remark("empty-note", f"{node_id!r} has no text", node_id, path)
    for link in {(link.target, link.line, bool(link.predicate)): link for link in note.links}.values():
        if names.meant(link.target, path) is None:
            kind = "dangling-relation" if link.predicate else "dangling-link"
            yield Remark(kind, f"there is no note {link.target!r}", link.target, path, link.line)


def _statement(one: str, other: str, fields: Mapping[str, str]) -> object:
    """A typed link, in either direction, stands for the plain one whose sentence describes it."""
    return frozenset((one, other)), one_line(fields.get("description", ""))


def _counted_links(
    path: str, ends: list[tuple[Link, str | None]], ids: Mapping[str, str], typed: Collection[object]
) -> Iterator[tuple[Link, str]]:
    """Each typed link, and of the plain links to one note the one that says most, with the id that it leads to."""
    yield from ((link, ids[end] if end else link.target) for link, end in ends if link.predicate)
    plain = grouped(ends, lambda each: None if each[0].predicate or each[1] == path else each[1])
    for end, same in plain.items():
        links = [link for link, _ in same if _statement(ids[path], ids[end], link.fields) not in typed]
        if links:
            yield max(links, key=lambda link: is_finished(link.fields.get("description", ""))), ids[end]
