"""`beckmann hook HOST`. It runs before every prompt, so it imports little, and it exits with 0 whatever happens."""

import json
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import chdir, closing, suppress

from beckmann_agent.errors import BeckmannError
from beckmann_agent.places import HOOKS, SOCKET_NAME, SOCKET_VERSION, likely_state_dir

DEADLINE = 10  # seconds; the hosts are told to wait a little longer
_GREETING_TIMEOUT = 2  # a daemon that is suspended does not say so
LARGEST_EVENT = 16 * 1024**2


class _Stopped(BaseException):
    """Not an Exception, so that nothing on the way out takes it for its own."""


def run(host: str) -> None:
    said: list[str] = []

    def say(text: str) -> None:
        said.append(text)
        with suppress(OSError, ValueError, AttributeError):  # the host may have gone, or given us no output
            print(text, end="", flush=True)

    for number in (signal.SIGALRM, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, _stop)
    signal.alarm(DEADLINE)
    try:
        _answer(host, say)
    except (Exception, _Stopped) as error:
        if not said:
            say("{}\n" if host == "gemini" else "")
        with suppress(Exception, _Stopped):
            signal.alarm(3)
            _report(host, error)
    os._exit(0)  # no thread may hold up the host


def _stop(number: int, _: object) -> None:
    raise _Stopped(f"It took more than {DEADLINE} seconds." if number == signal.SIGALRM else "")


def _answer(host: str, say: Callable[[str], None]) -> None:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(LARGEST_EVENT)
    request = {"host": host, "data": data.decode(errors="replace"), "folder": os.environ.get("PWD", "/")}
    if (answer := _daemons_answer(request)) is None:
        _answer_alone(request, say)
    else:
        say(answer)


def _daemons_answer(request: dict[str, str]) -> str | None:
    """The exchange of `models/running/link.py`, whose imports would take a quarter of a prompt's time."""
    with suppress(OSError, ValueError, KeyError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_GREETING_TIMEOUT)
        with chdir(likely_state_dir() / HOOKS):  # a socket's address must be short
            connection.connect(SOCKET_NAME)
        with connection.makefile("rb") as lines:
            for message in ({"version": SOCKET_VERSION, "model": HOOKS}, request):
                connection.sendall(json.dumps(message).encode() + b"\n")
                try:
                    answer = json.loads(lines.readline())["result"]
                except TimeoutError:
                    _report(request["host"], BeckmannError("The daemon did not answer.", "Restart it."))
                    raise
                connection.settimeout(None)
        return str(answer)
    return None


def _answer_alone(request: dict[str, str], say: Callable[[str], None]) -> None:
    from beckmann_agent.settings import load_settings
    from beckmann_agent.wiring import HookParts

    with closing(HookParts(load_settings())) as parts:
        work: list[Callable[[], None]] = []
        say(parts.hooks.answer(request["host"], request["data"], request["folder"], work.append))
        for each in work:
            each()


def _report(host: str, error: BaseException) -> None:
    from beckmann_agent.faults import Faults
    from beckmann_agent.settings import Settings, load_settings

    try:
        settings = load_settings()
    except BeckmannError:
        settings = Settings.model_construct(state_dir=likely_state_dir())
    # The message of any other error could hold a key.
    is_plain = isinstance(error, BeckmannError | OSError | _Stopped)
    if cause := str(error) if is_plain else f"An unexpected {type(error).__name__} occurred.":
        faults = Faults(settings)
        faults.keep(faults.without_keys(f"Could not run `beckmann hook {host[:20]}`: {cause}"))
