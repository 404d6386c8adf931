"""SQLite files with numbered migrations, which survive being deleted or corrupted."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.files import make_dirs
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.records import NewerFileError

_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """One SQLite file, shared by threads and processes.

    `migrations[n]` is the script that takes version n to n + 1: append to it, never edit it. A deleted file is
    made anew, and a corrupt one is set aside as `NAME.corrupt` first. Both raise `generation`, which tells an
    owner with caches to drop them.
    """

    def __init__(self, path: Path, migrations: Sequence[str], *, durable: bool = False) -> None:
        self.path = path
        self.generation = 0
        self._migrations = migrations
        self._durable = durable
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """Run one statement and return its rows."""
        with self._lock:
            generation, joined = self.generation, self._in_transaction()
            try:
                with self._guarded() as connection:
                    return connection.execute(sql, parameters).fetchall()
            except sqlite3.DatabaseError:
                if joined or generation == self.generation:
                    raise
            return self._connect().execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commit all of the block or none. A nested block joins the outer one."""
        with self._lock, self._guarded() as connection:
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    def check(self) -> bool:
        """Read the whole file. Returns False if it was corrupt and has been replaced."""
        with self._lock:
            generation = self.generation
            if self.execute("PRAGMA quick_check")[0][0] != "ok":
                self._set_aside()
            return generation == self.generation

    def scrub(self) -> None:
        """Leave nothing of deleted rows in the file, its write-ahead log or a copy that was set aside."""
        self.execute("VACUUM")
        busy = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        self._beside(".corrupt").unlink(missing_ok=True)
        if busy:
            raise BeckmannError(
                f"Another program is reading {self.path}, so removed text may remain in its log.",
                "Close that program and try again.",
            )

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def _in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    @contextmanager
    def _guarded(self) -> Iterator[sqlite3.Connection]:
        connection = self._connect()
        try:
            yield connection
        except sqlite3.DatabaseError as error:
            if _is_corruption(error) and not self._in_transaction():
                self._set_aside()
            raise

    def _connect(self) -> sqlite3.Connection:
        if self._connection is not None and not self._in_transaction() and self._inode != self._current_inode():
            self.close()
            self.generation += 1
        if self._connection is None:
            try:
                self._connection = self._open()
            except sqlite3.DatabaseError as error:
                if not _is_corruption(error):
                    raise
                self._set_aside()
                self._connection = self._open()
        return self._connection

    def _current_inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return 0

    def _open(self) -> sqlite3.Connection:
        make_dirs(self.path.parent)
        if not self.path.exists():
            self._remove_side_files()
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            connection.row_factory = sqlite3.Row
            if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                with folder_lock(self.path.parent):  # of two that switch at once, SQLite fails one without waiting
                    connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute("PRAGMA secure_delete = ON")  # `forget` must leave nothing in free pages
            self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        self._inode = self._current_inode()
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if (version := _version(connection)) < len(self._migrations):
            with folder_lock(self.path.parent):  # a latecomer would run an old script again, and set the version back
                while (version := _version(connection)) < len(self._migrations):
                    script = self._migrations[version]
                    connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version + 1}; COMMIT;")
        if version > len(self._migrations):
            raise NewerFileError(self.path)

    def _set_aside(self) -> None:
        self.close()
        self.generation += 1
        with suppress(FileNotFoundError):
            self.path.replace(self._beside(".corrupt"))
        self._remove_side_files()

    def _remove_side_files(self) -> None:
        for suffix in ("-wal", "-shm"):
            self._beside(suffix).unlink(missing_ok=True)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _is_corruption(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _CORRUPT
