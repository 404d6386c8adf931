"""A worker: `python -m beckmann_agent.models.worker ROLE FOLDER IDLE_SECONDS SOCKET_DESCRIPTOR`."""

import os
import socket
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.wire import Channel, Handler, Message, PeerGoneError
from beckmann_agent.storage import heap

_RESTING = 0.2  # seconds without a request


@cache
def _load(role: str, folder: Path, channel: Channel) -> Handler:
    if role == "prepare":
        from beckmann_agent.models.worker.prepare import prepare

        return prepare
    if role == "language":
        from beckmann_agent.models.worker.generate import Generator

        return Generator(folder, cancelled=channel.has_input).handle
    from beckmann_agent.models.worker.encode import Encoder

    return Encoder(folder).handle


def _leave_with_parent() -> None:
    # PR_SET_PDEATHSIG would not do: it fires when the thread that started us ends.
    os.read(0, 1)
    os._exit(0)


def main(role: str, folder: str, idle: str, descriptor: str) -> None:
    if role != "language":
        heap.share_one_arena()
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    connection = socket.socket(fileno=int(descriptor))
    channel = Channel(connection)

    def handle(request: Message, on_text: OnText) -> Any:
        try:
            return _load(role, Path(folder), channel)(request, on_text)
        except (BeckmannError, PeerGoneError):
            raise
        except Exception as error:
            cause = f"The model in {folder} failed: {type(error).__name__}: {error}."
            raise ModelUnavailableError(cause, "Run `beckmann doctor`, or delete that folder.") from None

    with suppress(PeerGoneError):
        while True:
            if not channel.has_input(_RESTING):
                heap.give_back()
            connection.settimeout(float(idle))
            request = channel.receive()
            connection.settimeout(None)
            if "cancel" not in request:
                channel.answer(request, handle)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
