"""What is noted about models for `status` and for other processes: use, speed, device and the latest problem."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.database import Database

_MIGRATIONS = (
    """
    CREATE TABLE usage (model TEXT PRIMARY KEY, calls INTEGER, prompt_tokens INTEGER, completion_tokens INTEGER);
    CREATE TABLE problems (model TEXT PRIMARY KEY, cause TEXT, remedy TEXT, at REAL);
    CREATE TABLE speeds (model TEXT, activity TEXT, tokens REAL, seconds REAL, PRIMARY KEY (model, activity))
    """,
    """
    CREATE TABLE runs (model TEXT PRIMARY KEY, device TEXT, at REAL);
    UPDATE OR IGNORE usage SET model = substr(model, 1, length(model) - 1) || '2' WHERE model GLOB '*-????????-v1'
    """,
)
_KEPT_SHARE = 0.8  # of earlier timings at each new one


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str
    at: float

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}".strip()


class Records:
    """Reading creates no file, and a failure to write never costs an answer."""

    def __init__(self, state_dir: Path) -> None:
        self._database = Database(state_dir / "models.db", _MIGRATIONS)

    def count_call(self, model: str, prompt_tokens: int = 0, completion_tokens: int = 0) -> None:
        self._run(
            "INSERT INTO usage VALUES (?, 1, ?, ?) ON CONFLICT (model) DO UPDATE SET calls = calls + 1,"
            " prompt_tokens = prompt_tokens + excluded.prompt_tokens,"
            " completion_tokens = completion_tokens + excluded.completion_tokens",
            (model, prompt_tokens, completion_tokens),
        )

    def usage(self, model: str) -> tuple[int, int, int]:
        """Calls, prompt tokens and completion tokens."""
        rows = self._run("SELECT calls, prompt_tokens, completion_tokens FROM usage WHERE model = ?", (model,))
        return (rows[0][0], rows[0][1], rows[0][2]) if rows else (0, 0, 0)

    def note_problem(self, model: str, problem: Problem) -> None:
        self._run("INSERT OR REPLACE INTO problems VALUES (?, ?, ?, ?)", (model, *vars(problem).values()))

    def clear_problem(self, model: str) -> None:
        self._run("DELETE FROM problems WHERE model = ?", (model,))

    def problem(self, model: str) -> Problem | None:
        rows = self._run("SELECT cause, remedy, at FROM problems WHERE model = ?", (model,))
        return Problem(*rows[0]) if rows else None

    def note_speed(self, model: str, activity: str, tokens: int, seconds: float) -> None:
        if tokens > 0:
            self._run(
                f"INSERT INTO speeds VALUES (?, ?, ?, ?) ON CONFLICT (model, activity) DO UPDATE SET"
                f" tokens = tokens * {_KEPT_SHARE} + excluded.tokens,"
                f" seconds = seconds * {_KEPT_SHARE} + excluded.seconds",
                (model, activity, tokens, seconds),
            )

    def seconds_per_token(self, model: str) -> dict[str, float]:
        rows = self._run("SELECT activity, seconds / tokens FROM speeds WHERE model = ?", (model,))
        return {row[0]: row[1] for row in rows}

    def note_run(self, model: str, device: str | None) -> None:
        self._run(
            "INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT (model) DO UPDATE SET"
            " device = coalesce(excluded.device, device), at = excluded.at",
            (model, device, time.time()),
        )

    def device(self, model: str) -> str:
        """What it last ran on; empty if it has not run."""
        rows = self._run("SELECT coalesce(device, '') FROM runs WHERE model = ?", (model,))
        return str(rows[0][0]) if rows else ""

    def last_run(self, model: str) -> float:
        rows = self._run("SELECT at FROM runs WHERE model = ?", (model,))
        return float(rows[0][0]) if rows else 0

    def close(self) -> None:
        self._database.close()

    def _run(self, sql: str, parameters: Sequence[Any]) -> list[sqlite3.Row]:
        with suppress(sqlite3.Error, OSError, UnicodeError, BeckmannError):
            if sql.startswith("INSERT") or self._database.path.exists():
                return self._database.execute(sql, parameters)
        return []
