"""Errors written for users to read."""

import errno
import os


class BeckmannError(Exception):
    """Something failed for a reason that the user can act on. Commands exit with 1."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class UsageError(BeckmannError):
    """The request itself is wrong: a bad setting, name or argument. Commands exit with 2."""


class UndecodableError(BeckmannError):
    """The bytes are binary, damaged or not plain text. `reason` is the cause without the file's name."""

    def __init__(
        self, cause: str, remedy: str = "Save it as plain text in UTF-8.", *, path: os.PathLike[str] | None = None
    ) -> None:
        super().__init__(f"{path}: {cause}" if path else cause, remedy)
        self.reason = cause
        self.path = path


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explained(error: Exception) -> BeckmannError:
    """What the system or SQLite has raised, in words for the user."""
    if isinstance(error, BeckmannError):
        return error
    if not isinstance(error, OSError):
        return BeckmannError(str(error))
    place = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes | os.PathLike) else ""
    if is_disk_full(error):
        full = "Your quota on the disk is full" if error.errno == errno.EDQUOT else "The disk is full"
        return BeckmannError(f"{full}: there is no space left{place and f' for {place}'}.", "Make room on it.")
    return BeckmannError(f"{error.strerror or error}{place and f': {place}'}.", "Check the path and its permissions.")


def without_name(error: Exception) -> str:
    """For a message that names the file itself."""
    if isinstance(error, UndecodableError):
        return f"{error.reason} {error.remedy}"
    return f"It cannot be read: {error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
