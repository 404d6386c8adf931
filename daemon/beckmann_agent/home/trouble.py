"""Anything wrong, and how far the index has come."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from beckmann_agent.faults import Faults
from beckmann_agent.settings import Settings
from beckmann_agent.storage.records import Fields, load_record, save_record
from beckmann_agent.storage.stamps import stamp

WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Trouble:
    text: str
    file: str = ""


class Indexed:
    """The latest census of the notes, for those who cannot wait for a new one."""

    def __init__(self, state_dir: Path) -> None:
        self.file = state_dir / "indexed.json"

    def read(self) -> Fields:
        return load_record(self.file)

    def save(self, summary: str, unread: list[list[str]], *, busy: bool = False) -> None:
        save_record(self.file, {"summary": summary, "unread": unread, "busy": busy})


def troubles(settings: Settings, now: datetime) -> Iterator[Trouble]:
    if (error := Faults(settings).last()) and now - datetime.fromisoformat(error["at"]).astimezone() < WEEK:
        yield Trouble(f"{error['at'][:16].replace('T', ' ')}: {error['message']}")
    for path in sorted(settings.outbox_dir.glob("*.error.md")):
        if (found := stamp(path)) and now.timestamp() - found.modified / 1e9 < WEEK.total_seconds():
            yield Trouble(f"{path.name.removesuffix('.error.md')} could not be used.", str(path))
    for file, reason in Indexed(settings.state_dir).read().get("unread", ()):
        yield Trouble(f"Not all of {Path(file).name} is searched. {reason}", file)
