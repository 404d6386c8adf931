"""glibc keeps freed memory for the process, which after a burst of work is tens of megabytes."""

import ctypes


def give_back() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
