"""The private socket on which a daemon lends its models to commands, the MCP server and `Agent`.

A client names the model that it wants. The daemon says whether it has that very model; if so, the request follows.
"""

import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.child import stopped_error
from beckmann_agent.models.running.wire import Channel, Deadline, Handler, Listener, Message, PeerGoneError
from beckmann_agent.places import SOCKET_NAME, SOCKET_VERSION
from beckmann_agent.storage.files import make_dirs

_MAX_PATH_BYTES = 100
_GREETING_TIMEOUT = 3


class NoDaemonError(Exception):
    """No daemon took the request, and nothing of a reply was seen: do the work here."""


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's address holds about a hundred bytes; a longer path is reached through a descriptor of its folder."""
    if len(os.fsencode(path)) <= _MAX_PATH_BYTES:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def _connect(path: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(_GREETING_TIMEOUT)
        with _address(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise NoDaemonError from None
    return connection


class _OpenChannels:
    """Lets one thread end the calls that others are waiting on."""

    def __init__(self) -> None:
        self._channels: set[Channel] = set()
        self.closed = False

    @contextmanager
    def track(self, connection: socket.socket) -> Iterator[Channel]:
        with closing(Channel(connection)) as channel:
            self._channels.add(channel)
            try:
                if self.closed:
                    channel.interrupt()
                yield channel
            finally:
                self._channels.discard(channel)

    def close(self) -> None:
        self.closed = True
        for channel in self._channels.copy():
            channel.interrupt()


class DaemonLink:
    def __init__(self, state_dir: Path, deadline: float) -> None:
        self._deadline = deadline
        self._path = state_dir / SOCKET_NAME
        self._open = _OpenChannels()
        self._stalled = False

    def call(self, model: str, request: Message, on_text: OnText | None = None) -> Any:
        listener, deadline, accepted = Listener(on_text), Deadline(self._deadline), False
        with _connect(self._path) as connection, self._open.track(connection) as channel, suppress(PeerGoneError):
            # A suspended daemon costs the full wait once, not at every call.
            connection.settimeout(0.05 if self._stalled else _GREETING_TIMEOUT)
            self._stalled = True
            channel.send({"version": SOCKET_VERSION, "model": model})
            accepted, self._stalled = channel.result(), False
            if accepted:
                channel.limit(deadline)  # silence is no sign, since others may be ahead of us
                channel.send(request)
                return channel.result(listener)
        if self._open.closed:
            raise stopped_error()
        if accepted and not deadline.left():
            raise deadline.error("The daemon's model")
        if listener.heard:
            raise ModelUnavailableError("The daemon stopped while its model was writing.", "Ask again.")
        raise NoDaemonError

    def close(self) -> None:
        self._open.close()


class ModelServer:
    def __init__(self, state_dir: Path, handlers: Callable[[], Mapping[str, Handler]]) -> None:
        self._path = state_dir / SOCKET_NAME
        self._handlers = handlers
        self._open = _OpenChannels()
        self._listener: socket.socket | None = None
        self._lock = threading.Lock()

    def listen(self) -> None:
        """Start, or start again if the socket was deleted. A stale socket is replaced and a live one left alone."""
        with self._lock:
            if self._open.closed or (self._listener and self._path.exists()):
                return
            self._stop_listening()
            with suppress(NoDaemonError), _connect(self._path):
                return
            make_dirs(self._path.parent)
            self._path.unlink(missing_ok=True)
            listener = socket.socket(socket.AF_UNIX)
            try:
                with _address(self._path) as address:
                    listener.bind(address)
                self._path.chmod(0o600)  # nobody can connect before `listen`
                listener.listen(128)
            except OSError:
                listener.close()
                raise
            self._listener = listener
            threading.Thread(target=self._accept, args=(listener,), name="model-socket", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._open.close()
            if self._listener:
                with suppress(OSError):
                    self._path.unlink()
            self._stop_listening()

    def _stop_listening(self) -> None:
        if listener := self._listener:
            self._listener = None
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)  # wakes `accept`
            listener.close()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                threading.Thread(target=self._serve, args=(connection,), name="model-client", daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        connection.settimeout(30)  # a client that stops reading must not hold the model
        with self._open.track(connection) as channel, suppress(PeerGoneError):
            greeting = channel.receive()
            handle = (
                self._handlers().get(str(greeting.get("model"))) if greeting.get("version") == SOCKET_VERSION else None
            )
            channel.send({"result": handle is not None})
            if handle:
                channel.answer(channel.receive(), handle)
