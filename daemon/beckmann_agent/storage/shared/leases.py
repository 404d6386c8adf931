"""The Linux calls that make it safe to rewrite a file beside writers that take no lock."""

import ctypes
import errno
import fcntl
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def take_lease(descriptor: int, patience: float) -> bool:
    """Make every other `open` of the file wait. False if someone keeps it open, or leases don't work here."""
    deadline = time.monotonic() + patience
    while (granted := _try_lease(descriptor, fcntl.F_WRLCK)) is False and time.monotonic() < deadline:
        time.sleep(0.002)
    return bool(granted)


def release_lease(descriptor: int) -> None:
    """Closing is not enough: a child between `fork` and `exec` shares the descriptor."""
    with suppress(OSError, AttributeError):
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)


def has_writers(path: Path, *, follow_links: bool = True) -> bool | None:
    """Whether anyone has the file open for writing; None where that cannot be told."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW))
    except BlockingIOError:  # a writer holds a lease
        return True
    except OSError:
        return None
    try:
        granted = _try_lease(descriptor, fcntl.F_RDLCK)
        return None if granted is None or (not granted and _is_remote(descriptor)) else not granted
    finally:
        release_lease(descriptor)
        os.close(descriptor)


def exchange(first: Path, second: Path) -> bool:
    """Swap two names in one step. False if the system cannot."""
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        return False
    if rename(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP, errno.EBUSY, errno.EXDEV):
        return False
    raise OSError(code, os.strerror(code), str(second))


def _try_lease(descriptor: int, kind: int) -> bool | None:
    try:
        # A waiting opener is announced by SIGIO, which kills, and only the main thread may set a handler.
        # So ask for a signal that is ignored by default, and then for none at all.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, kind)
    except BlockingIOError:
        return False
    except (OSError, AttributeError):
        return None
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, 0)
    return True


def _is_remote(descriptor: int) -> bool:
    """NFS and SMB refuse every lease in the same way."""
    device = os.fstat(descriptor).st_dev
    mark = f" {os.major(device)}:{os.minor(device)} "
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    return any(
        mark in mount and mount.partition(" - ")[2].startswith(("nfs", "cifs", "smb", "ceph")) for mount in mounts
    )
