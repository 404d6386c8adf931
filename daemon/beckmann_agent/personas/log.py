"""What a persona was lately asked and told, for the weekly review. The daily notes are the lasting record."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from beckmann_agent.clock import aware
from beckmann_agent.language.needle import Needle
from beckmann_agent.scope import Scope
from beckmann_agent.storage.lines import Lines
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.records import Fields

REVIEWED = 50
KEPT = 200
QUESTION, REMEMBER, CORRECTION = "question", "remember", "correction"


@dataclass(frozen=True)
class Record:
    at: datetime
    kind: str
    id: str  # of the question, or of the pattern that holds the statement
    text: str = ""  # of a question


class Log(Lines[Record]):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope.root / "log.jsonl", _record, lambda each: asdict(each) | {"at": each.at.isoformat()})

    def add(self, record: Record) -> None:
        """A question is logged once, however often its answer is attempted."""
        with folder_lock(self.path.parent):
            known = self.read()
            if record.kind != QUESTION or all(old.id != record.id for old in known):
                self.replace([*known, replace(record, at=record.at.replace(microsecond=0))][-KEPT:])

    def remove(self, needle: Needle) -> None:
        with folder_lock(self.path.parent):
            self.rewrite(lambda record: None if needle(record.text) else record, lambda raw: not needle(raw))


def _record(fields: Fields) -> Record:
    at = aware(datetime.fromisoformat(fields["at"]))
    return Record(at, str(fields["kind"]), str(fields["id"]), str(fields.get("text", "")))
