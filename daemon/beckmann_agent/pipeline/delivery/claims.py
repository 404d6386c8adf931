"""The question ledger: what was claimed, where its result goes, and how often it failed."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.storage.database import Database

MAX_CRASHES = 3
_MIGRATIONS = (
    """CREATE TABLE claims (
        key TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', done INTEGER NOT NULL DEFAULT 0,
        working INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0,
        kills INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
    CREATE TABLE requests (file TEXT PRIMARY KEY, content TEXT NOT NULL, id TEXT NOT NULL) WITHOUT ROWID""",
)


@dataclass(frozen=True)
class Claim:
    suffix: str  # such as `-2`. The whole name may hold words of the question, which `forget` could not reach here
    done: bool
    crashes: int
    kills: int

    @property
    def hopeless(self) -> bool:
        """A kill is no evidence against a question, so it only sends it to the back of the queue."""
        return self.crashes >= MAX_CRASHES


class Claims:
    def __init__(self, state_dir: Path) -> None:
        self.database = Database(state_dir / "ledger.db", _MIGRATIONS)

    def get(self, key: str) -> Claim | None:
        rows = self.database.execute("SELECT name, done, crashes, kills FROM claims WHERE key = ?", (key,))
        return Claim(rows[0]["name"], bool(rows[0]["done"]), rows[0]["crashes"], rows[0]["kills"]) if rows else None

    def claim(self, key: str, suffix: str) -> None:
        self._set(key, "name", suffix)

    def finish(self, key: str) -> None:
        self._set(key, "done", True)

    def identify(self, file: str, content: str, new_id: str) -> str:
        """A file that is touched or saved unchanged while it waits is still the same request. Takes hashes."""

        def identified(connection: sqlite3.Connection) -> str:
            known = connection.execute("SELECT id FROM requests WHERE file = ? AND content = ?", (file, content))
            request_id = str(row[0]) if (row := known.fetchone()) else new_id
            connection.execute("INSERT OR REPLACE INTO requests VALUES (?, ?, ?)", (file, content, request_id))
            return request_id

        return self.database.atomically(identified)

    def release(self, file: str) -> None:
        """Just before the file moves on: whatever comes next under its name is a new request."""
        self.database.execute("DELETE FROM requests WHERE file = ?", (file,))

    def set_working(self, key: str, working: bool) -> None:
        self._set(key, "working", working)

    def count_crash(self, key: str) -> None:
        self.database.execute("UPDATE claims SET crashes = crashes + 1 WHERE key = ?", (key,))

    def count_interrupted(self, *, crashed: bool) -> None:
        """At start: blame the questions that were being worked on when the last daemon died."""
        blame = "crashes = crashes + 1" if crashed else "kills = kills + 1"
        self.database.execute(f"UPDATE claims SET working = 0, {blame} WHERE working")

    def _set(self, key: str, column: str, value: str | bool) -> None:
        statement = f"INSERT INTO claims (key, {column}) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET {column} = ?"
        self.database.execute(statement, (key, value, value))
