"""The systemd user unit."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.settings import xdg_home
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.text import readable_text

NAME = "beckmann.service"
_START = re.compile(r"^ExecStart=.*$", re.MULTILINE)


def unit_path() -> Path:
    return xdg_home("XDG_CONFIG_HOME", ".config") / "systemd" / "user" / NAME


def _places() -> list[Path]:
    """The user manager reads XDG_CONFIG_HOME from its own environment, which seldom has what a shell's profile sets."""
    usual = Path.home() / ".config" / "systemd" / "user" / NAME
    return [*{path.parent.resolve(): path for path in (usual, unit_path())}.values()]


def own_command() -> list[str]:
    """What starts this very installation from anywhere."""
    script = Path(sys.executable).with_name("beckmann")
    return [str(script)] if script.is_file() else [sys.executable, "-m", "beckmann_agent"]


def render(command: list[str], environment: dict[str, str]) -> str:
    program, *arguments = command
    if re.search(r"[\"'\\\x00-\x1f]", program):  # systemd refuses these in a program's path, however quoted
        program, arguments = "/usr/bin/env", command
    words = [_quoted(program), *(_quoted(word.replace("$", "$$")) for word in (*arguments, "run"))]
    lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()]
    return _START.sub(lambda _: "\n".join([*lines, f"ExecStart={' '.join(words)}"]), _template())


def install() -> str:
    """Says where the unit went."""
    if sys.platform != "linux":
        raise BeckmannError("systemd services exist only on Linux.", "Keep `beckmann run` open in a terminal.")
    moved_config = {name: os.environ[name] for name in ("XDG_CONFIG_HOME",) if os.environ.get(name)}
    text = render(own_command(), moved_config)
    for path in _places():
        if path.is_file() and _START.sub("", readable_text(path)) != _START.sub("", text):
            shutil.copy2(path, path.with_name(f"{NAME}.bak"))  # it may hold the user's own edits
        write_atomic(path, text)
    return " and ".join(map(str, _places()))


def uninstall() -> bool:
    if not (installed := [path for path in _places() if os.path.lexists(path)]):
        return False
    systemctl("disable", "--now", NAME)
    for path in installed:
        (path.parent / "default.target.wants" / NAME).unlink(missing_ok=True)
        path.unlink(missing_ok=True)
    systemctl("daemon-reload")
    return True


def starts_this_installation() -> bool:
    ours: str = _START.findall(render(own_command(), {}))[0]
    return ours.removeprefix("ExecStart=") in readable_text(unit_path())


def systemctl(*arguments: str) -> str:
    """What it printed; nothing where there is no user manager."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["systemctl", "--user", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=40)
        return done.stdout.strip()
    return ""


def _template() -> str:
    here = Path(__file__).resolve()
    packaged = here.with_name(NAME)  # a wheel has it here, a checkout in systemd/
    return (packaged if packaged.exists() else here.parents[4] / "systemd" / NAME).read_text(encoding="utf-8")


def _quoted(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w/.@%=+:-]+", word):
        return word
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", word) + '"'
