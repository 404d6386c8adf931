"""Reading what others may have damaged, our own JSON records, and page templates."""

import json
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.text import UndecodableError, read_text

VERSION = 1
Stamp = tuple[int, int, int] | None


def readable_text(path: Path) -> str:
    """The text, or nothing if the file is missing, special or binary: one bad note must not stop an answer."""
    try:
        return read_text(path) if path.is_file() else ""
    except (OSError, UndecodableError) as error:
        logger.debug("Skipped {}: {}", path, error)
        return ""


def text_tail(path: Path, size: int) -> str:
    """The whole lines in about the last `size` bytes."""
    status = stamp(path)
    if status is not None and status[2] > size:
        with path.open("rb") as file:
            file.seek(status[2] - size)
            data = file.read()
        if b"\0" not in data:  # UTF-16 cannot be read from the middle
            return data.decode(errors="replace").replace("\r\n", "\n").partition("\n")[2]
    return readable_text(path)


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def load_record(path: Path) -> dict[str, Any]:
    """Empty if the file is missing. A damaged one is set aside as NAME.corrupt."""
    try:
        record = json.loads(path.read_bytes())
        version = int(record.pop("version"))
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        logger.warning("{} was damaged and has been set aside", path)
        path.replace(path.with_name(path.name + ".corrupt"))
        return {}
    if version > VERSION:
        raise BeckmannError(f"{path} was written by a newer beckmann-agent.", "Upgrade this installation.")
    return dict(record)


def save_record(path: Path, record: dict[str, Any]) -> None:
    if record or path.exists():
        write_if_changed(path, json.dumps({"version": VERSION, **record}, ensure_ascii=False) + "\n")


def template(resource: str, /, **values: object) -> str:
    text = resources.files("beckmann_agent.proactive").joinpath(resource).read_text(encoding="utf-8")
    return Template(text).substitute(values)
