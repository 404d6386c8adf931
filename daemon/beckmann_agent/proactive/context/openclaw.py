"""OpenClaw's transcripts, which are rows of an SQLite file for each of its agents. The file is only read."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.proactive.context.formats import Line, parse_line

DATABASE = "openclaw-agent.sqlite"
# In a group anyone speaks under the user's role, and in a job or a subagent nobody does.
_NOT_THE_USERS = re.compile(r":(?:group|channel|room|cron|subagent|hook|acp)(?::|$)")
_LARGEST_ROW = 4 * 1024**2  # OpenClaw's own limit


def openclaw_home() -> Path:
    home = Path(os.environ.get("OPENCLAW_HOME") or Path.home()) / ".openclaw"
    return Path(os.environ.get("OPENCLAW_STATE_DIR") or home).expanduser()


def databases(home: Path) -> list[Path]:
    return sorted(home.glob(f"agents/*/agent/{DATABASE}"))


def is_database(path: Path) -> bool:
    return path.suffix in (".sqlite", ".sqlite3", ".db")


class Rows:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def sessions(self) -> dict[str, int]:
        """The user's own conversations, each with the number of its last row."""
        run = self._connection.execute
        last = dict(run("SELECT session_id, max(seq) FROM transcript_events GROUP BY session_id"))
        has_keys = run("SELECT 1 FROM sqlite_master WHERE name = 'session_windows'").fetchone()
        keys = dict(run("SELECT session_id, session_key FROM session_windows")) if has_keys else {}
        return {session: seq for session, seq in last.items() if not _NOT_THE_USERS.search(keys.get(session, ""))}

    def lines(self, session: str, first: int, last: int) -> Iterator[Line]:
        import zstandard

        query = "SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? AND seq BETWEEN ? AND ?"
        for text, packed in self._connection.execute(f"{query} ORDER BY seq", (session, first, last)):
            try:
                data = text or zstandard.ZstdDecompressor().stream_reader(packed or b"").read(_LARGEST_ROW)
            except zstandard.ZstdError as error:
                raise sqlite3.DataError(f"a row of the session {session} is damaged ({error})") from None
            if line := parse_line(data):
                yield line


@contextmanager
def opened(path: Path) -> Iterator[Rows]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=2)) as connection:
            yield Rows(connection)
    except sqlite3.Error as error:
        raise BeckmannError(
            f"{path} cannot be read as OpenClaw's transcripts: {error}.", f"Name an agent's {DATABASE}."
        ) from None
