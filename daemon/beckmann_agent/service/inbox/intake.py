"""Turns the files of the inbox into jobs: questions, replies, and questions that waited for the graph."""

import time
from collections import OrderedDict
from functools import partial
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.delivery import jobs
from beckmann_agent.pipeline.delivery.jobs import Job
from beckmann_agent.pipeline.delivery.words import meaning
from beckmann_agent.pipeline.lanes import Steps
from beckmann_agent.pipeline.options.reading import parse_question, parse_reply
from beckmann_agent.pipeline.question import MAX_QUESTION_BYTES, clean_text, derived_id
from beckmann_agent.pipeline.retries import PostponedError, Queued
from beckmann_agent.proactive.onboarding.drip import REPLY_NAME
from beckmann_agent.service.dispatch import LONGEST_RETRY, Dispatcher, LookAgainError, Task
from beckmann_agent.service.inbox.folder import (
    FOR_DOCUMENTS,
    Inbox,
    check_name,
    is_ordinary_file,
    result_name,
    signature,
    suffix_of,
)
from beckmann_agent.service.inbox.typing import pause_for
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import plain_text
from beckmann_agent.wiring import Parts

READ_TRIES = 6
FORBIDDEN_TRIES = 3  # few enough for --once to reach the refusal
WATCHED_AFTER_MOVE = 64


class Intake:
    def __init__(self, parts: Parts, inbox: Inbox, dispatcher: Dispatcher) -> None:
        self._courier, self._claims, self._retries = parts.courier, parts.claims, parts.retries
        self._outbox, self._take_reply, self._now = parts.outbox, parts.proactive.take_reply, parts.now
        self._inbox = inbox
        self._dispatcher = dispatcher
        self._moved: OrderedDict[Path, tuple[Path, Stamp]] = OrderedDict()
        self._next_try_of_failed = 0.0

    def take(self, path: Path, settled: Stamp) -> None:
        self._dispatcher.start(path, partial(self._handle, settled))

    def take_queued(self) -> None:
        retries, now = self._retries, self._now()
        if try_failed := time.monotonic() >= self._next_try_of_failed:
            self._next_try_of_failed = time.monotonic() + LONGEST_RETRY
        for queued in retries.waiting():
            source = retries.folder / queued.question.id
            resting = source in self._dispatcher.failures and not try_failed
            if queued.is_due(now) and not resting and not self._dispatcher.is_busy(source):
                self._dispatcher.start(source, partial(self._retry, queued))

    def recover_late_text(self) -> None:
        """A writer that kept the file open has written on after the move: it is a question again."""
        for moved, (original, read_as) in list(self._moved.items()):
            current = signature(moved)
            if current and current.inode == read_as.inode and current.size > read_as.size:
                self._moved.pop(moved, None)
                self._inbox.bring_back(moved, original)

    def _handle(self, settled: Stamp, task: Task) -> Steps[None]:
        path = task.source
        # With its change time, so that a file that is moved back from done/ is asked again.
        request_id = derived_id(str(path), settled, stamp(path, follow_links=False))
        done = partial(self._move, path, "done", settled)
        try:
            text = self._read(path, settled)
            if text is None:
                return
            request_id = self._claims.identify(derived_id(str(path)), derived_id(text), request_id)
            if job := self._job(path, text, request_id, saved=settled.modified):
                yield from self._dispatcher.run(task, job, done, lambda: signature(path) not in (settled, None))
            else:
                done()
        except BeckmannError as error:
            outcome = "Nothing is lost: the original is in inbox/failed/."
            self._courier.refuse(request_id, result_name(path.name), path.name, error, outcome)
            self._move(path, "failed", settled)

    def _read(self, path: Path, settled: Stamp) -> str | None:
        try:
            data = read_regular_file(path, MAX_QUESTION_BYTES)
        except FileNotFoundError:
            return None
        except BeckmannError as error:
            if not is_ordinary_file(path):
                raise
            check_name(path.name)
            raise BeckmannError(error.cause, f"{error.remedy} {FOR_DOCUMENTS}") from None
        except OSError as error:
            tries = FORBIDDEN_TRIES if isinstance(error, PermissionError) else READ_TRIES
            if self._dispatcher.failures.get(path, 0) < tries:
                raise
            raise BeckmannError(f"The file cannot be read: {error.strerror}.", "Check its permissions.") from None
        if signature(path) != settled:
            raise LookAgainError
        check_name(path.name)
        return plain_text(data)

    def _job(self, path: Path, text: str, request_id: str, saved: int) -> Job | None:
        outbox, name, suffix = self._outbox, result_name(path.name), suffix_of(path.name)
        if suffix != ".reply":
            question = parse_question(request_id, text, is_json=suffix == ".json", deep=path.parent == self._inbox.deep)
            return jobs.for_question(question, name, outbox)
        said = clean_text(text[front_matter.body_start(text) :]) or parse_reply(text)[0]
        for_others = not outbox.is_taken(name) or (name == REPLY_NAME and not meaning(said))
        if for_others and self._take_reply(name, said, self._now()):
            return None
        if not outbox.is_taken(name):
            self._wait_for_question(name)
        answered = signature(outbox.path(name, "answer"))
        early = answered is not None and saved < answered.modified
        return jobs.for_reply(outbox.document(name), text, request_id, outbox, early=early)

    def _wait_for_question(self, name: str) -> None:
        """A reply may be dropped together with its question, whose result is still to come."""
        for path in self._inbox.requests():
            if result_name(path.name) == name and suffix_of(path.name) != ".reply" and _has_text(path):
                # Behind a question that fails it fails too, so that it backs off and --once can end.
                raise OSError(f"it waits for {path.name}") if path in self._dispatcher.failures else LookAgainError

    def _move(self, path: Path, to: str, read_as: Stamp) -> None:
        if signature(path) in (read_as, None):
            self._claims.release(derived_id(str(path)))
        if moved := self._inbox.move(path, to, read_as):
            self._moved[moved] = (path, read_as)
        elif signature(path):
            logger.info("{} changed while it was being answered, and will be read again", path.name)
        while len(self._moved) > WATCHED_AFTER_MOVE:
            self._moved.popitem(last=False)

    def _retry(self, queued: Queued, task: Task) -> Steps[None]:
        question = queued.question
        name = question.name or "queued"
        remove = partial(self._retries.remove, question.id)
        try:
            yield from self._dispatcher.run(task, Job(question, name), remove)
        except PostponedError:
            return
        except BeckmannError as error:
            self._courier.refuse(question.id, name, name, error, "The question has left the queue.")
            remove()


def _has_text(path: Path) -> bool:
    """A new, empty note may stay so for ever."""
    seen = signature(path)
    return seen is not None and pause_for(path, seen, once=True) is not None
