"""glibc keeps freed memory for the process, which after a burst of work is tens of megabytes."""

import ctypes

_M_ARENA_MAX = -8


def give_back() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def share_one_arena() -> None:
    """Call it before threads start: the free end of a thread's own arena is not given back."""
    if option := getattr(ctypes.CDLL(None), "mallopt", None):
        option(_M_ARENA_MAX, 1)
