"""Durable, private writes of files that only this program edits."""

import errno
import os
import re
import secrets
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from beckmann_agent.errors import UsageError, is_disk_full
from beckmann_agent.storage.bounded import has_content

TEMPORARY_PREFIX = ".beckmann-tmp-"
MAX_NAME_BYTES = 120
_PROBE_BYTES = 256 * 1024
_NAME = re.compile(r"\w[\w .+@#-]*")


def make_dirs(path: Path) -> list[Path]:
    """Create a folder and its parents, private to the user. Returns those that were missing."""
    if path.is_dir():
        return []
    created = make_dirs(path.parent)
    try:
        path.mkdir(mode=0o700, exist_ok=True)
    except FileExistsError:  # callers take that to mean that their file's name is taken, and try the next
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(path)) from None
    return [*created, path]


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace a file whole: a reader or a crash sees the old content or the new, never part of either."""
    with _staged(path, content) as staged:
        with suppress(FileNotFoundError):
            if stat.S_ISREG(mode := path.lstat().st_mode):
                staged.chmod(stat.S_IMODE(mode))
        staged.replace(path)


def write_new(path: Path, content: str | bytes) -> None:
    """As `write_atomic`, but raises FileExistsError rather than overwrite."""
    with _staged(path, content) as staged:
        try:
            os.link(staged, path)
        except FileExistsError:
            raise
        except OSError:  # FAT and some network mounts have no hard links
            if os.path.lexists(path):
                raise FileExistsError(path) from None
            staged.replace(path)


def numbered(base: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3, …"""
    yield base
    yield from (f"{base}-{number}" for number in count(2))


def write_numbered(folder: Path, stem: str, suffix: str, content: str | bytes) -> Path:
    """Under the first free name, unless an earlier one has this very content."""
    paths = (folder / f"{name}{suffix}" for name in numbered(stem))
    while True:
        if not os.path.lexists(path := next(paths)):
            with suppress(FileExistsError):
                write_new(path, content)
                return path
        if path.is_file() and has_content(path, _bytes(content)):
            return path


def write_if_changed(path: Path, content: str) -> bool:
    """Spare sync tools and watchers a write that would change nothing."""
    if has_content(path, content.encode()):
        return False
    write_atomic(path, content)
    return True


def lack_of_room(path: Path) -> OSError | None:
    """The error that a small write beside this file meets, if the disk or the user's quota is full."""
    try:
        with _staged(path, os.urandom(_PROBE_BYTES)):  # a disk may compress zeros away
            return None
    except OSError as error:
        return error if is_disk_full(error) else None


def sync_folder(path: Path) -> None:
    with suppress(OSError):  # some file systems cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def checked_name(value: str, what: str) -> str:
    """Return a user's name for a project, persona or thread if it is safe as one part of a path."""
    # Hindi and Thai vowels, and accents as macOS saves them, are marks that `\w` leaves out.
    letters = value[:1] + "".join(c for c in value[1:] if not unicodedata.category(c).startswith("M"))
    if not _NAME.fullmatch(letters) or ".." in value or len(value.encode()) > MAX_NAME_BYTES:
        raise UsageError(
            f"The {what} {value[:60]!r} is not a plain name.",
            f"Use letters, digits, spaces, '-' and '_', without path parts, up to {MAX_NAME_BYTES} bytes.",
        )
    return value


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes a failure name this file. A write's error names none, or only our temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or TEMPORARY_PREFIX in str(error.filename)):
            error.filename = str(path)
            del error.filename2
        raise


@contextmanager
def _staged(path: Path, content: str | bytes) -> Iterator[Path]:
    make_dirs(path.parent)
    staged = path.with_name(TEMPORARY_PREFIX + secrets.token_hex(6))
    try:
        with writing(path):
            with os.fdopen(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(_bytes(content))
                file.flush()
                os.fsync(file.fileno())
            yield staged
    finally:
        staged.unlink(missing_ok=True)
    sync_folder(path.parent)


def _bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content
