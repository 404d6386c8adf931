"""How our processes talk about models: JSON lines on a Unix socket.

A request gets any number of `{"text": ...}` lines, then one `{"result": ...}` or `{"error": [cause, remedy]}`.
"""

import json
import math
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import ModelUnavailableError, OnText

Message = dict[str, Any]
Handler = Callable[[Message, OnText], Any]


class PeerGoneError(Exception):
    """The other process has closed its end, died or stayed silent. Not an OSError, which `on_text` may raise."""


class Deadline:
    """The end of one call, however it is spent: waiting for a turn, loading, or writing."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        return min(max(self._end - time.monotonic(), 0), threading.TIMEOUT_MAX)

    def error(self, who: str) -> ModelUnavailableError:
        return ModelUnavailableError(
            f"{who} did not finish within {self._seconds:g} seconds.",
            "Ask again. If the machine is only slow or busy, raise `model.deadline`.",
        )


class Listener:
    """Passes text on and remembers it, because a call cannot be repeated once some of its reply has been shown."""

    def __init__(self, on_text: OnText | None) -> None:
        self._on_text = on_text
        self.heard = ""

    def __call__(self, text: str) -> None:
        self.heard += text
        if self._on_text:
            self._on_text(text)


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._lines = connection.makefile("rb")
        self._deadline: Deadline | None = None
        self._patience = math.inf

    def limit(self, deadline: Deadline | None, patience: float | None = None) -> None:
        """From now on the peer counts as gone at the deadline, or after `patience` seconds of silence."""
        self._deadline, self._patience = deadline, patience or math.inf

    def send(self, message: Message) -> None:
        try:
            self._set_timeout()
            self._socket.sendall(json.dumps(message).encode() + b"\n", getattr(socket, "MSG_NOSIGNAL", 0))
        except OSError as error:
            raise PeerGoneError from error

    def receive(self) -> Message:
        try:
            self._set_timeout()
            return dict(json.loads(self._lines.readline()))
        except (OSError, ValueError, TypeError) as error:
            raise PeerGoneError from error

    def has_input(self, within: float = 0) -> bool:
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(1000 * within))

    def result(self, on_text: OnText | None = None) -> Any:
        """Read the reply to the request that was sent last."""
        while "text" in (message := self.receive()):
            if on_text:
                on_text(message["text"])
        if "error" in message:
            raise ModelUnavailableError(*message["error"])
        return message["result"]

    def answer(self, request: Message, handle: Handler) -> None:
        try:
            self.send({"result": handle(request, lambda text: self.send({"text": text}))})
        except BeckmannError as error:
            self.send({"error": [error.cause, error.remedy]})

    def interrupt(self) -> None:
        """Wake a thread that is waiting on this channel."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        self._lines.close()
        self._socket.close()

    def _set_timeout(self) -> None:
        if self._deadline:
            if not (left := self._deadline.left()):
                raise TimeoutError
            self._socket.settimeout(min(left, self._patience))
