"""Every change of ours, written down before it is made: for crashes, stale saves, `history` and `undo`."""

import json
import sqlite3
import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.changes.patches import Patch
from beckmann_agent.memory.changes.plans import Move
from beckmann_agent.memory.markdown.entries import Entry, Heading, statement
from beckmann_agent.scope import Scope
from beckmann_agent.storage.database import Database

KEPT_CHANGES = 2000
KEPT_RECORDS = 200
ADDITION_WINDOW = timedelta(minutes=15)  # after that, a missing line is more likely deleted than overwritten
REPAIR = "repair"
_TEXTS = {  # each table's words, as JSON
    "changes": "actions",
    "steps": "details",
    "patches": "json_array(removed, added)",
    "sightings": "frame",
    "records": "json_array(text)",
}
_IN_REACH = "root = coalesce(?, root)"
_MIGRATIONS = [
    """
    CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL, at TEXT NOT NULL,
        kind TEXT NOT NULL, actions TEXT NOT NULL, state TEXT NOT NULL);
    CREATE INDEX pending ON changes (root) WHERE state = 'pending';
    CREATE TABLE steps (change INTEGER NOT NULL, number INTEGER NOT NULL, at REAL NOT NULL, source TEXT,
        destination TEXT, leaving INTEGER NOT NULL, arriving INTEGER NOT NULL, watched INTEGER NOT NULL,
        details TEXT NOT NULL, PRIMARY KEY (change, number));
    CREATE INDEX departures ON steps (source, leaving) WHERE watched;
    CREATE INDEX arrivals ON steps (destination, at) WHERE watched;
    CREATE INDEX arrived ON steps (destination, arriving) WHERE watched;
    CREATE TABLE sightings (change INTEGER NOT NULL, path TEXT NOT NULL, lines BLOB NOT NULL, frame TEXT NOT NULL,
        PRIMARY KEY (change, path));
    CREATE TABLE patches (change INTEGER NOT NULL, number INTEGER NOT NULL, path TEXT NOT NULL, role TEXT NOT NULL,
        existed INTEGER, encoding TEXT, bom BLOB, offset INTEGER, removed TEXT, added TEXT, length INTEGER,
        digest TEXT, PRIMARY KEY (change, number))
    """,
    "CREATE TABLE records (id TEXT PRIMARY KEY, at REAL NOT NULL, text TEXT NOT NULL)",
    "ALTER TABLE records ADD COLUMN root TEXT NOT NULL DEFAULT ''",
]


@dataclass(frozen=True)
class Change:
    id: int
    at: datetime
    kind: str
    actions: list[str]
    state: str  # pending, done or undone


@dataclass(frozen=True)
class Step:
    """A move, with what is needed to tell later whether it still stands."""

    change: int
    number: int
    at: float
    move: Move
    left: int = 0  # copies of the entry that stay in the source
    held: int = 1  # copies in the destination afterwards
    alone: bool = True  # no entry that stays in the source has the same key
    followed: str = ""  # the line that it stood below


def mark(line: str) -> int:
    return zlib.crc32(line.encode(errors="replace"))


def head_mark(raw: str) -> int:
    """Narrows a look-up to entries that start alike, whatever their counters say."""
    return mark(statement(raw.partition("\n")[0]))


class Journal:
    def __init__(self, state_dir: Path) -> None:
        self.database = Database(state_dir / "memory-journal.db", _MIGRATIONS, durable=True)

    def begin(self, root: Path, kind: str, actions: Sequence[str], now: datetime) -> int:
        row = (str(root), now.isoformat(), kind, json.dumps(list(actions), ensure_ascii=False))
        query = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, 'pending')"
        return self.database.atomically(lambda connection: connection.execute(query, row).lastrowid or 0)

    def finish(self, change: int) -> None:
        """The change now speaks for its entries, and earlier moves of them are no longer watched."""

        def finish(connection: sqlite3.Connection) -> None:
            self.unwatch(old for step in self.steps(change) for old in self._earlier(step))
            if not connection.execute("UPDATE changes SET state = 'done' WHERE id = ?", (change,)).rowcount:
                self.discard(change)  # it began in a file that was set aside, and its number will be given again
            elif change % 100 == 0:
                self._delete("<=", change - KEPT_CHANGES)

        self.database.atomically(finish)

    def discard(self, change: int) -> None:
        self._delete("=", change)

    def mark_undone(self, change: int) -> None:
        undone = "UPDATE changes SET state = 'undone' WHERE id = ?"
        self._together((undone, (change,)), ("UPDATE steps SET watched = 0 WHERE change = ?", (change,)))

    def record(self, steps: Iterable[Step]) -> None:
        rows = [
            (
                *(step.change, step.number, step.at),
                *(path and str(path) for path in (step.move.source, step.move.destination)),
                *(head_mark(step.move.entry.raw), head_mark(step.move.arriving.raw), _details(step)),
            )
            for step in steps
        ]
        self._each("INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?)", rows)

    def drop(self, steps: Iterable[Step]) -> None:
        self._each("DELETE FROM steps WHERE change = ? AND number = ?", [(s.change, s.number) for s in steps])

    def unwatch(self, steps: Iterable[Step]) -> None:
        self._each(
            "UPDATE steps SET watched = 0 WHERE change = ? AND number = ?", [(s.change, s.number) for s in steps]
        )

    def record_patch(self, change: int, number: int, path: Path, role: str, patch: Patch) -> None:
        row = (change, number, str(path), role, *astuple(patch))
        self.database.execute(f"INSERT OR REPLACE INTO patches VALUES ({', '.join('?' * len(row))})", row)

    def record_sighting(
        self, changes: Iterable[int], path: Path, lines: Iterable[str], frame: Sequence[str] = ()
    ) -> None:
        """The file's lines when a change's entries were last seen in it, and the headings that came with them."""
        marks = array("I", map(mark, lines)).tobytes()
        rows = [(change, str(path), marks, json.dumps(list(frame), ensure_ascii=False)) for change in changes]
        query = "INSERT INTO sightings VALUES (?, ?, ?, ?) ON CONFLICT (change, path) DO UPDATE SET lines = ?3"
        self._each(query, rows)

    def sighting(self, change: int, path: Path) -> tuple[set[int], list[str]]:
        query = "SELECT lines, frame FROM sightings WHERE change = ? AND path = ?"
        found = self.database.built(_sighting, query, (change, str(path)))
        return found[0] if found else (set(), [])

    def changes(self, root: Path, limit: int = KEPT_CHANGES) -> list[Change]:
        """Newest first."""
        return self._changes("root = ? AND state != 'pending' ORDER BY id DESC LIMIT ?", str(root), limit)

    def pending(self, root: Path) -> list[Change]:
        return self._changes("root = ? AND state = 'pending' ORDER BY id", str(root))

    def pending_files(self, root: Path) -> set[str]:
        """Those that a crash may have caught in the middle of a write."""
        return {str(path) for change in self.pending(root) for path, _, _ in self.patches(change.id)}

    def kind_of(self, change: int) -> str:
        return next((found.kind for found in self._changes("id = ?", change)), "")

    def steps(self, change: int) -> list[Step]:
        return self._steps("change = ?", change)

    def step_count(self, change: int, source: Path) -> int:
        query = "SELECT count(*) FROM steps WHERE change = ? AND source = ? AND watched"
        return int(self.database.execute(query, (change, str(source)))[0][0])

    def departures(self, source: Path, first_lines: Iterable[str]) -> list[Step]:
        """Watched moves out of a file, of entries that start with one of these lines."""
        marks = json.dumps([head_mark(line) for line in first_lines])
        return self._steps("watched AND source = ? AND leaving IN (SELECT value FROM json_each(?))", str(source), marks)

    def arrivals(self, destination: Path, now: datetime, within: timedelta) -> list[Step]:
        return self._steps("watched AND destination = ? AND at >= ?", str(destination), (now - within).timestamp())

    def patches(self, change: int) -> list[tuple[Path, str, Patch]]:
        return self.database.built(_patch, "SELECT * FROM patches WHERE change = ? ORDER BY number", (change,))

    def patch_count(self, change: int) -> int:
        return int(self.database.execute("SELECT count(*) FROM patches WHERE change = ?", (change,))[0][0])

    def keep_record(self, root: Path, record_id: str, text: str, now: datetime) -> None:
        """A copy of a new record in `corrections.md`, for as long as a stale save might overwrite it."""
        self._together(
            ("DELETE FROM records WHERE rowid <= (SELECT max(rowid) FROM records) - ?", (KEPT_RECORDS,)),
            ("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", (record_id, now.timestamp(), text, str(root))),
        )

    def recent_records(self, ids: Iterable[str], now: datetime) -> list[str]:
        query = "SELECT text FROM records WHERE at >= ? AND id IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        since = (now - ADDITION_WINDOW).timestamp()
        return [row[0] for row in self.database.execute(query, (since, json.dumps([*ids])))]

    def holds(self, scope: Scope, needle: Needle) -> bool:
        return any(self._holding(scope, needle, table) for table in _TEXTS)

    def purge(self, scope: Scope, needle: Needle) -> None:
        """Drop the scope's rows that hold the text. Its records all go, or those that `forget` edits would return."""

        def purge(connection: sqlite3.Connection) -> None:
            connection.execute(f"DELETE FROM records WHERE {_IN_REACH}", _root_of(scope))
            for table in ("steps", "patches", "sightings"):
                rows = [(row[0],) for row in self._holding(scope, needle, table)]
                connection.executemany(f"DELETE FROM {table} WHERE rowid = ?", rows)
            for row, actions in self._holding(scope, needle, "changes"):
                kept = ["(forgotten)" if needle(action) else action for action in json.loads(actions)]
                connection.execute("UPDATE changes SET actions = ? WHERE id = ?", (json.dumps(kept), row))

        self.database.atomically(purge)
        self.database.scrub()

    def _holding(self, scope: Scope, needle: Needle, table: str) -> list[sqlite3.Row]:
        own = _IN_REACH if table in ("changes", "records") else f"change IN (SELECT id FROM changes WHERE {_IN_REACH})"
        query = f"SELECT rowid, {_TEXTS[table]} FROM {table} WHERE {own}"
        rows = self.database.built(lambda row: (row, _strings(json.loads(row[1]))), query, _root_of(scope))
        return [row for row, texts in rows if any(map(needle, texts))]

    def _earlier(self, step: Step) -> list[Step]:
        """Watched moves of the same entry into or out of the same files."""
        found = []
        for path, entry in ((step.move.source, step.move.entry), (step.move.destination, step.move.arriving)):
            values = (str(path), head_mark(entry.raw), step.change)
            arrivals = self._steps("watched AND destination = ? AND arriving = ? AND +change < ?", *values)
            departures = self._steps("watched AND source = ? AND leaving = ? AND +change < ?", *values)
            found += [old for old in arrivals if old.move.arriving.raw == entry.raw]
            found += [old for old in departures if old.move.entry.raw == entry.raw]
        return found

    def _each(self, query: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.database.atomically(lambda connection: connection.executemany(query, rows))

    def _together(self, *statements: tuple[str, Sequence[object]]) -> None:
        self.database.atomically(lambda connection: [connection.execute(*each) for each in statements])

    def _delete(self, comparison: str, change: int) -> None:
        keys = {"changes": "id"} | dict.fromkeys(("steps", "sightings", "patches"), "change")
        self._together(*((f"DELETE FROM {table} WHERE {key} {comparison} ?", (change,)) for table, key in keys.items()))

    def _changes(self, condition: str, *values: object) -> list[Change]:
        return self.database.built(_change, f"SELECT * FROM changes WHERE {condition}", values)

    def _steps(self, condition: str, *values: object) -> list[Step]:
        steps = self.database.built(_step, f"SELECT * FROM steps WHERE {condition}", values)
        return sorted(steps, key=lambda step: (step.change, step.number))


def _root_of(scope: Scope) -> list[str | None]:
    """The main memory answers for every root, also those of personas that are gone."""
    return [str(scope.root) if scope.persona else None]


def _details(step: Step) -> str:
    move = step.move
    entries = [[entry.raw, entry.kind, entry.trail, entry.header] for entry in (move.entry, move.arriving)]
    details = {"entries": entries, "title": move.title, "signpost": move.signpost, "placed": move.placed}
    details |= {"left": step.left, "held": step.held, "alone": step.alone, "followed": step.followed}
    return json.dumps(details, ensure_ascii=False)


def _change(row: sqlite3.Row) -> Change:
    return Change(row["id"], datetime.fromisoformat(row["at"]), row["kind"], json.loads(row["actions"]), row["state"])


def _sighting(row: sqlite3.Row) -> tuple[set[int], list[str]]:
    return set(array("I", row["lines"])), json.loads(row["frame"])


def _patch(row: sqlite3.Row) -> tuple[Path, str, Patch]:
    return Path(row["path"]), row["role"], Patch(*(row[f.name] for f in fields(Patch)))


def _step(row: sqlite3.Row) -> Step:
    details = json.loads(row["details"])
    leaving, arriving = (
        Entry(raw, 0, kind, tuple(Heading(*heading) for heading in trail), header)
        for raw, kind, trail, header in details.pop("entries")
    )
    source, destination = (path and Path(path) for path in (row["source"], row["destination"]))
    extras = {name: details.pop(name) for name in ("title", "signpost", "placed")}
    move = Move(leaving, source, destination, arriving, **extras)
    return Step(row["change"], row["number"], row["at"], move, **details)


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _strings(item)]
    return [value] if isinstance(value, str) else []
