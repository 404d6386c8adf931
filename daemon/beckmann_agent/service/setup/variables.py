"""Variables that are no settings of ours, but that the libraries under a service read: tokens, mirrors, proxies."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.text import read_text

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
NAMES = (
    *("HF_TOKEN", "HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
)


def file() -> Path:
    """The unit's `EnvironmentFile`."""
    return Path.home() / ".config/beckmann/service.env"


def unsaved() -> list[str]:
    saved = read_text(file()).split("\n")
    return [name for name in NAMES if os.environ.get(name, "").strip() and _line(name) not in saved]


def save(names: Sequence[str]) -> Path:
    """Other lines stay."""
    path = Path(os.path.realpath(file()))
    kept = [line for line in read_text(path).splitlines() if line.partition("=")[0].strip() not in names]
    if path.exists():
        path.chmod(0o600)
    write_atomic(path, "\n".join([*kept, *map(_line, names)]) + "\n")
    return path


def _line(name: str) -> str:
    value = re.sub(r'["\\`$]', r"\\\g<0>", re.sub(r"[\r\n]+", " ", os.environ[name].strip()))
    return f'{name}="{value}"'
