"""A persona's crisis: a small file in its folder, which says when the crisis ends by itself."""

from datetime import datetime

from beckmann_agent.clock import aware
from beckmann_agent.scope import Scope
from beckmann_agent.storage.records import read_record, save_record

FILE_NAME = "crisis.json"


def begin(scope: Scope, now: datetime, until: datetime) -> None:
    save_record(scope.root / FILE_NAME, {"since": now.isoformat(), "until": until.isoformat()})


def end(scope: Scope) -> None:
    (scope.root / FILE_NAME).unlink(missing_ok=True)


def ends_at(scope: Scope, now: datetime) -> datetime | None:
    """None without a crisis, or after it has expired."""
    until = read_record(scope.root / FILE_NAME, lambda fields: aware(datetime.fromisoformat(fields["until"])))
    return until if until and now < until else None
