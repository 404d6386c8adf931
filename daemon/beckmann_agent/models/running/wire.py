"""How our processes talk about models: JSON lines on a Unix socket.

A request gets any number of `{"text": ...}` lines, then one `{"result": ...}` or `{"error": [cause, remedy]}`.
"""

import json
import select
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import ModelUnavailableError, OnText

Message = dict[str, Any]
Handler = Callable[[Message, OnText], Any]


class PeerGoneError(Exception):
    """The other process has closed its end, died or stayed silent. Not an OSError, which `on_text` may raise."""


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

    def send(self, message: Message) -> None:
        try:
            self._socket.sendall(json.dumps(message).encode() + b"\n", getattr(socket, "MSG_NOSIGNAL", 0))
        except OSError as error:
            raise PeerGoneError from error

    def receive(self) -> Message:
        try:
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
