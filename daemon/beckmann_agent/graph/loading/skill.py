"""The folder that a graph is released in: where it is, which files hold the graph, and its name and version."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import unquote

from beckmann_agent.errors import BeckmannError
from beckmann_agent.graph.errors import GraphLoadError
from beckmann_agent.graph.loading.json_text import JsonError, parse_json
from beckmann_agent.graph.model import SKILL_NAME
from beckmann_agent.settings import Settings
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.text import plain_text

GRAPH_FILE = "graph.json"
LAYOUT_FILE = "graph-layout.json"  # beside the notes that `to-notes` wrote
PART_NAME = re.compile(r"(graph_part_)(\d{1,4})(_of_(\d{1,4})\.json)", re.IGNORECASE)
INCOMPLETE = "Install the skill again, or set `graph` to a folder that has all the parts of one release."
_PARTS_FOLDER = "Results-and-Tools"
_RELEASE_FILES = ("package.json", "SKILL.md", "CHANGELOG.md")
_PAPERWORK = re.compile(r"(?:readme|change(?:log|s)|licen[cs]e|contributing|code.of.conduct)(?:\.[\w-]+)?\.md", re.I)
_OWNER = "matthiasbeckmann987-spec"
_AGENT_HOMES = (".openclaw/workspace", ".openclaw", ".claude", ".agents", ".codex", ".clawdbot", "clawd", "")
# Ids by which the skill's graph is known when it has been copied out of its folder.
_LANDMARKS = ("Beckmann logic explained", "Linking_to_Beckmann_Logic", "Pre-assumptions_cementation")
_SKILL_TITLE = re.compile(r"""\A\s*---\s*\n(?:(?!---).*\n)*?name:[ \t"']*([^"'\r\n]+)""")
_VERSION = r"v?(\d+(?:\.\d+)+(?:-[A-Za-z][\w.]*)?)"
_SKILL_VERSION = re.compile(rf"""\bversion["'*_` \t]*[:|]?["'*_` \t]*{_VERSION}""", re.IGNORECASE)
_CHANGELOG_VERSION = re.compile(rf"^(?:#+|\*\*)?[ \t]*(?:version|release)?[ \t\[]*{_VERSION}", re.I | re.MULTILINE)
_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}")
_HEAD_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Release:
    """What a graph's surroundings say of it."""

    name: str
    version: str = ""
    guessed: bool = False  # no package.json gives the name
    skill_version: str = ""  # of the skill in whose folder the file lies under another name

    def holding(self, ids: Collection[str]) -> "Release":
        if self.guessed and sum(landmark in ids for landmark in _LANDMARKS) > 1:
            return Release(SKILL_NAME, self.version or self.skill_version)
        return self


def installed_skill(settings: Settings) -> Path | None:
    """The current folder is not searched: the daemon and a command must find the same graph."""
    homes = [settings.workspace_dir, settings.memory_dir.parent, *(Path.home() / home for home in _AGENT_HOMES)]
    folders = (home / below for home in homes for below in ("skills", f"skills/{_OWNER}", f"skills/@{_OWNER}", ""))
    return next(filter(has_graph, (folder / SKILL_NAME for folder in folders)), None)


def holds_notes(path: Path) -> bool:
    """Whether the graph there, if any, is its notes. A skill that has lost its graph must not pass for a few notes."""
    if os.path.lexists(path / LAYOUT_FILE):
        return True
    if not os.path.isdir(path) or has_graph(path) or has_graph(path / SKILL_NAME):  # noqa: PTH112 - never raises
        return False
    is_a_skill = any(os.path.lexists(folder / "SKILL.md") for folder in (path, path / SKILL_NAME))
    return not is_a_skill and not all(is_paperwork(file.name) for file in markdown_files(path))


def is_paperwork(path: str) -> bool:
    """What a graph's repository has beside the graph."""
    return bool(_PAPERWORK.fullmatch(path.rpartition("/")[2]))


def graph_files(path: Path) -> list[Path]:
    """Of a file, a part, a skill's folder or the one above it. Parts are newer than a graph.json beside them."""
    if not os.path.isdir(path):  # noqa: PTH112 - never raises
        parts = _parts_in(path.parent, path.name) if PART_NAME.fullmatch(path.name) else []
        return parts if parts and os.path.lexists(path) else [path]
    if not has_graph(path) and has_graph(path / SKILL_NAME):
        path /= SKILL_NAME
    return _parts_in(path / _PARTS_FOLDER) or _parts_in(path) or [path / GRAPH_FILE]


def all_names(part: re.Match[str]) -> list[str]:
    """The names of a release's parts in order, spelled like this one."""
    width = len(part[2]) if part[2].startswith("0") else 1
    return [f"{part[1]}{number:0{width}}{part[3]}" for number in range(1, int(part[4]) + 1)]


def _parts_in(folder: Path, named: str = "") -> list[Path]:
    """All parts of the release that has the part `named`, or of the newest: an upgrade may leave older ones behind."""
    try:
        found = [part for file in sorted(folder.iterdir()) if (part := PART_NAME.fullmatch(file.name))]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        cause = f"The graph's folder {folder} cannot be read: {error.strerror}."
        raise GraphLoadError(cause, "Check its permissions.") from None
    if not found:
        return []
    wanted = PART_NAME.fullmatch(named) or max(found, key=lambda part: int(part[4]))
    total = int(wanted[4])
    files: dict[int, Path] = {}
    for part in (part for part in found if int(part[4]) == total):
        if int(part[2]) in files or not 1 <= int(part[2]) <= total:
            cause = f"The graph in {folder} has parts 1 to {total}, once each, so {part[0]} is one too many."
            raise GraphLoadError(cause, "Number the parts anew, or move that file away.")
        files[int(part[2])] = folder / part[0]
    if files and (missing := [name for number, name in enumerate(all_names(wanted), 1) if number not in files]):
        cause = f"The graph in {folder} lacks {len(missing)} of its {total} parts: {shorten(', '.join(missing), 300)}."
        raise GraphLoadError(cause, INCOMPLETE)
    return [files[number] for number in sorted(files)]


def release_files(graph_file: Path) -> list[Path]:
    return [Path(_skill_folder(graph_file), name) for name in _RELEASE_FILES]


def release_of(graph_file: Path) -> Release:
    package, skill, changelog = map(_read, release_files(graph_file))
    name = version = ""
    with suppress(JsonError):
        if isinstance(manifest := parse_json(package), dict):
            name, version = str(manifest.get("name") or ""), str(manifest.get("version") or "")
    title, in_skill = _SKILL_TITLE.match(skill), _SKILL_VERSION.search(skill)
    version = version or (in_skill[1] if in_skill else _newest(changelog))
    given = name.strip() or (title[1].strip() if title else "")
    if SKILL_NAME in given and not _is_main_graph(graph_file):
        return Release(_own_name(graph_file), guessed=True, skill_version=version)
    return Release(given or _own_name(graph_file), version, guessed=not name.strip())


def release_at(address: str) -> Release:
    """Nothing beside a URL is fetched."""
    path = PurePath(unquote(address.partition("://")[2]))
    return Release(SKILL_NAME if SKILL_NAME in path.parts and _is_main_graph(path) else _own_name(path), guessed=True)


def _own_name(file: PurePath) -> str:
    return (_skill_folder(file).name if _is_main_graph(file) else file.stem) or "graph"


def _is_main_graph(file: PurePath) -> bool:
    return file.name == GRAPH_FILE or bool(PART_NAME.fullmatch(file.name))


def _skill_folder(file: PurePath) -> PurePath:
    return file.parent.parent if file.parent.name.lower() == _PARTS_FOLDER.lower() else file.parent


def has_graph(folder: Path) -> bool:
    """A parts folder counts even if it is empty: a broken installation must not pass for none."""
    if any(os.path.lexists(folder / name) for name in (GRAPH_FILE, _PARTS_FOLDER)):
        return True
    return os.path.isdir(folder) and bool(_parts_in(folder))  # noqa: PTH112 - never raises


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
