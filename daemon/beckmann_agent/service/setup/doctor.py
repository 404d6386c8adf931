"""Checks of the whole set-up, each with its remedy. They change nothing but the search index, and download nothing."""

import getpass
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from beckmann_agent.errors import BeckmannError
from beckmann_agent.faults import EXPECTED
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.graph.model import release_name
from beckmann_agent.hosts.connecting.clients import TRUST_HOOKS
from beckmann_agent.hosts.connecting.connections import Connection, connected_at
from beckmann_agent.hosts.conversations import Conversations
from beckmann_agent.hosts.events import TITLES
from beckmann_agent.models.hub import Models
from beckmann_agent.models.profile import local_models, profile, stand_in
from beckmann_agent.models.protocol import Prompt
from beckmann_agent.models.running.store import FORMER_DEFAULT, Kind
from beckmann_agent.models.status import model_status
from beckmann_agent.models.succession import removal, unused_folders
from beckmann_agent.service.setup import config, unit
from beckmann_agent.service.setup.model_servers import OLLAMA, installed_servers
from beckmann_agent.service.state import daemon_dir, is_running, read_json
from beckmann_agent.settings import ENV_PREFIX, Settings, config_file, env_name, load_settings, setting_fields
from beckmann_agent.storage.locks import is_locked
from beckmann_agent.storage.markup import one_line

LOW_SPACE = 200 * 1024**2
_STRONGER = f"""\
For better prose, use a stronger model. With Ollama, {OLLAMA.first_step} and put this in config.toml:
{OLLAMA.config_lines()}
Any other OpenAI-compatible server works the same way; for Claude, set backend = "anthropic" and api_key."""
_BEFORE_USE = {"downloaded": "It is converted once, at its first use.", "preparing": "That is done only once."}
_REAL_GRAPH = """\
The real graph is the skill matthiasbeckmann987-spec/beckmann-knowledge-graph. Install it in your agent's
skills folder, where it is found, or set `graph` (BECKMANN_GRAPH) to its folder, or to a graph file or its URL."""


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "note", "problem"]
    finding: str
    remedy: str = ""


def examine() -> Iterator[Check]:
    try:
        settings = load_settings()
    except BeckmannError as error:
        yield Check("settings", "problem", error.cause, error.remedy)
        return
    yield from _settings()
    yield from (_folder(key, getattr(settings, key)) for key in setting_fields() if key.endswith("_dir"))
    yield from _notes(settings)
    yield _graph(settings)
    yield from _models(settings)
    yield _daemon(settings)
    yield from _hosts(settings)
    if sys.platform == "linux":
        yield from _service(settings)


def _settings() -> Iterator[Check]:
    found = "is read" if config_file().exists() else "does not exist yet"
    yield Check("settings", "ok", f"valid; {config_file()} {found}")
    known = [env_name(key) for key in setting_fields()]
    for name in sorted(os.environ):
        if name.startswith(ENV_PREFIX) and name.upper() not in known:
            near = get_close_matches(name, known, n=1)
            remedy = f"Did you mean {near[0]}?" if near else ""
            yield Check("settings", "note", f"{name} is not a setting, and is ignored", remedy)


def _folder(key: str, path: Path) -> Check:
    name = key.removesuffix("_dir")
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if not nearest.is_dir():
        return Check(name, "problem", f"{nearest} is not a folder", f"Move it away, or change `{key}`.")
    if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        return Check(name, "problem", f"{nearest} is not writable", f"Give yourself access, or change `{key}`.")
    if (free := shutil.disk_usage(nearest).free) < LOW_SPACE:
        return Check(name, "problem", f"{path} has only {free // 1024**2} MiB free", "Free some space.")
    return Check(name, "ok", str(path) if nearest == path else f"{path} will be created")


def _notes(settings: Settings) -> Iterator[Check]:
    from beckmann_agent.wiring import Parts

    for folder in settings.note_dirs:
        if not folder.is_dir():
            yield Check("notes", "problem", f"{folder} is not a folder", "Mount it, or correct `note_dirs`.")
    if (settings.memory_dir / ".obsidian").is_dir():
        remedy = "To have it only searched, name it in `note_dirs`, and give `memory_dir` a folder of its own."
        yield Check("notes", "note", "memory_dir is an Obsidian vault, and beckmann keeps files in its root", remedy)
    if not (settings.note_dirs or settings.memory_dir.is_dir()):
        return
    try:
        with closing(Parts(settings)) as parts:
            census = parts.census()
    except EXPECTED as error:
        yield Check("notes", "problem", f"they could not be counted: {error}")
        return
    if census.folders or census.read:
        yield Check("notes", "ok", census.summary(), one_line(f"Left out: {out}") if (out := census.left_out()) else "")
    for each in census.unread:
        yield Check("notes", "note", f"not searched, or only in part: {one_line(each.file)}", each.reason)


def _graph(settings: Settings) -> Check:
    try:
        graph = GraphSource(settings).load()
    except BeckmannError as error:
        return Check("graph", "problem", error.cause, error.remedy or _REAL_GRAPH)
    size = f"{len(graph.nodes)} nodes, {len(graph.edges)} relations"
    if graph.starter:
        return Check("graph", "note", f"the starter graph ({size})", _REAL_GRAPH)
    return Check("graph", "ok", f"{release_name(graph.name, graph.version)} ({size}) from {graph.location}")


def _models(settings: Settings) -> Iterator[Check]:
    status, damaged = model_status(settings), dict(_damaged(settings))
    servers = list(installed_servers()) if status.backend in ("embedded", "none") else []
    stronger = "" if servers else _STRONGER
    if "language" in damaged:
        yield damaged.pop("language")
    elif status.backend == "none":
        yield Check("model", "note", "none: answers come from the graph's and your memory's own words", stronger)
    elif not profile(settings).local:
        yield _server(settings, status.name)
    elif status.state == "failing":
        yield Check("model", "problem", f"{status.name}: {status.last_error}", stronger)
    elif status.state == "ready":
        yield Check("model", "ok", f"{status.name}: ready", stronger)
    else:
        first = _BEFORE_USE.get(status.state, "`beckmann run` downloads it once.")
        yield Check("model", "note", f"{status.name}: {status.state}", f"{first}\n{stronger}".strip())
    if status.coming:
        yield Check("model", "note", status.coming, f'To keep {status.name}, set `model.name` to "{FORMER_DEFAULT}".')
    for server in servers:
        remedy = f"To use it, {server.first_step} and put this in config.toml:\n{server.config_lines()}"
        yield Check("server", "note", f"{server.name} is installed", remedy)
    if "embedder" in damaged:
        yield damaged.pop("embedder")
    elif not status.embedder.startswith("lexical"):
        yield Check("embedder", "ok", status.embedder)
    elif settings.embedder == "none":
        yield Check("embedder", "note", status.embedder, "Unset `embedder` to match by meaning.")
    else:
        yield Check("embedder", "note", status.embedder, "`beckmann run` downloads it.")
    yield from damaged.values()
    if unused := unused_folders(settings):
        size, command = removal(unused)
        yield Check("cache", "note", f"{size} of models that these settings do not use", f"To free it, run:\n{command}")


def _damaged(settings: Settings) -> Iterator[tuple[Kind, Check]]:
    for model in (*filter(None, [stand_in(settings)]), *local_models(settings)):
        stored = model if os.path.lexists(model.folder) else model.earlier or model
        if damage := stored.damage():
            _, command = removal([stored.folder])
            remedy = f"A running daemon rebuilds it within a day. To have that done at its next use, run:\n{command}"
            name = "model" if model.kind == "language" else model.kind
            yield model.kind, Check(name, "problem", f"{model.name} is damaged: {damage}", remedy)


def _server(settings: Settings, name: str) -> Check:
    """One tiny real call, which tests address, key and model name together."""
    impatient = settings.model.model_copy(update={"timeout": min(settings.model.timeout, 20)})
    with closing(Models(settings.model_copy(update={"model": impatient}), daemon=True)) as models:
        try:
            models.language.complete(Prompt("Reply with one word.", "Ready?", max_tokens=256))
        except BeckmannError as error:
            return Check("server", "problem", error.cause, error.remedy or "Check model.base_url and model.api_key.")
    return Check("server", "ok", f"{name} answers")


def _daemon(settings: Settings) -> Check:
    reported = read_json(daemon_dir(settings) / "status.json")
    theirs, ours = reported.get("settings", {}), config.public_values(settings)
    if not is_running(settings) and not ("inbox_dir" in theirs and is_locked(Path(theirs["inbox_dir"]))):
        return Check("daemon", "note", "not running", "Start it with `beckmann run`, or as a service.")
    differing = [key for key in ours if theirs.get(key, ours[key]) != ours[key]]
    if theirs and not differing:
        return Check("daemon", "ok", f"running (process {reported.get('pid')}) with this shell's settings")
    how = "; ".join(f"{key} is {theirs[key]!r} there and {ours[key]!r} here" for key in differing)
    finding = f"running, but its settings differ from this shell's: {how or 'its state_dir is another one'}"
    remedy = "Put the settings in config.toml (`beckmann service install --save-env`), then restart the daemon."
    return Check("daemon", "note", finding, remedy)


def _hosts(settings: Settings) -> Iterator[Check]:
    for host, title in TITLES.items():
        again = f"Run `beckmann connect {host}`."
        if not (since := connected_at(host)):
            yield from [Check(host, "note", f"{title} is not connected", again)] * bool(shutil.which(host))
            continue
        try:
            fault = Connection(host, unit.own_command()).fault()
        except BeckmannError as error:
            yield Check(host, "problem", error.cause, error.remedy)
            continue
        if fault:
            yield Check(host, "problem", f"{title}: {fault}", again)
        elif host != "openclaw" and not _has_run_a_hook(settings, host, since):
            remedy = TRUST_HOOKS if host == "codex" else "Start it once, in a folder that is not switched off."
            yield Check(host, "note", f"{title} is connected, but has not run a hook yet", remedy)
        else:
            yield Check(host, "ok", f"{title} is connected")


def _has_run_a_hook(settings: Settings, host: str, since: datetime) -> bool:
    conversations = Conversations(settings.state_dir)
    with closing(conversations.database) as database:
        return database.path.exists() and conversations.has_briefed(host, since)


def _service(settings: Settings) -> Iterator[Check]:
    path = unit.unit_path()
    if not path.is_file():
        yield Check("unit", "note", "not installed", "`beckmann service install` makes it a systemd user service.")
    elif not unit.starts_this_installation():
        yield Check("unit", "note", f"{path} starts another installation", "Run `beckmann service install` again.")
    elif unit.systemctl("is-enabled", unit.NAME) != "enabled":
        yield Check("unit", "note", f"{path} is not enabled", "Run `systemctl --user enable --now beckmann`.")
    else:
        yield Check("unit", "ok", f"{path} is enabled")
    if path.is_file() and (shell_only := config.only_in_shell(settings)):
        finding = f"the service does not see {', '.join(shell_only.values())}"
        yield Check("unit", "note", finding, "Run `beckmann service install --save-env`.")
    if Path("/var/lib/systemd/linger", getpass.getuser()).exists():
        yield Check("lingering", "ok", "on: the service keeps running after you log out")
    else:
        yield Check("lingering", "note", "off: a service would stop when you log out", "Run `loginctl enable-linger`.")
