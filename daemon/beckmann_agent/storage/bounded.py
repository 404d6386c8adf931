"""Reading a file from a folder that is not trusted."""

import os
import stat
from pathlib import Path

from beckmann_agent.errors import BeckmannError

_KINDS = {stat.S_IFLNK: "a symbolic link", stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}


def read_regular_file(path: Path, limit: int) -> bytes:
    """At most `limit` bytes of an ordinary file. Never follows a link or waits on a pipe."""
    _require_regular(path.lstat().st_mode)
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        _require_regular(status.st_mode)  # it may have been swapped since the first look
        data = b"" if status.st_size > limit else file.read(status.st_size + 1)
    if max(status.st_size, len(data)) > limit:
        raise BeckmannError(
            f"The file is too large: {status.st_size:,} bytes, where the limit is {limit // 1024} KiB.",
            "Shorten it, or split it into several files.",
        )
    return data


def _require_regular(mode: int) -> None:
    if not stat.S_ISREG(mode):
        kind = _KINDS.get(stat.S_IFMT(mode), "a device")
        raise BeckmannError(f"It is {kind}, not an ordinary file.", "Put the text itself in a file of its own.")
