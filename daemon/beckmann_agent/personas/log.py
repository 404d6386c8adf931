"""What a persona was lately asked and told, for the weekly review. The daily notes are the lasting record."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.personas.folder import Folder
from beckmann_agent.personas.pattern import aware
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.locks import folder_lock

REVIEWED = 50
KEPT = 200
QUESTION, REMEMBER, CORRECTION = "question", "remember", "correction"


@dataclass(frozen=True)
class Record:
    at: datetime
    kind: str
    id: str  # of the question, or of the pattern that holds the statement
    text: str = ""  # of a question


class Log:
    def __init__(self, folder: Folder) -> None:
        self._path: Path = folder.root / "log.jsonl"

    def latest(self) -> list[Record]:
        """The records that a review takes, oldest first."""
        return list(filter(None, map(_record, self._lines())))[-REVIEWED:]

    def add(self, record: Record) -> None:
        """A question is logged once, however often its answer is attempted."""
        fields = {"version": 1, "at": record.at.isoformat(), "kind": record.kind, "id": record.id, "text": record.text}
        with folder_lock(self._path.parent):
            lines = self._lines()
            if record.kind != QUESTION or all(old.id != record.id for old in filter(None, map(_record, lines))):
                self._write([*lines, json.dumps(fields, ensure_ascii=False)][-KEPT:])

    def remove(self, matches: Callable[[str], bool]) -> None:
        if not self._path.exists():
            return
        with folder_lock(self._path.parent):
            lines = self._lines()
            kept = [line for line in lines if not matches(record.text if (record := _record(line)) else line)]
            if kept != lines:
                self._write(kept)

    def _lines(self) -> list[str]:
        try:
            return [line for line in self._path.read_bytes().decode(errors="replace").split("\n") if line.strip()]
        except FileNotFoundError:
            return []

    def _write(self, lines: list[str]) -> None:
        write_atomic(self._path, "".join(f"{line}\n" for line in lines))


def _record(line: str) -> Record | None:
    try:
        fields = json.loads(line)
        at = aware(datetime.fromisoformat(fields["at"]))
        return Record(at, str(fields["kind"]), str(fields["id"]), str(fields.get("text", "")))
    except (ValueError, KeyError, TypeError):
        return None
