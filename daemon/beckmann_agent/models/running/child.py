"""A worker process, seen from its parent. It starts on demand and leaves when idle, so its memory is returned."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.wire import Channel, Deadline, Listener, Message, PeerGoneError

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_VERBOSITY": "critical",
    "GOMP_SPINCOUNT": "10000",  # by default a waiting thread spins for milliseconds, on a core that its peer may need
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # with large pages, weights load in two thirds of the time
}
_NO_TELEMETRY = dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "DO_NOT_TRACK"), "1")


def stopped_error() -> ModelUnavailableError:
    return ModelUnavailableError("The model was stopped.")


class Child:
    """Runs one request at a time. `role` and `folder` are the arguments of `models.worker`."""

    def __init__(
        self, role: str, folder: str, *, idle: float, patience: float | None = None, deadline: float | None = None
    ) -> None:
        self._deadline = deadline
        self._who = f"The model in {folder}"
        self._arguments = [role, folder, str(idle)]
        self._patience = patience
        self._turnstile = threading.Lock()
        self._busy = threading.Lock()
        self._starting = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], Channel] | None = None
        self._dismissed = False
        self._closed = False

    def call(self, request: Message, on_text: OnText | None = None) -> Any:
        listener, deadline = Listener(on_text), Deadline(self._deadline) if self._deadline else None
        with self._turn(deadline):
            if self._dismissed:
                self._discard()
            for _ in range(2):  # the first try may meet a worker that is just leaving
                try:
                    channel = self._channel()
                    channel.limit(deadline, self._patience)
                    return self._exchange(channel, request, listener)
                except PeerGoneError:
                    code = self._discard()
                    if deadline and not deadline.left():
                        raise deadline.error(self._who) from None
                    if listener.heard:
                        break
        if self._closed:
            raise stopped_error()
        raise ModelUnavailableError(
            f"The model's process ended unexpectedly (status {code}).",
            "Check that the machine has memory free, and run `beckmann doctor`.",
        )

    def running(self) -> bool:
        running = self._running
        return running is not None and running[0].poll() is None

    def dismiss(self) -> None:
        """Let this worker go, but not in mid-reply. A later call starts another."""
        self._dismissed = True
        self.reap()

    def reap(self) -> None:
        """Collect a worker that has left."""
        if self._busy.acquire(blocking=False):
            try:
                if self._dismissed or not self.running():
                    self._discard()
            finally:
                self._busy.release()

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if running := self._running:
                running[0].kill()
        if self._busy.acquire(timeout=1):  # otherwise the caller that holds it clears up
            self._discard()
            self._busy.release()

    @contextmanager
    def _turn(self, deadline: Deadline | None) -> Iterator[None]:
        # Locks are not fair. Whoever waits holds the turnstile, so a caller in a loop cannot overtake it.
        self._acquire(self._turnstile, deadline)
        try:
            self._acquire(self._busy, deadline)
        finally:
            self._turnstile.release()
        try:
            yield
        finally:
            self._busy.release()

    def _acquire(self, lock: threading.Lock, deadline: Deadline | None) -> None:
        if deadline is None:
            lock.acquire()
        elif not lock.acquire(timeout=deadline.left()):
            raise deadline.error(f"{self._who} is busy, and")

    def _exchange(self, channel: Channel, request: Message, on_text: OnText) -> Any:
        def pass_on(text: str) -> None:
            try:
                on_text(text)
            except Exception as error:
                raise _ListenerError(error) from None

        try:
            channel.send(request)
            return channel.result(pass_on)
        except _ListenerError as wrapped:
            self._cancel(channel)
            raise wrapped.error from None
        except (ModelUnavailableError, PeerGoneError):
            raise
        except BaseException:  # Ctrl-C: the rest of this reply must not reach the next request
            self._discard()
            raise

    def _cancel(self, channel: Channel) -> None:
        try:
            channel.send({"cancel": True})
            with suppress(ModelUnavailableError):
                channel.result()
        except PeerGoneError:
            self._discard()

    def _channel(self) -> Channel:
        with self._starting:
            if self._closed:
                raise stopped_error()
            if self._running is None:
                self._running = self._spawn()
            return self._running[1]

    def _spawn(self) -> tuple["subprocess.Popen[bytes]", Channel]:
        ours, theirs = socket.socketpair()
        ours.settimeout(self._patience)
        environment = _ENVIRONMENT | dict(os.environ) | _NO_TELEMETRY
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        environment.pop("NOTIFY_SOCKET", None)
        command = [sys.executable, "-P", "-m", "beckmann_agent.models.worker", *self._arguments, str(theirs.fileno())]
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,  # never written: the worker leaves when it closes, however we end
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
                process_group=0,  # Ctrl-C is for the parent to handle
            )
        except OSError as error:
            ours.close()
            raise ModelUnavailableError(f"The model's process could not be started: {error}.") from None
        finally:
            theirs.close()
        return process, Channel(ours)

    def _discard(self) -> int | None:
        running, self._running, self._dismissed = self._running, None, False
        if running is None:
            return None
        process, channel = running
        with process:
            process.kill()
            channel.close()
        return process.returncode


class _ListenerError(Exception):
    """Keeps what `on_text` raised apart from the worker's own failures."""

    def __init__(self, error: Exception) -> None:
        self.error = error
