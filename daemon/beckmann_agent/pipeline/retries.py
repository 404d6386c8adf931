"""Questions that wait for the graph's rate limit to pass. Each is a file, so that none depends on the state folder."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.question import Question, derived_id
from beckmann_agent.storage.records import Fields, read_record, save_record

MAX_TRIES = 12
FIRST_WAIT = 5.0
LONGEST_WAIT = 6 * 3600.0


class PostponedError(Exception):
    """The question is back in the queue, and there is nothing to write yet."""


@dataclass(frozen=True)
class Queued:
    question: Question
    tries: int
    since: datetime
    due: datetime

    def is_due(self, now: datetime) -> bool:
        return not self.since <= now < self.due  # a clock that was set back must not hold it


class RetryQueue:
    def __init__(self, inbox: Path) -> None:
        self.folder = inbox / ".queued"

    def postpone(self, question: Question, now: datetime, retry_after: float | None) -> bool:
        """Queue the question, to be answered a second time. False once its tries are used up."""
        if not question.patient:
            # The id that `go deep` on the first answer would have, so that the two never both run.
            question = replace(question, id=derived_id(question.id, "go deep"), patient=True)
        if self.folder.is_symlink():  # the inbox is not trusted
            self.folder.unlink()
        earlier = self._read(self._path(question.id))
        tries = earlier.tries + 1 if earlier else 1
        if tries > MAX_TRIES:
            return False
        backoff = FIRST_WAIT * 2 ** (tries - 1)
        wait = backoff if retry_after is None else max(retry_after, backoff / FIRST_WAIT)
        due = now + timedelta(seconds=min(wait, LONGEST_WAIT))
        record = {"tries": tries, "since": now.isoformat(), "due": due.isoformat()}
        save_record(self._path(question.id), record | {"question": asdict(question)})
        return True

    def waiting(self) -> list[Queued]:
        paths = [] if self.folder.is_symlink() else sorted(self.folder.glob("q-*.json"))
        return [queued for path in paths if (queued := self._read(path))]

    def remove(self, question_id: str) -> None:
        self._path(question_id).unlink(missing_ok=True)

    def _path(self, question_id: str) -> Path:
        return self.folder / f"{question_id}.json"

    def _read(self, path: Path) -> Queued | None:
        try:
            queued = read_record(path, _queued, limit=4 * 1024 * 1024)
        except BeckmannError as error:
            logger.debug("Skipping {}: {}", path, error)
            return None
        plain = queued and queued.question.id == path.stem and "/" not in (queued.question.name or "")
        return queued if plain else None


def _queued(record: Fields) -> Queued:
    since, due = (datetime.fromisoformat(record[key]).astimezone() for key in ("since", "due"))
    return Queued(Question(**record["question"]), int(record["tries"]), since, due)
