"""Settings as text: the commented example, the values in force, and saving them to config.toml."""

import json
import os
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from beckmann_agent.models.engines.servers.access import api_key
from beckmann_agent.models.profile import OFFICIAL_URLS
from beckmann_agent.service.setup import variables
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
    """The settings and other variables that a service would not see, each with the variable that sets it."""
    found = {key: env_name(key) for key in setting_fields() if origin(key).startswith("environment")}
    for key, variable in (("state_dir", "XDG_STATE_HOME"), ("cache_dir", "XDG_CACHE_HOME")):
        if origin(key) == "default" and attrgetter(key)(settings) != Path(_XDG_DEFAULTS[key]).expanduser():
            found[key] = variable
    return (
        found | {key: name for key, (name, _) in _from_vendors(settings).items()} | {n: n for n in variables.unsaved()}
    )


def save(settings: Settings, keys: Sequence[str]) -> str:
    """Takes the keys of `only_in_shell`, and says where they went."""
    ours, others = ([key for key in keys if (key in variables.NAMES) == is_other] for is_other in (False, True))
    paths = [_save_settings(settings, ours)] if ours else []
    return " and ".join(map(str, paths + ([variables.save(others)] if others else [])))


def _from_vendors(settings: Settings) -> dict[str, tuple[str, str | SecretStr]]:
    """The settings that a variable such as OPENAI_API_KEY stands in for, each with that variable and its value."""
    model, found = settings.model, dict[str, tuple[str, str | SecretStr]]()
    if model.backend in OFFICIAL_URLS:
        vendor = model.backend.upper()
        if not model.api_key.get_secret_value().strip() and (key := api_key(model)):
            found["model.api_key"] = f"{vendor}_API_KEY", SecretStr(key)
        if not model.base_url.strip() and (url := os.environ.get(f"{vendor}_BASE_URL")):
            found["model.base_url"] = f"{vendor}_BASE_URL", url
    return found


def _save_settings(settings: Settings, keys: Sequence[str]) -> Path:
    """Put these values into config.toml, keeping its comments and other values."""
    import tomlkit

    vendors = _from_vendors(settings)
    values = {key: vendors[key][1] if key in vendors else attrgetter(key)(settings) for key in keys}
    path = Path(os.path.realpath(config_file()))
    document = tomlkit.parse(read_text(path))
    for key in keys:
        table = document.setdefault("model", tomlkit.table()) if key.startswith("model.") else document
        value = _plain(values[key])
        is_relative_file = isinstance(value, str) and key in _MAY_BE_FILES and value and Path(value).exists()
        table[key.removeprefix("model.")] = str(Path(value).resolve()) if is_relative_file else value
    if path.exists() and any(isinstance(value, SecretStr) for value in values.values()):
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
