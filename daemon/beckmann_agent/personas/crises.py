"""A persona's crisis: a small file in its folder, which says when the crisis ends by itself."""

import json
from datetime import datetime

from loguru import logger

from beckmann_agent.personas.folder import Folder
from beckmann_agent.personas.pattern import aware
from beckmann_agent.storage.files import write_atomic

FILE_NAME = "crisis.json"


def begin(folder: Folder, now: datetime, until: datetime) -> None:
    record = {"version": 1, "since": now.isoformat(), "until": until.isoformat()}
    write_atomic(folder.root / FILE_NAME, json.dumps(record) + "\n")


def end(folder: Folder) -> None:
    (folder.root / FILE_NAME).unlink(missing_ok=True)


def ends_at(folder: Folder, now: datetime) -> datetime | None:
    """None without a crisis, or after it has expired."""
    path = folder.root / FILE_NAME
    try:
        until = aware(datetime.fromisoformat(json.loads(path.read_bytes())["until"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        logger.warning("{} cannot be read, so there is no crisis: {!r}", path, error)
        return None
    return until if now < until else None
