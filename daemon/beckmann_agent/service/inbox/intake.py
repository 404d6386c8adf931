"""Turns the files of the inbox into jobs: questions, replies, and questions that waited for the graph."""

import time
from collections import OrderedDict
from contextlib import suppress
from functools import partial
from pathlib import Path

from loguru import logger

from beckmann_agent.agent import Agent
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.pipeline.delivery import jobs
from beckmann_agent.pipeline.delivery.jobs import Job
from beckmann_agent.pipeline.delivery.words import meaning
from beckmann_agent.pipeline.question import MAX_QUESTION_BYTES, clean_text, derived_id
from beckmann_agent.pipeline.retries import PostponedError, Queued
from beckmann_agent.pipeline.steps import Steps
from beckmann_agent.proactive.onboarding.drip import REPLY_NAME
from beckmann_agent.service.dispatch import LONGEST_RETRY, Dispatcher, LookAgainError, Task
from beckmann_agent.service.inbox.folder import Inbox, Signature, check_name, result_name, signature, suffix_of
from beckmann_agent.service.inbox.question_file import parse_question
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.text import plain_text

READ_TRIES = 6
FORBIDDEN_TRIES = 3  # few enough for --once to reach the refusal
WATCHED_AFTER_MOVE = 64


class Intake:
    def __init__(self, agent: Agent, inbox: Inbox, dispatcher: Dispatcher) -> None:
        self._agent = agent
        self._inbox = inbox
        self._dispatcher = dispatcher
        self._moved: OrderedDict[Path, tuple[Path, Signature]] = OrderedDict()
        self._next_try_of_failed = 0.0

    def take(self, path: Path, settled: Signature) -> None:
        self._dispatcher.start(path, partial(self._handle, settled))

    def take_queued(self) -> None:
        retries, now = self._agent.rooms.retries, self._agent.now()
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
            if current and current[0] == read_as[0] and current[1] > read_as[1]:
                self._moved.pop(moved, None)
                self._inbox.bring_back(moved, original)

    def _handle(self, settled: Signature, task: Task) -> Steps[None]:
        path = task.source
        request_id = derived_id(str(path), settled, _changed_at(path))
        done = partial(self._move, path, "done", settled)
        try:
            text = self._read(path, settled)
            if text is None:
                return
            request_id = self._agent.ledger.identify(derived_id(str(path)), derived_id(text), request_id)
            if job := self._job(path, text, request_id, saved=settled[2]):
                yield from self._dispatcher.run(task, job, done, lambda: signature(path) not in (settled, None))
            else:
                done()
        except BeckmannError as error:
            outcome = "Nothing is lost: the original is in inbox/failed/."
            self._agent.courier.refuse(request_id, result_name(path.name), path.name, error, outcome)
            self._move(path, "failed", settled)

    def _read(self, path: Path, settled: Signature) -> str | None:
        try:
            data = read_regular_file(path, MAX_QUESTION_BYTES)
        except FileNotFoundError:
            return None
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
        agent, name, suffix = self._agent, result_name(path.name), suffix_of(path.name)
        if suffix != ".reply":
            question = parse_question(request_id, text, is_json=suffix == ".json", deep=path.parent == self._inbox.deep)
            return jobs.for_question(question, name, agent.outbox)
        if not clean_text(text):
            raise UsageError("The reply is empty.", "Write yes, no or maybe later; or a follow-up question.")
        outbox, text = agent.outbox, clean_text(text)
        for_others = not outbox.is_taken(name) or (name == REPLY_NAME and not meaning(text))
        if for_others and agent.proactive.take_reply(name, text, agent.now()):
            return None
        if not outbox.is_taken(name):
            self._wait_for_question(name)
        answered = signature(outbox.path(name, "answer"))
        early = answered is not None and saved < answered[2]
        return jobs.for_reply(outbox.document(name), text, request_id, outbox, early=early)

    def _wait_for_question(self, name: str) -> None:
        """A reply may be dropped together with its question, whose result is still to come."""
        for path in self._inbox.requests():
            if result_name(path.name) == name and suffix_of(path.name) != ".reply":
                # Behind a question that fails it fails too, so that it backs off and --once can end.
                raise OSError(f"it waits for {path.name}") if path in self._dispatcher.failures else LookAgainError

    def _move(self, path: Path, to: str, read_as: Signature) -> None:
        if signature(path) in (read_as, None):
            self._agent.ledger.release(derived_id(str(path)))
        moved = self._inbox.move(path, to, read_as)
        if moved is None:
            if signature(path):
                logger.info("{} changed while it was being answered, and will be read again", path.name)
            return
        self._moved[moved] = (path, read_as)
        while len(self._moved) > WATCHED_AFTER_MOVE:
            self._moved.popitem(last=False)

    def _retry(self, queued: Queued, task: Task) -> Steps[None]:
        question = queued.question
        name = question.name or "queued"
        remove = partial(self._agent.rooms.retries.remove, question.id)
        try:
            yield from self._dispatcher.run(task, Job(question, name), remove)
        except PostponedError:
            return
        except BeckmannError as error:
            self._agent.courier.refuse(question.id, name, name, error, "The question has left the queue.")
            remove()


def _changed_at(path: Path) -> int:
    """Moving a file changes this, so one that is moved back from done/ is asked again."""
    with suppress(FileNotFoundError):
        return path.lstat().st_ctime_ns
    return 0
