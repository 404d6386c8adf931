"""basic-memory, in an environment of its own, with its defaults but for what `_settings` names."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.common import ROOT, MissingInputError
from benchmarks.contest.measures import Resident
from benchmarks.contest.processes import Tools, running

VERSION = "0.24.1"
_PREFIX = ROOT / ".bench" / "basic-memory"
_COMMAND = str(_PREFIX / "bin" / "bm")
_QUIET = {"no_promos": "1", "cloud_promo_opt_out": "true", "auto_update": "false", "logfire_enabled": "false"}


def install() -> None:
    if any(_PREFIX.glob(f"lib/python3.12/site-packages/basic_memory-{VERSION}.dist-info")):
        return
    print(f"  installing basic-memory {VERSION} into {_PREFIX.relative_to(ROOT)}", flush=True)
    python = _PREFIX / "bin" / "python"
    if not python.exists():
        subprocess.run(_environment_command(), check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", f"basic-memory=={VERSION}"], check=True)


def _environment_command() -> list[str]:
    if shutil.which("micromamba"):
        return ["micromamba", "create", "-q", "-y", "-p", str(_PREFIX), "-c", "conda-forge", "python=3.12", "pip"]
    # Its vector search is a SQLite extension, which not every build of Python can load.
    probe = ["python3.12", "-c", "import sqlite3; sqlite3.Connection.enable_load_extension"]
    if shutil.which("python3.12") and subprocess.run(probe, capture_output=True).returncode == 0:
        return ["python3.12", "-m", "venv", str(_PREFIX)]
    raise MissingInputError("needs micromamba, or a python3.12 that can load SQLite extensions")


class BasicMemory:
    """`embeddings` is a base URL and the vectors' size.

    This version cannot turn embedding off: with `text_only` it indexes and searches text, but its server still embeds.
    """

    def __init__(self, home: Path, embeddings: tuple[str, int], *, text_only: bool = False) -> None:
        self.name = "basic-memory, text only" if text_only else "basic-memory"
        self._text_only = text_only
        self.home = home
        self.notes = home / "notes"
        inherited = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        settings = {f"BASIC_MEMORY_{name.upper()}": value for name, value in _settings(self.notes, embeddings).items()}
        self.environment = inherited | settings | {"HOME": str(home), "FASTMCP_CHECK_FOR_UPDATES": "off"}
        if text_only:
            self.environment["BASIC_MEMORY_DEFAULT_SEARCH_TYPE"] = "text"

    def index_command(self) -> list[str]:
        return [_COMMAND, "reindex", *(["--search"] if self._text_only else [])]

    def search_command(self, query: str) -> list[str]:
        return [_COMMAND, "tool", "search-notes", query]

    @contextmanager
    def resident(self) -> Iterator[Resident]:
        """Its MCP server, which also watches the folder. It holds no model: ours is served to it."""
        with running([_COMMAND, "mcp"], self.environment) as process:
            tools = Tools(process)

            def search(query: str) -> list[tuple[str, str]]:
                reply = tools.call("search_notes", query=query, page_size=10, output_format="json")
                results = json.loads(reply["content"][0]["text"])["results"]
                return [(Path(r["file_path"]).name, f"{r.get('content')} {r.get('matched_chunk')}") for r in results]

            yield Resident(process.pid, search)


def _settings(notes: Path, embeddings: tuple[str, int]) -> dict[str, str]:
    return _QUIET | {
        "home": str(notes),
        "semantic_embedding_provider": "openai",
        "semantic_embedding_api_base": embeddings[0],
        "semantic_embedding_api_key": "unused",
        "semantic_embedding_dimensions": str(embeddings[1]),
        "semantic_min_similarity": "0",  # its 0.55 suits its own model, and would cost it recall with ours
    }
