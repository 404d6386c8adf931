"""Ends the reading of a response that nobody waits for. The SDKs would read keep-alives, or one line, for ever."""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

MAX_RESPONSE_BYTES = 64 * 1024 * 1024


def watch(caller: threading.local, response: httpx2.Response) -> None:
    """A response hook. The thread that makes a request sets `caller.is_wanted` first."""
    response.stream = _Watched(response.stream, caller.is_wanted)


class _Watched(httpx2.SyncByteStream):
    def __init__(self, stream: Any, is_wanted: Callable[[], bool]) -> None:
        self._stream, self._is_wanted = stream, is_wanted

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if not self._is_wanted():
                return
            if (size := size + len(chunk)) > MAX_RESPONSE_BYTES:
                raise ValueError(f"it sent over {MAX_RESPONSE_BYTES // 1024**2} MiB")
            yield chunk

    def close(self) -> None:
        self._stream.close()
