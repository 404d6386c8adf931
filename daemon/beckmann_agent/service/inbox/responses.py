"""Reads what users do in the outbox: ticks in offers and answers, and offers left unanswered."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.outbox.document import Document, parse
from beckmann_agent.outbox.folder import MAX_RESULT_BYTES, ResultFile, read_document, result_file
from beckmann_agent.outbox.ticks import ticked
from beckmann_agent.outbox.unread import unread_marks
from beckmann_agent.pipeline.delivery import jobs, marks
from beckmann_agent.pipeline.lanes import Steps
from beckmann_agent.pipeline.question import derived_id
from beckmann_agent.service.dispatch import Dispatcher, Task
from beckmann_agent.service.pools import Priority
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import plain_text
from beckmann_agent.wiring import Parts

_CLOCK_GRAIN = 2_000_000_000  # FAT keeps times to two seconds


class Responses:
    def __init__(self, parts: Parts, dispatcher: Dispatcher) -> None:
        self._courier, self._outbox, self._now = parts.courier, parts.outbox, parts.now
        self._timeout = timedelta(seconds=parts.settings.offer_timeout)
        self._claims, self._dispatcher = parts.claims, dispatcher
        self._offered: dict[Path, datetime] = {}
        self._seen_until = 0
        self._recent: set[tuple[str, int]] = set()

    def is_response(self, path: Path) -> bool:
        return path.parent == self._outbox.root and result_file(path) is not None

    def changed(self, *, everything: bool = False) -> Iterator[Path]:
        """Result files changed since the last call, by the file system's own clock, so no list of all is kept."""
        since, seen = (0, set()) if everything else (self._seen_until - _CLOCK_GRAIN, self._recent)
        found = ((path.name, stamp(path, follow_links=False)) for path in self._outbox.root.iterdir())
        stamps = {(name, each.changed) for name, each in found if each and each.changed >= since}
        self._seen_until = max((changed for _, changed in stamps), default=self._seen_until)
        self._recent = {each for each in stamps if each[1] >= self._seen_until - _CLOCK_GRAIN}
        return filter(self.is_response, (self._outbox.root / name for name, _ in stamps - seen))

    def take(self, path: Path) -> None:
        if found := result_file(path):
            # Every answer is read again at start and hourly, which must not delay a new question's offer.
            priority = Priority.NORMAL if found.is_offer else Priority.CHORE
            self._dispatcher.start(path, partial(self._handle, found), priority)

    def take_expired(self) -> None:
        for path, offered in list(self._offered.items()):
            if self._has_expired(offered):
                self._offered.pop(path, None)
                self.take(path)

    def _handle(self, found: ResultFile, task: Task) -> Steps[None]:
        self._offered.pop(found.path, None)
        text = ""
        try:
            text = plain_text(read_regular_file(found.path, MAX_RESULT_BYTES))
            document = parse(text, found.name)
            self._tell_doubt(found, document)
            if found.is_offer:
                yield from self._offer(task, found, document)
            else:
                for job in jobs.for_ticks(document):
                    yield from self._dispatcher.run(task, job)
        except FileNotFoundError:
            return
        except BeckmannError as error:
            if ticked(text):
                self._refuse(derived_id(found.path.name, re.sub(r"\d", "", error.cause)), found, error)

    def _tell_doubt(self, found: ResultFile, document: Document) -> None:
        """Once, even if the error is deleted: the mark may stay in an answer for good."""
        if doubt := marks.doubt(document):
            error_id = derived_id(document.result.id, doubt.remedy, *doubt.lines.values())
            if not self._claims.get(error_id):
                self._refuse(error_id, found, unread_marks(*doubt))
                self._claims.finish(error_id)

    def _refuse(self, error_id: str, found: ResultFile, error: BeckmannError) -> None:
        self._courier.refuse(error_id, found.name, found.path.name, error, "The file stays as it is.")

    def _offer(self, task: Task, found: ResultFile, offer: Document) -> Steps[None]:
        def reticked() -> bool:
            """A yes can be taken back for as long as its question waits for the model."""
            with suppress(FileNotFoundError):
                now = read_document(found.path, found.name)
                return (now.ticks, now.foot) != (offer.ticks, offer.foot)
            return False

        consent = marks.ticked_consent(offer)
        if consent is None and found.is_copy:
            return
        if consent is None and not self._outbox.has(found.name, "answer"):
            offered = _offered_at(offer, found.path)
            if not self._has_expired(offered):
                self._offered[found.path] = offered
                return
        if job := jobs.for_consent(offer, consent or "later", self._outbox):
            yield from self._dispatcher.run(task, job, changed=reticked)
        self._courier.retire_offer(found.path, found.name)

    def _has_expired(self, offered: datetime) -> bool:
        return self._now() - offered >= self._timeout


def _offered_at(offer: Document, path: Path) -> datetime:
    """Its own time, or the file's if that is earlier: an edit does not extend the wait."""
    saved = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
    with suppress(ValueError):
        written = datetime.fromisoformat(offer.result.created).astimezone()
        return min(written + timedelta(seconds=1), saved)  # it was rounded down
    return saved
