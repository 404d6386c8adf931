"""What the files cannot say: when an entry was first seen, how it has been used, and who saved a file last."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.holds import Holds
from beckmann_agent.memory.tiers.rules import Standing
from beckmann_agent.scope import Scope
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.stamps import Stamp

Rule = Callable[[Standing, datetime], Standing]
_MIGRATIONS = [
    """
    CREATE TABLE standings (root TEXT NOT NULL, key TEXT NOT NULL, first_seen REAL, inherited INTEGER, counter INTEGER,
        uses INTEGER, last_use REAL, use_before REAL, earned REAL, moved REAL, held REAL, PRIMARY KEY (root, key))
        WITHOUT ROWID;
    CREATE TABLE files (path TEXT PRIMARY KEY, seen TEXT NOT NULL DEFAULT '', ours TEXT NOT NULL DEFAULT '',
        outside REAL, allowance INTEGER NOT NULL DEFAULT 0, allowed_until REAL NOT NULL DEFAULT 0)
    """
]


@dataclass(frozen=True)
class FileFacts:
    seen: str = ""  # the stamp of the version last reconciled
    ours: str = ""  # the stamp that our last write left
    outside: float | None = None  # when someone else last saved it before that


def stamp_text(stamp: Stamp | None) -> str:
    return ":".join(map(str, stamp or ()))


def _standing(row: sqlite3.Row) -> tuple[str, Standing]:
    if not all(isinstance(value, int | float) for value in row[2:]):
        raise TypeError
    return row["key"], Standing(*row[2:])


class Uses:
    """Holds no text, only keys. Each call costs what its own entries cost."""

    def __init__(self, state_dir: Path) -> None:
        self.database = Database(state_dir / "memory.db", _MIGRATIONS)

    def standings(self, root: Path, keys: Iterable[str]) -> dict[str, Standing]:
        query = "SELECT * FROM standings WHERE root = ? AND key IN (SELECT value FROM json_each(?))"
        return dict(self.database.built(_standing, query, (str(root), json.dumps(list(keys)))))

    def observe(self, root: Path, entries: Sequence[Entry], now: datetime, *, inherited: bool) -> None:
        """Note new entries, and count a counter that another agent has raised as uses."""
        counters: dict[str, int] = {}
        for entry in entries:
            counters[entry.key] = max(entry.counter, counters.get(entry.key, 0))

        def observe(_: object) -> None:
            known = self.standings(root, counters)
            seen = {key: rules.sighted(known.get(key), counter, now, inherited) for key, counter in counters.items()}
            self._store(root, {key: standing for key, standing in seen.items() if standing != known.get(key)})

        self.database.atomically(observe)

    def update(self, root: Path, keys: Iterable[str], now: datetime, rule: Rule) -> None:
        def update(_: object) -> None:
            known = self.standings(root, wanted)
            self._store(root, {key: rule(known.get(key) or Standing(now.timestamp()), now) for key in wanted})

        if wanted := set(keys):
            self.database.atomically(update)

    def forget(self, root: Path, keys: Iterable[str]) -> None:
        query = "DELETE FROM standings WHERE root = ? AND key IN (SELECT value FROM json_each(?))"
        self.database.execute(query, (str(root), json.dumps(list(keys))))

    def hand_over_holds(self, scope: Scope) -> None:
        """The first release kept an undo's holds in this database, where they did not outlive state_dir."""
        root, hot = (str(scope.root),), (str(scope.hot),)
        entries = self.database.execute("SELECT key, held FROM standings WHERE root = ? AND held", root)
        allowed = self.database.execute("SELECT allowance, allowed_until FROM files WHERE path = ? AND allowance", hot)
        if entries or allowed:
            Holds({row["key"]: row["held"] for row in entries}, *(allowed[0] if allowed else ())).save(scope.holds)
            self.database.execute("UPDATE standings SET held = 0 WHERE root = ?", root)
            self.note(scope.hot, allowance=0)

    def facts(self, path: Path) -> FileFacts:
        rows = self.database.execute("SELECT seen, ours, outside FROM files WHERE path = ?", (str(path),))
        return FileFacts(*rows[0]) if rows else FileFacts()

    def seen(self, root: Path) -> dict[str, str]:
        query = "SELECT path, seen FROM files WHERE path > ?1 || '/' AND path < ?1 || '0' AND seen != ''"
        return {row["path"]: row["seen"] for row in self.database.execute(query, (str(root),))}

    def written(self, root: Path) -> set[str]:
        query = "SELECT path FROM files WHERE path > ?1 || '/' AND path < ?1 || '0' AND ours != ''"
        return {row["path"] for row in self.database.execute(query, (str(root),))}

    def note(self, path: Path, **facts: object) -> None:
        updates = ", ".join(f"{name} = excluded.{name}" for name in facts)
        query = f"INSERT INTO files (path, {', '.join(facts)}) VALUES (?{', ?' * len(facts)})"
        self.database.execute(f"{query} ON CONFLICT (path) DO UPDATE SET {updates}", (str(path), *facts.values()))

    def _store(self, root: Path, standings: dict[str, Standing]) -> None:
        with self.database.transaction() as connection:
            rows = [(str(root), key, *astuple(standing)) for key, standing in standings.items()]
            connection.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
