"""The folder that a graph is released in: where it is installed, and what it says of its name and version."""

import os
import re
from contextlib import suppress
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.loading.json_text import JsonError, parse_json
from beckmann_agent.graph.model import SKILL_NAME
from beckmann_agent.settings import Settings
from beckmann_agent.storage.text import plain_text

GRAPH_FILE = "graph.json"
RELEASE_FILES = ("package.json", "SKILL.md", "CHANGELOG.md")
_OWNER = "matthiasbeckmann987-spec"
_AGENT_HOMES = (".openclaw/workspace", ".openclaw", ".claude", ".agents", ".codex", ".clawdbot", "clawd", "")
_VERSION = r"v?(\d+(?:\.\d+)+(?:-[A-Za-z][\w.]*)?)"
_SKILL_VERSION = re.compile(rf"""\bversion["'*_` \t]*[:|]?["'*_` \t]*{_VERSION}""", re.IGNORECASE)
_CHANGELOG_VERSION = re.compile(rf"^(?:#+|\*\*)?[ \t]*(?:version|release)?[ \t\[]*{_VERSION}", re.I | re.MULTILINE)
_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}")
_HEAD_BYTES = 1024 * 1024


def installed_graph(settings: Settings) -> Path | None:
    """The current folder is not searched: the daemon and a command must find the same graph."""
    homes = [settings.workspace_dir, settings.memory_dir.parent, *(Path.home() / home for home in _AGENT_HOMES)]
    folders = (home / below for home in homes for below in ("skills", f"skills/{_OWNER}", f"skills/@{_OWNER}", ""))
    files = (folder / SKILL_NAME / GRAPH_FILE for folder in folders)
    return next((file for file in files if os.path.lexists(file)), None)


def graph_in(folder: Path) -> Path:
    """The graph file of a skill's folder, or of the folder that holds the skill."""
    nested = folder / SKILL_NAME / GRAPH_FILE
    return nested if os.path.lexists(nested) and not os.path.lexists(folder / GRAPH_FILE) else folder / GRAPH_FILE


def release_of(graph_file: Path) -> tuple[str, str]:
    """The name and version given beside the file; either may be empty."""
    package, skill, changelog = (_read(graph_file.with_name(name)) for name in RELEASE_FILES)
    name = version = ""
    with suppress(JsonError):
        if isinstance(manifest := parse_json(package), dict):
            name, version = str(manifest.get("name") or ""), str(manifest.get("version") or "")
    in_skill = _SKILL_VERSION.search(skill)
    return name, version or (in_skill[1] if in_skill else _newest(changelog))


def _newest(changelog: str) -> str:
    """Change logs run in either direction."""
    versions: list[str] = [found for found in _CHANGELOG_VERSION.findall(changelog) if not _DATE.fullmatch(found)]
    return max(versions, key=lambda found: [int(part[:9]) for part in found.split("-")[0].split(".")], default="")


def _read(path: Path) -> str:
    with suppress(OSError, BeckmannError):
        if path.is_file():
            with path.open("rb") as file:
                return plain_text(file.read(_HEAD_BYTES))
    return ""
