"""What an undo has put back, and the rules therefore leave alone. It is the user's word, so it is kept in a file."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path

from beckmann_agent.storage.records import Fields, read_record, save_record


@dataclass(frozen=True)
class Holds:
    """Times are Unix seconds."""

    entries: Mapping[str, float] = field(default_factory=dict)  # until when, by key: no text is kept here
    allowance: int = 0  # lines that hot memory may have, though that is over its cap
    allowed_until: float = 0

    @classmethod
    def read(cls, path: Path) -> "Holds":
        return read_record(path, _checked) or cls()

    def save(self, path: Path) -> None:
        if self.entries or self.allowance:
            save_record(path, asdict(self))
        else:
            path.unlink(missing_ok=True)

    def without(self, keys: Collection[str]) -> "Holds":
        return replace(self, entries={key: until for key, until in self.entries.items() if key not in keys})

    def at(self, now: datetime) -> "Holds":
        """Without those that have run out."""
        holds = self.without({key for key, until in self.entries.items() if until <= now.timestamp()})
        return holds if now.timestamp() < self.allowed_until else Holds(holds.entries)


def _checked(fields: Fields) -> Holds:
    entries = {key: float(until) for key, until in fields["entries"].items()}
    return Holds(entries, int(fields["allowance"]), float(fields["allowed_until"]))
