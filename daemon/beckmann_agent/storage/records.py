"""Our own JSON records. A damaged one is set aside as NAME.corrupt and counts as missing; a newer one is refused."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from beckmann_agent.errors import BeckmannError
from beckmann_agent.storage.bounded import RefusedFileError, read_file, read_regular_file
from beckmann_agent.storage.files import write_if_changed

VERSION = 1
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
Fields = dict[str, Any]
T = TypeVar("T")


class NewerFileError(BeckmannError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was written by a newer beckmann-agent.", "Upgrade this installation.")


def load_record(path: Path) -> Fields:
    """The fields without the version; none if the file is missing or damaged."""
    return read_record(path, dict) or {}


def read_record(path: Path, build: Callable[[Fields], T], *, limit: int | None = None) -> T | None:
    """What `build` makes of the fields; if it fails, the file is damaged. Give a `limit` in an untrusted folder."""
    try:
        return build(from_json(read_file(path) if limit is None else read_regular_file(path, limit), path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except RefusedFileError as error:
        if path.is_dir():
            raise
        set_aside(path, error.reason)
    except json.JSONDecodeError as error:
        set_aside(path, f"It is not JSON at line {error.lineno}, column {error.colno}.")
    except DAMAGE:
        set_aside(path)
    return None


def set_aside(path: Path, reason: str = "") -> None:
    """For a damaged file of our own, which is then made anew."""
    from loguru import logger  # slow to import, and `status` reads records

    with suppress(OSError):
        aside = path.replace(path.with_name(path.name + ".corrupt"))
        logger.warning("{}", f"{path} was damaged and has been set aside as {aside.name}. {reason}".rstrip())


def save_record(path: Path, fields: Mapping[str, object]) -> None:
    """An empty record makes no new file."""
    if fields or path.exists():
        write_if_changed(path, to_json(fields))


def from_json(data: bytes, path: Path) -> Fields:
    fields: Fields = json.loads(data)
    if int(fields.pop("version" if "version" in fields else "format", VERSION)) > VERSION:
        raise NewerFileError(path)
    return fields


def to_json(fields: Mapping[str, object]) -> str:
    """One whole line. Lone surrogates, as in a file name that is not UTF-8, become JSON escapes."""
    line = json.dumps({"version": VERSION, **fields}, ensure_ascii=False, separators=(",", ":"))
    return line.encode(errors="backslashreplace").decode() + "\n"
