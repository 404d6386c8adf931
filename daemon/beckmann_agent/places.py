"""Where the settings and the state are. A hook needs these sooner than the settings can be loaded."""

import os
from pathlib import Path

SOCKET_NAME, SOCKET_VERSION = "models.sock", 1
HOOKS = "hooks"  # the folder in state_dir with the socket on which a daemon answers hooks


def absolute(path: Path) -> Path:
    return Path(os.path.expandvars(os.path.expanduser(path))).absolute()  # noqa: PTH111 - leaves `~nobody` alone


def xdg_home(variable: str, fallback: str) -> Path:
    value = Path(os.environ.get(variable, ""))
    return value if value.is_absolute() else Path.home() / fallback


def config_file() -> Path:
    return xdg_home("XDG_CONFIG_HOME", ".config") / "beckmann" / "config.toml"


def default_state_dir() -> Path:
    return xdg_home("XDG_STATE_HOME", ".local/state") / "beckmann"


def likely_state_dir() -> Path:
    """Right unless config.toml is mistaken or not in UTF-8."""
    if named := os.environ.get("BECKMANN_STATE_DIR"):
        return absolute(Path(named))
    try:
        if config_file().is_file() and "state_dir" in (text := config_file().read_text("utf-8-sig")):
            import tomllib

            return absolute(Path(tomllib.loads(text)["state_dir"]))
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return default_state_dir()
