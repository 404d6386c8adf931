"""Settings as text: the commented example, the values in force, and saving them to config.toml."""

import json
import os
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from beckmann_agent.settings import Settings, config_file, env_name, origin, setting_fields
from beckmann_agent.storage.addresses import public_address
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.text import read_text

_XDG_DEFAULTS = {"state_dir": "~/.local/state/beckmann", "cache_dir": "~/.cache/beckmann"}
# Saved as whole paths, because a service starts in another folder.
_MAY_BE_FILES = ("graph", "embedder", "graph_embedder", "reranker", "verifier", "model.name")
_HEADER = """\
# Settings for beckmann-agent, each at its default. Copy this file to ~/.config/beckmann/config.toml and
# uncomment what you change. A variable such as BECKMANN_HOT_LIMIT or BECKMANN_MODEL__NAME wins over it.
# Durations are seconds, or text such as "90s", "15m", "24h" or "7d".
"""


def default_of(key: str) -> Any:
    return _XDG_DEFAULTS.get(key) or _plain(setting_fields()[key].default)


def public_values(settings: Settings) -> dict[str, Any]:
    """Every setting, with no secret in it."""
    return {key: _public(attrgetter(key)(settings)) for key in setting_fields()}


def example() -> str:
    blocks = [_HEADER]
    for key, field in setting_fields().items():
        if key == "model.backend":
            blocks.append("[model]\n")
        blocks.append(f"# {field.description}\n# {key.removeprefix('model.')} = {json.dumps(default_of(key))}\n")
    return "\n".join(blocks)


def only_in_shell(settings: Settings) -> dict[str, str]:
    """The settings that a service would not see, each with the variable that sets it."""
    found = {key: env_name(key) for key in setting_fields() if origin(key).startswith("environment")}
    for key, variable in (("state_dir", "XDG_STATE_HOME"), ("cache_dir", "XDG_CACHE_HOME")):
        if origin(key) == "default" and attrgetter(key)(settings) != Path(_XDG_DEFAULTS[key]).expanduser():
            found[key] = variable
    return found


def save(settings: Settings, keys: Sequence[str]) -> Path:
    """Put these values into config.toml, keeping its comments and other values."""
    import tomlkit

    path = Path(os.path.realpath(config_file()))
    document = tomlkit.parse(read_text(path))
    for key in keys:
        table = document.setdefault("model", tomlkit.table()) if key.startswith("model.") else document
        value = _plain(attrgetter(key)(settings))
        is_relative_file = isinstance(value, str) and key in _MAY_BE_FILES and value and Path(value).exists()
        table[key.removeprefix("model.")] = str(Path(value).resolve()) if is_relative_file else value
    if path.exists() and any(isinstance(attrgetter(key)(settings), SecretStr) for key in keys):
        path.chmod(0o600)
    write_atomic(path, tomlkit.dumps(document))
    return path


def _plain(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, Path) else value


def _public(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return "(set)" if value.get_secret_value() else ""
    return public_address(value) if isinstance(value, str) else _plain(value)
