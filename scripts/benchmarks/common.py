"""What the benchmarks share."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from beckmann_agent.settings import xdg_home

ROOT = Path(__file__).resolve().parents[2]


class MissingInputError(Exception):
    """The benchmark is skipped, with this reason."""


def shared(relative: str) -> Path:
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        raise MissingInputError(f"needs ../shared/{relative}")
    return path


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


@contextmanager
def scratch_home(**settings: object) -> Iterator[Path]:
    """An empty home for this process and its children, with the user's model cache: `model__backend="none"`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("BECKMANN_", "XDG_"))}
    given = {f"BECKMANN_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.TemporaryDirectory(prefix="beckmann-bench-") as home:
        places = {"HOME": home, "XDG_CACHE_HOME": str(xdg_home("XDG_CACHE_HOME", ".cache"))}
        with mock.patch.dict(os.environ, kept | given | places, clear=True):
            yield Path(home)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def report(measure: str, value: object, target: str = "") -> None:
    shown = f"{value:.3f}" if isinstance(value, float) else str(value)
    print(f"  {measure:<64} {shown:>12}  {f'(target {target})' if target else ''}".rstrip(), flush=True)
