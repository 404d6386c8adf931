"""Locks between our own threads and processes. The kernel frees them when a process dies."""

import fcntl
import os
import threading
from contextlib import suppress
from pathlib import Path

from beckmann_agent.storage.files import make_dirs

_LOCK_FILE = ".beckmann.lock"


def lock_descriptor(folder: Path, *, wait: bool) -> int:
    """Lock the folder itself, which leaves no file behind. Without `wait`, raises BlockingIOError if it is taken."""
    make_dirs(folder)
    operation = fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB
    try:
        return _locked(os.open(folder, os.O_RDONLY), operation)
    except BlockingIOError:
        raise
    except OSError:  # NFS locks only files that are open for writing
        return _locked(os.open(folder / _LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600), operation)


def is_locked(folder: Path) -> bool:
    """Whether anyone holds the folder's lock. Creates nothing."""
    for path in (folder, folder / _LOCK_FILE):
        with suppress(OSError):
            try:
                os.close(_locked(os.open(path, os.O_RDONLY | os.O_NONBLOCK), fcntl.LOCK_SH | fcntl.LOCK_NB))
            except BlockingIOError:
                return True
    return False


def still_locks(descriptor: int, folder: Path) -> bool:
    """False once the folder has been deleted or replaced."""
    held = os.fstat(descriptor)
    return any(path.exists() and os.path.samestat(held, path.stat()) for path in (folder, folder / _LOCK_FILE))


def _locked(descriptor: int, operation: int) -> int:
    try:
        fcntl.flock(descriptor, operation)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


class FolderLock:
    """A re-entrant lock on a folder. Get one from `folder_lock`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._threads = threading.RLock()
        self._depth = 0
        self._descriptor = -1

    def __enter__(self) -> None:
        self._threads.acquire()
        try:
            if self._depth == 0:
                self._descriptor = lock_descriptor(self._folder, wait=True)
        except BaseException:
            self._threads.release()
            raise
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            os.close(self._descriptor)
        self._threads.release()


_locks: dict[str, FolderLock] = {}


def folder_lock(folder: Path) -> FolderLock:
    """This process's lock for the folder; one object per folder, because two would block each other."""
    real = os.path.realpath(folder)
    return _locks.get(real) or _locks.setdefault(real, FolderLock(Path(real)))
