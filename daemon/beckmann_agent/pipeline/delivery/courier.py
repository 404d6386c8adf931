"""Takes a job through the steps and writes its one result.

The order makes a kill harmless: claim, work, write the result durably, acknowledge the request, retire the offer.
Ids are derived from the request, so after a crash the result is recognised and only the rest is done, even if the
claims are gone.
"""

import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError, is_disk_full
from beckmann_agent.faults import Faults
from beckmann_agent.models.protocol import OnText
from beckmann_agent.outbox import document
from beckmann_agent.outbox.folder import Kind, Outbox, read_document
from beckmann_agent.outbox.notify import notify_desktop
from beckmann_agent.outbox.result import Result
from beckmann_agent.outbox.working import Cancelled, InProgress, Working
from beckmann_agent.pipeline.delivery.claims import Claims
from beckmann_agent.pipeline.delivery.jobs import Job
from beckmann_agent.pipeline.lanes import Steps
from beckmann_agent.pipeline.question import Question
from beckmann_agent.pipeline.run import Run
from beckmann_agent.proactive.partner import Proactive
from beckmann_agent.screening.secrets import redact
from beckmann_agent.settings import Settings
from beckmann_agent.storage.bounded import RefusedFileError, open_file, read_file
from beckmann_agent.storage.files import numbered, write_atomic, write_new, write_numbered
from beckmann_agent.storage.markup import shorten

Books = dict[str, Callable[[], object]]
Work = Callable[[Run], Steps[Result]]


@dataclass
class Courier:
    settings: Settings
    outbox: Outbox
    claims: Claims
    begin: Callable[[Question], Run]
    answer: Work
    take_back: Callable[[Run, Result], None]
    proactive: Proactive
    faults: Faults
    working: Working

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._reserved: set[str] = set()
        self._unwritten: dict[str, tuple[Result, Books]] = {}  # kept while the outbox cannot be written

    def deliver(
        self,
        job: Job,
        *,
        on_text: OnText | None = None,
        check_stop: Callable[[], object] = bool,
        acknowledge: Callable[[], object] = lambda: None,
        work: Work | None = None,
    ) -> Steps[Result | None]:
        """None if the job was done earlier and the user has removed its result, or if it was cancelled."""
        claim = self.claims.get(job.key)
        result = self._existing(job, job.base + claim.suffix if claim else None)
        if result is None and not (claim and claim.done):
            name = self._reserve(job)
            try:
                self.claims.claim(job.key, name.removeprefix(job.base) if name.startswith(job.base) else "")
                stop = partial(self._check, name, check_stop)
                run = replace(self.begin(replace(job.question, name=name)), on_text=on_text, check_stop=stop)
                with suppress(Cancelled), self.working.on(name):
                    result = yield from self._produce(job, run, work or self.answer)
            finally:
                self._reserved.discard(name)
        self.claims.finish(job.key)
        acknowledge()
        if job.offer and self.outbox.has(job.offer, "answer"):
            self.retire_offer(self.outbox.path(job.offer, "offer"), job.offer)
        return result

    def refuse(self, error_id: str, base: str, subject: str, error: BeckmannError, outcome: str) -> Path:
        """Write NAME.error.md, once per id."""
        text = document.render_error(error_id, subject, error, outcome)
        with self._lock:
            paths = (self.outbox.path(name, "error") for name in numbered(base))
            path = next(path for path in paths if not os.path.lexists(path) or error_id.encode() in _start_of(path))
            if not path.exists():
                write_new(path, text)
                logger.warning("Refused {}: {}", subject, error.cause)
        return path

    def retire_offer(self, path: Path, name: str) -> None:
        """Remove an offer. One that somebody wrote in is kept with the finished questions."""
        with suppress(FileNotFoundError, RefusedFileError):
            self._keep_if_annotated(path, name)
            path.unlink()

    def _produce(self, job: Job, run: Run, work: Work) -> Steps[Result]:
        result, books = self._unwritten.pop(job.key, (None, {}))
        if result is None:
            if job.wrong:
                self.take_back(run, job.wrong)
            result = yield from self._shown(job, run, work(run))
            run.check_stop()
            books = self._books(run, result)
        books = self._keep(books)
        try:
            return self._write(job, run, replace(result, name=run.question.name))
        except OSError:
            self._unwritten[job.key] = result, books
            raise

    def _shown(self, job: Job, run: Run, steps: Steps[Result]) -> Steps[Result]:
        """Only what needs a slow lane takes long enough to be seen."""
        name, asked = str(run.question.name), shorten(redact(run.question.text[:1000]), 200)
        with closing(steps):
            try:
                while True:
                    lane = next(steps)
                    self.working.note(InProgress(name, asked, started=False, asked_as=job.base))
                    yield lane
                    run.check_stop()
                    self.working.note(InProgress(name, asked, started=True, asked_as=job.base))
            except StopIteration as done:
                result: Result = done.value
                return result

    def _check(self, name: str, check_stop: Callable[[], object]) -> None:
        check_stop()
        self.working.check(name)

    def _books(self, run: Run, result: Result) -> Books:
        if result.route != "offer":
            run.bookkeeping["record the exchange"] = partial(self.proactive.after_answer, run.scope, result, run.now())
        return run.bookkeeping

    def _keep(self, books: Books) -> Books:
        """Returns what there was no room for."""
        left: Books = {}
        for what, work in books.items():
            try:
                work()
            except Exception as error:  # not even a bug in bookkeeping may cost the user a finished answer
                self.faults.report(what, error)
                left |= {what: work} if is_disk_full(error) else {}
        return left

    def _write(self, job: Job, run: Run, result: Result) -> Result:
        name, aside = str(result.name), ""
        kind: Kind = "offer" if result.route == "offer" else "answer"
        if kind == "answer" and not result.persona:
            with self.faults.tolerated("ask a getting-to-know-you question"):
                aside = self.proactive.drip(run.now())
        path = self.outbox.path(name, kind)
        asked = job.question
        text = document.render(
            result,
            base=job.base,
            fresh=asked.fresh,
            earlier=asked.earlier,
            follows=asked.follows,
            aside=aside,
            ticks=not run.lesson,
        )
        if kind == "offer" and job.offer:
            with suppress(FileNotFoundError):
                self._keep_if_annotated(path, name)
            write_atomic(path, text)
        else:
            try:
                if not job.offer and self.outbox.is_taken(name):  # an answer must not bury another question's offer
                    raise FileExistsError
                write_new(path, text)
            except FileExistsError:  # another process took the name, perhaps for this very job
                renamed = replace(result, name=self._free_name(job.base))
                return self._existing(job, name) or self._write(replace(job, offer=None), run, renamed)
        logger.info("Wrote {} ({})", path.name, result.reason or result.route)
        if self.settings.notifications:
            notify_desktop(f"{kind.title()}: {name}", shorten(result.question, 120))
        return result

    def _existing(self, job: Job, claimed: str | None) -> Result | None:
        taken = takewhile(self.outbox.is_taken, [job.offer] if job.offer else numbered(job.base))
        names = [claimed, *taken] if claimed else [*taken]
        kinds: tuple[Kind, ...] = ("answer",) if job.question.consent else ("answer", "offer")
        results = (self.outbox.find(name, kind, job.question.id) for name in names for kind in kinds)
        return next(filter(None, results), None)

    def _reserve(self, job: Job) -> str:
        with self._lock:
            name = job.offer or self._free_name(job.base)
            self._reserved.add(name)
            return name

    def _free_name(self, base: str) -> str:
        return next(name for name in numbered(base) if name not in self._reserved and not self.outbox.is_taken(name))

    def _keep_if_annotated(self, path: Path, name: str) -> None:
        with suppress(BeckmannError):
            if not read_document(path, name).annotated:
                return
        write_numbered(self.settings.inbox_dir / "done", name, ".offer.md", read_file(path))


def _start_of(path: Path) -> bytes:
    with suppress(FileNotFoundError, RefusedFileError), open_file(path, None) as file:
        return file.read(64)
    return b""
