"""Writing a graph where the author asks: as one file, or as a folder of parts or notes. Nothing is replaced unasked."""

import filecmp
import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.authoring.appending import Additions, with_additions
from beckmann_agent.graph.authoring.patch import Applied, PatchError
from beckmann_agent.graph.loading import skill
from beckmann_agent.graph.loading.document import GraphDocument, fields
from beckmann_agent.graph.loading.source import STARTER_FILE
from beckmann_agent.graph.notes.vault import NotesDocument
from beckmann_agent.graph.notes.writing import edits
from beckmann_agent.storage.bounded import has_content, read_file
from beckmann_agent.storage.files import make_dirs, write_atomic
from beckmann_agent.storage.listing import Visited, every_file, markdown_files
from beckmann_agent.storage.obsidian import SETTINGS_FOLDER
from beckmann_agent.storage.shared.file import edit_text, with_text

Files = Mapping[str, bytes | Path]  # by their paths in a folder: the content, or a file to copy
_FILE_ENDING = re.compile(r"\.[A-Za-z]+")  # `release-1.2` is a folder


@dataclass(frozen=True)
class Saved:
    changed: list[str] = field(default_factory=list)  # the parts or notes; none for a graph in one file
    in_place: bool = False
    others: list[str] = field(default_factory=list)  # notes and parts that were in the folder, and still are
    not_copied: list[str] = field(default_factory=list)  # what a vault has and its copy has not
    file: Path | None = None  # of a graph in one file


def save_graph(applied: Applied, output: Path, *, force: bool = False, as_folder: bool = False) -> Saved:
    """The source may be named as the output, since it only gains records. Anything else there needs `force`."""
    source, target = applied.source, output.expanduser().resolve()
    is_notes = isinstance(source, NotesDocument)
    if source.split and any(skill.PART_NAME.fullmatch(path.name) for path in (output, target)):
        cause = f"The graph is in {len(source.files)} parts, so the new one cannot be the part {output}."
        raise PatchError(cause, "Name another --output: a folder for the parts, or NAME.json for one file.")
    as_folder = as_folder or target.is_dir()
    if not (source.split or is_notes):
        file = output / skill.GRAPH_FILE if as_folder else output
        save_file(file, applied.data, force=force, replaces=source.files[0].data)
        return Saved(in_place=file.expanduser().resolve() == Path(source.location).resolve(), file=file)
    if not as_folder and (target.is_file() or _FILE_ENDING.fullmatch(target.suffix)):
        save_file(output, applied.data, force=force)
        return Saved(file=output)
    with _writing(output):
        if isinstance(source, NotesDocument):
            return _save_notes(source, applied.additions, target, force=force)
        return _save_parts(source, applied.additions, target, force=force)


def save_file(output: Path, data: bytes, *, force: bool, replaces: bytes | None = None) -> None:
    target = output.expanduser().resolve()
    if target == STARTER_FILE.resolve():
        raise PatchError("The starter graph is part of the program, and is not changed.", "Name another file.")
    with _writing(output):
        if target.exists() and not target.is_file():
            raise PatchError(f"{output} is not a file.", "Give the name of the new graph file.")
        if target.exists() and not force and read_file(target) not in (replaces, data):
            raise PatchError(f"{output} already exists.", "Name another file, or replace it with --force.")
        write_atomic(target, data)


def save_folder(
    output: Path, files: Files, source: GraphDocument, *, force: bool, like: Path | None = None
) -> list[str]:
    """Deletes nothing. Returns the other notes and parts there, which would count as the graph's.

    What it writes gets the permissions of its namesake in the folder `like`.
    """
    target = output.expanduser().resolve()
    if isinstance(source, NotesDocument) and Path(source.location).resolve() in (target, *target.parents):
        raise BeckmannError(f"{output} is within the graph's own notes.", "Name a folder outside them.")
    with _writing(output):
        if target.exists() and not target.is_dir():
            raise BeckmannError(f"{output} is not a folder.", "Name a new folder.")
        present = (str(each.relative_to(target)) for each in every_file(target))
        others = [name for name in present if name not in files]
        due = {name: content for name, content in files.items() if not _holds(target / name, content)}
        if not force and (taken := others or [name for name in due if os.path.lexists(target / name)]):
            remedy = "Name a new folder, or give --force to replace files of the same names."
            raise BeckmannError(f"{output} already holds {taken[0]}{' and more' * bool(taken[1:])}.", remedy)
        made = make_dirs(target)
        for name, content in due.items():
            made += [*make_dirs((target / name).parent), target / name]
            if isinstance(content, bytes):
                write_atomic(target / name, content)
            else:
                shutil.copyfile(content, target / name)
        for path in made:
            if like and path.is_relative_to(target) and (original := like / path.relative_to(target)).exists():
                path.chmod(stat.S_IMODE(original.stat().st_mode) | stat.S_IRWXU * path.is_dir())
    return [name for name in others if name.lower().endswith(".md") or skill.PART_NAME.fullmatch(Path(name).name)]


def _save_notes(source: NotesDocument, additions: Additions, target: Path, *, force: bool) -> Saved:
    folder = Path(source.location)
    changes = edits(source, additions.entities, additions.relations, additions.types)
    present = {name: read_file(folder / name) for name in changes if name in source.notes}
    changed = {name: with_text(present.get(name), change) or b"" for name, change in changes.items()}
    if target == folder.resolve():  # every change is known to fit by now. New notes come first, so no link dangles.
        for name, change in changes.items():
            edit_text(folder / name, change)
        return Saved(list(changes), in_place=True)
    files = (each for each in (*every_file(folder), *every_file(folder / SETTINGS_FOLDER)) if each.is_file())
    copied = {name: each for each in files if not (name := str(each.relative_to(folder))).startswith(source.closed)}
    others = save_folder(target, {**copied, **changed}, source, force=force, like=folder)
    return Saved(list(changes), others=others, not_copied=_not_copied(source))


def _not_copied(source: NotesDocument) -> list[str]:
    folder, visited = Path(source.location), Visited()
    markdown_files(folder, visited=visited)
    hidden = (str(each.relative_to(folder)) for inner in visited for each in sorted(inner.glob(".*")))
    names = [name for name in hidden if name != SETTINGS_FOLDER and not name.startswith(source.closed)]
    unread = (each.note for each in source.remarks if each.note.endswith("/"))
    return [*names, *unread, *(name for name in source.closed if (folder / name).exists())]


def _save_parts(source: GraphDocument, additions: Additions, target: Path, *, force: bool) -> Saved:
    """New entities go into the last part. A relation stands in the parts of both its ends, as in a release."""
    last, home = source.files[-1].name, {each.fields.get("id"): each.part for each in source.located("entities")[::-1]}
    parts = {}
    for file in source.files:
        ends = ((each, map(fields(each).get, ("subject", "object"))) for each in additions.relations)
        relations = [each for each, both in ends if any(home.get(end, last) == file.name for end in both)]
        own = replace(additions, entities=additions.entities if file.name == last else (), relations=relations)
        parts[file.name] = with_additions(file, own)
    changed = [file.name for file in source.files if parts[file.name] != file.data]
    if "://" in source.location:
        return Saved(changed, others=save_folder(target, parts, source, force=force))
    folder, beside = Path(source.location), skill.release_files(Path(source.files[0].location))
    if target in (folder.resolve(), beside[0].parent.resolve()):
        for name in reversed(changed):  # the new entities first
            write_atomic((folder / name).resolve(), parts[name])
        return Saved(changed, in_place=True)
    inner = folder.relative_to(beside[0].parent)
    summaries = (each for each in folder.glob("graph_*") if not skill.PART_NAME.fullmatch(each.name))
    copied = {str(each.relative_to(beside[0].parent)): each for each in (*beside, *summaries) if each.is_file()}
    files: Files = {**copied, **{str(inner / name): data for name, data in parts.items()}}
    return Saved(changed, others=save_folder(target, files, source, force=force, like=beside[0].parent))


def _holds(path: Path, content: bytes | Path) -> bool:
    if isinstance(content, bytes):
        return has_content(path, content)
    return path.is_file() and filecmp.cmp(path, content, shallow=False)


@contextmanager
def _writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PatchError(f"{output} cannot be written: {error.strerror}.", "Name another place.") from None
