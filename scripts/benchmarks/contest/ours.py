"""beckmann-agent, with its defaults but no language model."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from beckmann_agent.settings import xdg_home
from benchmarks.contest.measures import UNLOAD_SECONDS, Resident, wait_until_quiet
from benchmarks.contest.processes import Tools, running

_COMMAND = [sys.executable, "-m", "beckmann_agent"]


class Beckmann:
    def __init__(self, home: Path, *, words_only: bool = False) -> None:
        self.name = "beckmann-agent, words only" if words_only else "beckmann-agent"
        self.home = home
        self.notes = home / "beckmann" / "workspace" / "notes"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("BECKMANN_", "XDG_"))}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode, as the peer has
        cache = str(xdg_home("XDG_CACHE_HOME", ".cache"))
        self.environment = inherited | {"HOME": str(home), "XDG_CACHE_HOME": cache, "BECKMANN_MODEL__BACKEND": "none"}
        self.environment["BECKMANN_EMBEDDER"] = "none" if words_only else ""
        self.environment["BECKMANN_MODEL__IDLE_UNLOAD"] = str(UNLOAD_SECONDS)

    def index_command(self) -> list[str]:
        return self.search_command("first index")  # with no daemon, a search reads and embeds everything first

    def search_command(self, query: str) -> list[str]:
        return [*_COMMAND, "memory", "search", query]

    @contextmanager
    def resident(self) -> Iterator[Resident]:
        """The daemon, and beside it `beckmann mcp`, so that both programs are searched over MCP."""
        with running([*_COMMAND, "run"], self.environment) as daemon:
            wait_until_quiet(daemon.pid)
            if daemon.poll() is not None:
                raise RuntimeError("The daemon did not start.")
            with running([*_COMMAND, "mcp"], self.environment) as server:
                tools = Tools(server)

                def search(query: str) -> list[tuple[str, str]]:
                    hits = tools.call("search", query=query, limit=10)["structuredContent"]["result"]
                    return [(Path(hit["file"]).name, hit["text"]) for hit in hits]

                yield Resident(daemon.pid, search, server.pid)
