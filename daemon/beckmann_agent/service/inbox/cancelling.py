"""Calls a question off, wherever it waits. Its text is kept in `inbox/done/`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.folder import Outbox, bare_name
from beckmann_agent.outbox.working import Working
from beckmann_agent.pipeline.retries import RetryQueue
from beckmann_agent.service.inbox.folder import Inbox, result_name, signature
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import write_numbered


def cancel(settings: Settings, given: str) -> list[str]:
    """Says what was done."""
    outbox, names = Outbox(settings.outbox_dir), dict.fromkeys((Path(given).name, bare_name(given)))
    if done := next(filter(None, ([*_cancelled(settings, outbox, name)] for name in names)), None):
        return done
    if any(outbox.has(name, "answer") for name in names):
        raise BeckmannError(f"{given!r} is answered already.", "To withdraw its answer, reply `wrong`.")
    raise BeckmannError(f"No question {given!r} is waiting or in progress.", "`beckmann status` lists those that are.")


def _cancelled(settings: Settings, outbox: Outbox, name: str) -> Iterator[str]:
    working, inbox, retries = Working(settings.state_dir), Inbox(settings), RetryQueue(settings.inbox_dir)
    for work in working.current():
        if name in (work.name, work.asked_as):
            working.cancel(work.name)
            yield f"Stopped the work on {work.name}."
    for path in inbox.requests():
        with suppress(FileNotFoundError):  # the daemon has just moved it
            if result_name(path.name) == name and (seen := signature(path)) and inbox.move(path, "done", seen):
                yield f"Moved {path.name} to inbox/done/."
    for queued in retries.waiting():
        if queued.question.name == name:
            retries.remove(queued.question.id)
            yield f"{name} no longer waits for the graph's rate limit."
    with suppress(FileNotFoundError):
        if outbox.has(name, "offer") and not outbox.has(name, "answer"):
            offer = outbox.path(name, "offer")
            write_numbered(inbox.root / "done", name, ".offer.md", read_file(offer))
            offer.unlink()
            yield f"Withdrew the offer {name}; a copy is in inbox/done/."
