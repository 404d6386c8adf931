"""What each conversation has been shown and has said, as hashes, and how far its transcript has been read."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from beckmann_agent.storage.database import Database

# `passed` notes were there at the start and did not fit. `state` holds the three below.
Mark = Literal["shown", "passed", "heard", "state"]
BRIEFED, OWED, TAKEN_UP = "briefed", "owed", "taken up"
_KEPT = timedelta(days=90)  # three times as long as Claude Code keeps a conversation
_MIGRATIONS = [
    """CREATE TABLE marks (conversation TEXT, kind TEXT, key TEXT, at REAL, PRIMARY KEY (conversation, kind, key));
    CREATE TABLE places (transcript TEXT PRIMARY KEY, position INTEGER, tokens INTEGER, at REAL);"""
]


class Conversations:
    def __init__(self, state_dir: Path) -> None:
        self.database = Database(state_dir / "conversations.db", _MIGRATIONS)

    def marked(self, conversation: str, kind: Mark) -> set[str]:
        query = "SELECT key FROM marks WHERE conversation = ? AND kind = ?"
        return {row[0] for row in self.database.execute(query, (_stored(conversation), kind))}

    def mark(self, conversation: str, kind: Mark, keys: Iterable[str], now: datetime) -> None:
        if rows := [(_stored(conversation), kind, key, now.timestamp()) for key in keys]:
            self.database.atomically(lambda run: run.executemany("REPLACE INTO marks VALUES (?, ?, ?, ?)", rows))

    def lose_context(self, conversation: str) -> None:
        """The agent no longer has what it was shown."""
        self.database.execute(
            "DELETE FROM marks WHERE conversation = ? AND kind != 'heard' AND key != ?",
            (_stored(conversation), TAKEN_UP),
        )

    def renew(self, key: str, conversation: str) -> None:
        """A note that was retired and is said again is news to the other conversations."""
        query = "DELETE FROM marks WHERE key = ? AND kind IN ('shown', 'passed') AND conversation != ?"
        self.database.execute(query, (key, _stored(conversation)))

    def taken_up(self, conversation: str) -> datetime | None:
        query = "SELECT at FROM marks WHERE conversation = ? AND kind = 'state' AND key = ?"
        rows = self.database.execute(query, (_stored(conversation), TAKEN_UP))
        return datetime.fromtimestamp(rows[0][0], UTC) if rows else None

    def has_briefed(self, host: str, since: datetime) -> bool:
        query = "SELECT 1 FROM marks WHERE conversation BETWEEN ? AND ? AND at >= ? LIMIT 1"
        names = _stored(f"{host}/"), _stored(f"{host}0")  # 0 follows the slash
        return bool(self.database.execute(query, (*names, since.timestamp())))

    def place(self, transcript: str) -> tuple[int, int] | None:
        """The position, and the tokens that were in use there."""
        rows = self.database.execute("SELECT position, tokens FROM places WHERE transcript = ?", (_stored(transcript),))
        return (rows[0][0], rows[0][1]) if rows else None

    def move_to(self, transcript: str, position: int, tokens: int, now: datetime) -> None:
        row = (_stored(transcript), position, tokens, now.timestamp())
        self.database.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?)", row)

    def prune(self, now: datetime) -> None:
        for table in ("marks", "places"):
            self.database.execute(f"DELETE FROM {table} WHERE at < ?", ((now - _KEPT).timestamp(),))


def _stored(name: str) -> bytes:
    return name.encode(errors="backslashreplace")
