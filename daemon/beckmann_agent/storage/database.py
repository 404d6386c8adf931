"""SQLite files with numbered migrations, which survive being deleted or corrupted."""

import errno
import fcntl
import os
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from beckmann_agent.errors import BeckmannError, explained
from beckmann_agent.storage.bounded import open_descriptor
from beckmann_agent.storage.files import lack_of_room, make_dirs
from beckmann_agent.storage.locks import folder_lock
from beckmann_agent.storage.records import DAMAGE, NewerFileError, set_aside

T = TypeVar("T")
_PATIENCE = 30  # seconds, for another writer
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_OF_THE_DISK = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
_SUSPECT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)  # a mistake of ours, or damage that reads as one
_GARBLED = ("Could not decode to UTF-8", "unsupported file format")  # these have no code of their own
_READS = ("SELECT", "PRAGMA quick_check")
_SIDE_FILES = ("-wal", "-shm", "-journal")
_COLUMNS = "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'"
_DOCTOR = "`beckmann doctor` checks state_dir."
_MOST_VERSIONS = 1000


class DamagedError(sqlite3.DatabaseError):
    """Damage that SQLite itself does not see. Raised within a transaction, it has the file set aside."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Database:
    """One SQLite file, shared by threads and processes.

    `migrations[n]` is the script that takes version n to n + 1: append to it, never edit it. A deleted file is
    made anew, and a corrupt one is set aside as `NAME.corrupt` first. Both raise `generation`, which tells an
    owner with caches to drop them. Errors name the file, and say so if the disk is full.
    """

    def __init__(self, path: Path, migrations: Sequence[str], *, durable: bool = False) -> None:
        self.path = path
        self.generation = 0
        self._migrations = migrations
        self._durable = durable
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._log = -1  # a descriptor of the write-ahead log

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """Run one statement and return its rows."""

        def run() -> list[sqlite3.Row]:
            with self._guarded() as connection:
                writes = not (connection.in_transaction or sql.startswith(_READS))
                with self._turn() if writes else nullcontext():
                    return connection.execute(sql, parameters).fetchall()

        return self._surely(run)

    def built(self, build: Callable[[sqlite3.Row], T], sql: str, parameters: Sequence[Any] = ()) -> list[T]:
        """What `build` makes of each row. SQLite keeps no checksums, so if that fails the file is damaged."""

        def run() -> list[T]:
            rows = self.execute(sql, parameters)
            with self._guarded():
                try:
                    return [*map(build, rows)]
                except DAMAGE:
                    raise DamagedError("a row is garbled") from None

        return self._surely(run)

    def atomically(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """As `transaction`, and done again in a new file if this one proves damaged."""

        def run() -> T:
            with self.transaction() as connection:
                return work(connection)

        return self._surely(run)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commit all of the block or none. A nested block joins the outer one."""
        with self._lock, self._guarded() as connection:
            if connection.in_transaction:
                yield connection
                return
            with self._turn():
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    yield connection

    def check(self) -> bool:
        """Read the whole file. Returns False if it was corrupt and has been replaced."""
        with self._lock:
            generation = self.generation
            if self.execute("PRAGMA quick_check")[0][0] != "ok":
                self.discard()
            return generation == self.generation

    def discard(self) -> None:
        """Set a damaged file aside. The next use makes a new one."""
        with self._lock, folder_lock(self.path.parent):
            self.close()
            self.generation += 1
            if self._inode == self._current_inode():  # or another process was first, and this is its new file
                set_aside(self.path)
                self._remove_side_files()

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
            if self._log >= 0:
                os.close(self._log)
                self._log = -1

    def _surely(self, run: Callable[[], T]) -> T:
        with self._lock:
            generation, joined = self.generation, self._in_transaction()
            try:
                return run()
            except sqlite3.DatabaseError:
                if joined or generation == self.generation:
                    raise
            return run()

    def _in_transaction(self) -> bool:
        return self._connection is not None and self._connection.in_transaction

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Before 3.51.3, SQLite can corrupt a file if one connection commits while another checkpoints.

        A checkpoint follows a commit, outside SQLite's own lock, so we hold one over both. It is on the log, because
        closing a descriptor of either other file would drop SQLite's locks.
        """
        if self._log < 0:
            self._log = open_descriptor(Path(f"{os.path.realpath(self.path)}-wal"), os.O_RDWR | os.O_CREAT)
        log, deadline = self._log, time.monotonic() + _PATIENCE
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError("database is locked")
            time.sleep(0.002)
        try:
            yield
        finally:
            fcntl.flock(log, fcntl.LOCK_UN)

    @contextmanager
    def _guarded(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._connect()
            try:
                yield connection
            except UnicodeDecodeError as error:  # SQLite's message may quote the damaged bytes
                if self._is_sound(connection):
                    raise
                raise DamagedError("its text is garbled") from error
        except sqlite3.DatabaseError as error:
            if not self._in_transaction() and self._shows_damage(error):
                self.discard()
            self._explain(error)
            raise

    def _shows_damage(self, error: sqlite3.DatabaseError) -> bool:
        if self._connection is None:
            return False
        return _is_corruption(error) or (_code(error) in _SUSPECT and not self._is_sound(self._connection))

    def _is_sound(self, connection: sqlite3.Connection) -> bool:
        with closing(sqlite3.connect(":memory:")) as model:
            model.executescript(";".join(self._migrations))
            expected = set(model.execute(_COLUMNS))
        try:
            columns = set(map(tuple, connection.execute(_COLUMNS)))
            return expected <= columns and connection.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
        except UnicodeDecodeError:
            return False
        except sqlite3.DatabaseError as error:
            return not (_is_corruption(error) or _code(error) in _SUSPECT)

    def _explain(self, error: sqlite3.DatabaseError) -> None:
        """It keeps its class, by which the daemon knows to try again. SQLite often calls a full disk an I/O error."""
        if hasattr(error, "database"):
            return
        vars(error)["database"] = self.path
        if _code(error) in _OF_THE_DISK and (full := lack_of_room(self.path)):
            error.args = (str(explained(full)),)
        else:
            remedy = "Make room on its disk, and in TMPDIR." if _code(error) == sqlite3.SQLITE_FULL else _DOCTOR
            error.args = (f"{self.path} cannot be used: {error}. {remedy}",)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is not None and not self._in_transaction() and self._inode != self._current_inode():
            self.close()
            self.generation += 1
        if self._connection is None:
            try:
                self._connection = self._open()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if isinstance(error, sqlite3.DatabaseError) and not _is_corruption(error):
                    raise
                self.discard()
                self._connection = self._open()
        return self._connection

    def _current_inode(self) -> int:
        try:
            return self.path.stat().st_ino
        except OSError:
            return 0

    def _open(self) -> sqlite3.Connection:
        make_dirs(self.path.parent)
        for path in (self.path, *map(self._beside, _SIDE_FILES)):
            if _is_special(path):  # SQLite would wait on a pipe
                set_aside(path, "It is not an ordinary file.")
        if not self.path.exists():
            with folder_lock(self.path.parent):
                if not self.path.exists():
                    self._remove_side_files()
                    os.close(open_descriptor(self.path, os.O_CREAT | os.O_WRONLY))
        self._inode = self._current_inode()
        connection = sqlite3.connect(self.path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False)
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
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if not 0 <= (version := _version(connection)) < _MOST_VERSIONS:
            raise DamagedError("its version is garbled")
        if version < len(self._migrations):
            with folder_lock(self.path.parent):  # a latecomer would run an old script again, and set the version back
                while (version := _version(connection)) < len(self._migrations):
                    script = self._migrations[version]
                    connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {version + 1}; COMMIT;")
        if version > len(self._migrations):
            raise NewerFileError(self.path)

    def _remove_side_files(self) -> None:
        for suffix in _SIDE_FILES:
            self._beside(suffix).unlink(missing_ok=True)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)


def _is_special(path: Path) -> bool:
    """A link to a file that is yet to be made is not."""
    try:
        return not stat.S_ISREG(mode := path.stat().st_mode) and not stat.S_ISDIR(mode)
    except OSError as error:
        return error.errno == errno.ELOOP


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _code(error: sqlite3.DatabaseError) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _is_corruption(error: sqlite3.DatabaseError) -> bool:
    return _code(error) in _CORRUPT or any(words in str(error) for words in _GARBLED)
