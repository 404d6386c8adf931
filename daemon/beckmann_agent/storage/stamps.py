"""Telling that a file has changed without reading it."""

import os
import time
from pathlib import Path
from typing import NamedTuple

_FINE_TICK = 20_000_000  # nanoseconds
_COARSE_TICK = 2_000_000_000  # FAT and some network mounts, known by their round times


class Stamp(NamedTuple):
    """`memory.db` stores these four numbers in this order."""

    inode: int
    size: int
    modified: int
    changed: int

    def settled(self, at: int | None = None) -> bool:
        """File times are coarse: a second write within one tick may leave the same stamp."""
        now = at or time.time_ns()
        moments = (self.modified, self.changed)
        return all(abs(now - moment) > (_FINE_TICK if moment % 10**7 else _COARSE_TICK) for moment in moments)

    def without_change_time(self) -> "Stamp":
        """Stays the same when the file is only moved or given other permissions."""
        return self._replace(changed=0)


def stamp(path: Path | bytes, *, follow_links: bool = True) -> Stamp | None:
    """None if the file is missing or out of reach."""
    try:
        status = os.stat(path, follow_symlinks=follow_links)  # noqa: PTH116 - runs for every file at every search
    except OSError:
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
