"""Loose permissions, and keys that would travel without TLS. It reads settings and modes, and opens no connection."""

import ipaddress
import os
import re
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from beckmann_agent.proactive.audit.findings import Finding, about_file
from beckmann_agent.settings import ENV_PREFIX, Settings, config_file
from beckmann_agent.storage.markup import code
from beckmann_agent.storage.text import readable_text

_SETS_A_KEY = re.compile(r"^[^#\n]*(?:api_key|token)\w*\s*=\s*[\"']?[^\s\"']|^[^#\n]*://[^/\s]+:[^/\s]+@", re.I | re.M)


def loose_permissions(settings: Settings, files: list[Path], with_secrets: list[Path]) -> Iterator[Finding]:
    configuration = sorted(path for path in config_file().parent.glob("*") if path.is_file())
    roots = (settings.inbox_dir, settings.outbox_dir, settings.memory_dir, settings.workspace_dir, settings.state_dir)
    folders = [*roots, settings.inbox_dir / "deep", *(path.parent for path in [*files, *configuration])]
    for path in dict.fromkeys([*folders, *files, *configuration]):
        if _open_to_others(path, stat.S_IWGRP, stat.S_IWOTH):
            yield _chmod(path, "can be written by other users", "go-w")
    keyed = [path for path in configuration if _SETS_A_KEY.search(readable_text(path))]
    for path in dict.fromkeys([*keyed, *with_secrets]):
        if _open_to_others(path, stat.S_IRGRP, stat.S_IROTH):
            yield _chmod(path, "holds a secret and can be read by other users", "600")


def keys_without_tls(settings: Settings) -> Iterator[Finding]:
    model = settings.model
    if model.backend in ("openai", "anthropic") and _in_the_clear(model.base_url, model.api_key.get_secret_value()):
        yield _no_tls("model.base_url")
    if _in_the_clear(settings.graph, settings.graph_token.get_secret_value()):
        yield _no_tls("graph")


def _open_to_others(path: Path, group: int, others: int) -> bool:
    """Most systems give each user a group of their own, and a default mode that lets that group in."""
    try:
        status = path.stat()
    except OSError:
        return False
    return bool(status.st_mode & others or (status.st_mode & group and status.st_gid != os.getgid()))


def _chmod(path: Path, detail: str, mode: str) -> Finding:
    return about_file("permissions", str(path), detail, f"Run {code(f'chmod {mode} {shlex.quote(str(path))}')}.")


def _in_the_clear(url: str, key: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "http" and bool(key or parts.password) and not _is_local(parts.hostname or "")


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _no_tls(setting: str) -> Finding:
    variable = ENV_PREFIX + setting.upper().replace(".", "__")
    detail, remedy = f"`{setting}` sends a key to a remote host without TLS", "Use an https:// address or a tunnel."
    if os.environ.get(variable):
        return about_file("no-tls", variable, detail, remedy)
    lines = enumerate(readable_text(config_file()).split("\n"), 1)
    line = next((number for number, text in lines if re.match(rf"[^#]*\b{setting.rpartition('.')[2]}\s*=", text)), 0)
    return about_file("no-tls", str(config_file()), detail, remedy, line)
