"""The inbox folder: which files are questions, and moving them on without losing a late line."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import make_dirs, numbered, sync_folder
from beckmann_agent.storage.stamps import Stamp, stamp

MAX_NAME_BYTES = 200
SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".json", ".reply")
FOR_DOCUMENTS = "To ask about a document, put it in a folder that the setting `note_dirs` names."
_OWN_FOLDERS = ("deep", "done", "failed")
_LITTER = re.compile(
    r"^[.~]|~$|^#.*#$|^(?:4913|5036|5159|thumbs\.db|desktop\.ini|icon\r|@eadir|lost\+found)$"
    r"|(?-i:^sed(?![a-z]+$)[A-Za-z0-9]{6}$)"
    r"|\.(?:sw[a-px]|tmp|temp|part|partial|filepart|crdownload|crswap|download|opdownload|!sync|!qb|!ut|bak|orig|lock"
    r"|kate-swp|save|icloud|aria2)$|\.(?!part-\d\d?\.(?:txt|md)$)(?:tmp|part|partial)[.-][\w.-]+$"
    r"|___jb_\w+___$|\.sync-conflict-|\(.*conflicted copy.*\)",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"(?:\.reply)?\.(?:txt|md)$|\.[a-z][a-z0-9]{0,7}$", re.IGNORECASE)
_ODD = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def signature(path: Path) -> Stamp | None:
    """Changes when the file is written, but not when it is moved. None if it is gone."""
    found = stamp(path, follow_links=False)
    return found and found.without_change_time()


def is_ordinary_file(path: Path) -> bool:
    return not path.is_symlink() and path.is_file()


def suffix_of(name: str) -> str:
    """`.reply` also for `NAME.reply.txt`, as Notepad and Obsidian save it. `What is v1.2` has none."""
    found = _SUFFIX.search(name)
    return "" if not found else ".reply" if found[0].lower().startswith(".reply.") else found[0].lower()


def result_name(name: str) -> str:
    """The NAME of NAME.answer.md; fit for a file even when the original's name is not."""
    stem = _ODD.sub("_", _SUFFIX.sub("", name))
    return stem.encode()[:MAX_NAME_BYTES].decode(errors="ignore") or "question"


def check_name(name: str) -> None:
    if _ODD.search(name):
        raise BeckmannError("The file's name has control characters or is not valid UTF-8.", "Give it a plain name.")
    if len(_SUFFIX.sub("", name).encode()) > MAX_NAME_BYTES:
        raise BeckmannError(f"The file's name is over {MAX_NAME_BYTES} bytes long.", "Give it a shorter name.")
    if (suffix := suffix_of(name)) not in SUFFIXES:
        remedy = f"Save the question as plain text: .txt, .md or .json. {FOR_DOCUMENTS}"
        raise BeckmannError(f"Files of type {suffix} are not read as questions.", remedy)


class Inbox:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.inbox_dir
        self.deep = self.root / "deep"
        notes = (settings.memory_dir, settings.workspace_dir)
        places = (settings.outbox_dir, *notes, settings.state_dir, settings.cache_dir)
        inside = {place.relative_to(self.root).parts[0] for place in places if self.root in place.parents}
        self._reserved = {*_OWN_FOLDERS, *inside}

    def ensure(self) -> list[Path]:
        """Create what is missing. A link or file where one of our folders belongs is renamed, and then refused."""
        created = make_dirs(self.root)
        for folder in (self.root / name for name in _OWN_FOLDERS):
            if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                folder.rename(_free(self.root, f"{folder.name}-file"))
            created += make_dirs(folder)
        return created

    def is_request(self, path: Path) -> bool:
        in_root = path.parent == self.root and path.name not in self._reserved
        return (in_root or (path.parent == self.deep and not self.deep.is_symlink())) and not _LITTER.search(path.name)

    def requests(self) -> Iterator[Path]:
        for folder in (self.root, self.deep):
            if folder.is_dir():
                yield from filter(self.is_request, sorted(folder.iterdir()))

    def move(self, path: Path, to: str, read_as: Stamp) -> Path | None:
        """Move to `done` or `failed`, unless the file has changed since it was read: then it is read again."""
        if signature(path) != read_as:
            return None
        self.ensure()
        target = _free(self.root / to, result_name(path.name) + _ODD.sub("_", "".join(_SUFFIX.findall(path.name))))
        path.rename(target)
        if signature(target) != read_as and is_ordinary_file(target):  # written to between the look and the move
            self.bring_back(target, path)
            return None
        sync_folder(target.parent)
        return target

    def bring_back(self, moved: Path, original: Path) -> None:
        moved.rename(_free(original.parent, original.name))


def _free(folder: Path, name: str) -> Path:
    suffix = "".join(_SUFFIX.findall(name))
    paths = (folder / f"{stem}{suffix}" for stem in numbered(name.removesuffix(suffix)))
    return next(path for path in paths if not os.path.lexists(path))
