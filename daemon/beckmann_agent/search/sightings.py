"""When each entry that bears no date was first seen. A file of its own, so that it outlives a rebuilt index."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

from beckmann_agent.storage.database import DamagedError, Database

# Days are `date.toordinal`. `gone` is when the entry's last copy left the files.
_MIGRATIONS = ("CREATE TABLE sightings (key INTEGER PRIMARY KEY, day INTEGER NOT NULL, gone INTEGER)",)
_LISTED = "(SELECT value FROM json_each(?))"
_LAST_DAY = date.max.toordinal()
_DAYS_AWAY = 7  # back within these, it was mislaid by a sync tool or an undo; later, it is being said anew


class Sightings:
    """Holds no text, only digests."""

    def __init__(self, state_dir: Path) -> None:
        self.database = Database(state_dir / "first-seen.db", _MIGRATIONS)

    def first(self, seen: Mapping[int, int], today: int) -> dict[int, int]:
        """Note these days, and give for each key the earliest that is known."""
        if not seen:
            return {}

        def earliest(connection: sqlite3.Connection) -> dict[int, int]:
            connection.executemany(
                "INSERT INTO sightings VALUES (?1, ?2, NULL) ON CONFLICT (key) DO UPDATE"
                " SET day = CASE WHEN gone < ?3 THEN ?2 ELSE min(day, ?2) END, gone = NULL",
                [(key, day, today - _DAYS_AWAY) for key, day in seen.items()],
            )
            found = connection.execute(f"SELECT key, day FROM sightings WHERE key IN {_LISTED}", (_list(seen),))
            days = {row[0]: row[1] for row in found if isinstance(row[1], int) and 0 < row[1] <= _LAST_DAY}
            if days.keys() != seen.keys():
                raise DamagedError("a row is garbled")
            return days

        return self.database.atomically(earliest)

    def leave(self, keys: Iterable[int], today: int) -> None:
        self.database.execute(f"UPDATE sightings SET gone = ? WHERE key IN {_LISTED}", (today, _list(keys)))
        self.database.execute("DELETE FROM sightings WHERE gone < ?", (today - _DAYS_AWAY,))

    def keep_only(self, keys: Iterable[int]) -> None:
        self.database.execute(f"DELETE FROM sightings WHERE key NOT IN {_LISTED}", (_list(keys),))
        self.database.scrub()


def _list(keys: Iterable[int]) -> str:
    return json.dumps(list(keys))
