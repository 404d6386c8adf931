"""Opening and reading a file so that it ends: nothing waits on a pipe or a device, and nothing is read past a limit."""

import errno
import os
import stat
from pathlib import Path
from typing import BinaryIO

from beckmann_agent.errors import BeckmannError, UndecodableError

MOST_BYTES = 64 * 1024**2  # of any file that has no limit of its own
_KINDS = {stat.S_IFLNK: "a symbolic link", stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}
_REPLACE = "Put the text itself in a file of its own."
_SHORTEN = "Shorten it, or split it into several files."


class RefusedFileError(UndecodableError, OSError):
    """It is no ordinary file, or too large. To a caller it is one that cannot be opened, or decoded."""

    def __init__(self, path: Path, reason: str, remedy: str) -> None:
        super().__init__(reason, remedy, path=path)
        self.strerror = reason.removesuffix(".")


def open_descriptor(path: Path, flags: int = os.O_RDONLY) -> int:
    """As `os.open`, for an ordinary file or a link to one. A new file is private."""
    try:
        _refuse_special(path, path.stat().st_mode)  # merely opening a device can act on it
    except FileNotFoundError:
        if not flags & os.O_CREAT:
            raise
    except OSError as error:
        if error.errno != errno.ELOOP:
            raise
        raise RefusedFileError(path, "It is a loop of symbolic links, not an ordinary file.", _REPLACE) from None
    try:
        descriptor = os.open(path, flags | os.O_NONBLOCK, 0o600)
    except BlockingIOError:  # a writer holds a lease, which only an ordinary file can have and the kernel ends
        descriptor = os.open(path, flags, 0o600)
    try:
        _refuse_special(path, os.fstat(descriptor).st_mode)  # it may have been swapped since the first look
    except RefusedFileError:
        os.close(descriptor)
        raise
    return descriptor


def open_file(path: Path, limit: int | None = MOST_BYTES) -> BinaryIO:
    """For reading in parts. Give no `limit` only if the parts are bounded."""
    file = os.fdopen(open_descriptor(path), "rb")
    if limit is not None and (size := os.fstat(file.fileno()).st_size) > limit:
        file.close()
        raise RefusedFileError(path, _too_large(size, limit), _SHORTEN)
    return file


def read_file(path: Path, limit: int = MOST_BYTES) -> bytes:
    """In place of `Path.read_bytes`, for every file that is not packaged with the program."""
    with open_file(path, None) as file:
        if (size := os.fstat(file.fileno()).st_size) <= limit:
            data = file.read(size + 1)
            if len(data) > size:  # it grows, or does not tell its size
                data += file.read(limit + 1 - len(data))
            if (size := len(data)) <= limit:
                return data
    raise RefusedFileError(path, _too_large(size, limit), _SHORTEN)


def without_waiting(path: str, flags: int) -> int:
    """An `opener` for a path that the user may mean as a pipe, as in `<(command)`. One with no other end fails."""
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def has_content(path: Path, content: bytes) -> bool:
    try:
        return read_file(path, len(content)) == content
    except (FileNotFoundError, RefusedFileError):
        return False


def read_regular_file(path: Path, limit: int) -> bytes:
    """For a folder that is not trusted: it follows no link either. The caller says which file an error is about."""
    _require_regular(path.lstat().st_mode)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        _require_regular(status.st_mode)  # it may have been swapped since the first look
        data = b"" if status.st_size > limit else file.read(status.st_size + 1)
    if max(status.st_size, len(data)) > limit:
        raise BeckmannError(_too_large(status.st_size, limit), _SHORTEN)
    return data


def _require_regular(mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise BeckmannError(_special(mode), _REPLACE)


def _refuse_special(path: Path, mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise RefusedFileError(path, _special(mode), _REPLACE)


def _special(mode: int) -> str:
    return f"It is {_KINDS.get(stat.S_IFMT(mode), 'a device')}, not an ordinary file."


def _too_large(size: int, limit: int) -> str:
    most = f"{limit // 1024**2} MiB" if limit >= MOST_BYTES else f"{limit // 1024} KiB"
    return f"The file is too large: {size:,} bytes, where the limit is {most}."
