"""How many threads are worth running."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path


def encoder_threads() -> int:
    return min(usable_cores(), 4)


@cache
def usable_cores() -> int:
    """Physical cores that this process may use: more threads than that only slow matrix products down."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    allowed = os.sched_getaffinity(0)
    cores = len(allowed)
    with suppress(OSError):
        siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
        cores = max(len({Path(siblings.format(cpu)).read_text() for cpu in allowed}), min(cores, 2))
    with suppress(OSError, ValueError):  # a container's quota; "max" when there is none
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores
