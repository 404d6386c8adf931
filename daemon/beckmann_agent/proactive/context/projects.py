"""Which project a coding agent's working folder belongs to."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.language.words import key
from beckmann_agent.scope import Scope
from beckmann_agent.storage.files import numbered
from beckmann_agent.storage.records import Fields, load_record, save_record
from beckmann_agent.storage.text import readable_text

OFF = ".beckmann-off"
_REMOTE = re.compile(r'^\[remote "origin"\][^\[]*?^\s*url\s*=\s*(?:\w+://)?(?:[^@/\s]+@)?(.+?)(?:\.git)?/?\s*$', re.M)


def is_switched_off(folder: Path) -> bool:
    """By a file in it or above it, or in the repository that it is a work tree of."""
    real = Path(os.path.realpath(folder))
    places = {place for each in (folder, real, _checkout(real)[0]) for place in (each, *each.parents)}
    return any(os.path.lexists(place / OFF) for place in places)


@dataclass(frozen=True)
class Place:
    project: str | None = None
    off: bool = False


@dataclass(frozen=True)
class Projects:
    """A name goes to the first repository that has it. Its clones and work trees share it; a namesake gets another."""

    main: Scope

    def place(self, folder: str, otherwise: Place) -> Place:
        """For a folder that a transcript names, which may be gone or on another machine."""
        if not ((path := Path(folder)).is_absolute() and path.is_dir()):
            return otherwise
        return Place(off=True) if is_switched_off(path) else Place(self.of(path))

    def of(self, folder: Path) -> str | None:
        """A folder in no repository is a project of its own, but the home folder is none."""
        top, remote = _checkout(Path(os.path.realpath(folder)))
        if Path.home().resolve().is_relative_to(top):
            return None
        file = self.main.private / "projects.json"
        names = load_record(file).get("names", {})
        places = [top] if _is_repository(top) else [top, *filter(_has_files, top.parents)]
        if name := next(filter(None, (_known(names, str(place), remote) for place in places)), None):
            return name
        with self.main.workspace_lock:
            names = load_record(file).get("names", {})
            name = _known(names, str(top), remote) or next(_free(names, top, remote))
            save_record(file, {"names": names | {name: {"folder": str(top), "remote": remote}}})
        return name


def _known(names: dict[str, Fields], folder: str, remote: str) -> str | None:
    matches = (name for name, own in names.items() if own["folder"] == folder or (remote and own["remote"] == remote))
    return next(matches, None)


def _free(names: dict[str, Fields], top: Path, remote: str) -> Iterator[str]:
    """A name whose folder is gone passes on, because moving a folder looks so; but not to another remote."""
    taken = {
        key(name) for name, own in names.items() if Path(own["folder"]).is_dir() or own["remote"] not in ("", remote)
    }
    if key(plain := _as_name(top.name)) not in taken:
        yield plain
    yield from (name for name in numbered(_as_name(f"{top.parent.name}-{top.name}")) if key(name) not in taken)


def _as_name(text: str) -> str:
    plain = re.sub(r"(?:[^\w .+@#-]|\.{2,})+", "-", text.removesuffix(".git"))
    return re.sub(r"^\W+", "", plain.encode()[:100].decode(errors="ignore")).strip(" .") or "project"


def _has_files(folder: Path) -> bool:
    """One that holds only folders is a shelf of projects, and not a project with its parts."""
    with suppress(OSError):
        return any(path.is_file() and not path.name.startswith(".") for path in folder.iterdir())
    return False


def _is_repository(folder: Path) -> bool:
    return any(os.path.lexists(folder / mark) for mark in (".git", "HEAD", ".hg", ".jj", ".svn"))


def _checkout(folder: Path) -> tuple[Path, str]:
    """The top of the main work tree, and a hash of its remote's address, which may hold a password."""
    home = Path.home().resolve()  # a repository of dotfiles there does not make one project of everything
    for top in (place for place in (folder, *folder.parents) if not home.is_relative_to(place)):
        if os.path.lexists(git := top / ".git"):
            git = top / readable_text(git).removeprefix("gitdir:").strip() if git.is_file() else git
            if (pointer := git / "commondir").is_file():
                git = (git / readable_text(pointer).strip()).resolve()
                top = git.parent if git.name.startswith(".") else git
            found = _REMOTE.search(readable_text(git / "config")) if (git / "config").is_file() else None
            return top, hashlib.sha256(found[1].replace(":", "/").lower().encode()).hexdigest()[:16] if found else ""
        if _is_repository(top):
            return top, ""
    return folder, ""
