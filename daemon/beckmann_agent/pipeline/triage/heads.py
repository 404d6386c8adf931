"""The head for an embedder: shipped, cached, or trained on first use."""

import hashlib
import threading
import zipfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from loguru import logger

from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.triage.examples import DEPTH, Task
from beckmann_agent.pipeline.triage.head import Head
from beckmann_agent.pipeline.triage.training import fingerprint, train
from beckmann_agent.settings import xdg_home
from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.files import write_atomic

SHIPPED = Path(__file__).with_name("trained")
_trained: dict[Path, Head] = {}
_training = threading.Lock()


@cache
def shipped(name: str, task: Task = DEPTH) -> Head:
    """`words` reads words alone; `default` is for the default embedder, and `english` for the graph's."""
    return Head.from_bytes((SHIPPED / f"{task.prefix}{name}.npz").read_bytes())


def head_for(embedder: Embedder, cache_dir: Path | None, task: Task = DEPTH) -> Head:
    if not embedder.semantic:
        return shipped("words", task)
    if embedder.name == shipped("default", task).embedder:
        return shipped("default", task)
    key = hashlib.sha256(f"{embedder.name}\n{fingerprint(task)}".encode()).hexdigest()[:24]
    path = (cache_dir or xdg_home("XDG_CACHE_HOME", ".cache") / "beckmann") / "triage" / f"{key}.npz"
    with _training:
        if path not in _trained:
            _trained[path] = _cached_or_trained(embedder, path, task)
        return _trained[path]


def _cached_or_trained(embedder: Embedder, path: Path, task: Task) -> Head:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return Head.from_bytes(read_file(path))
    logger.info("Training triage for the embedder {}; this happens once.", embedder.name)
    content = train(embedder, task).to_bytes()
    try:
        write_atomic(path, content)
    except OSError as error:
        logger.warning("Triage will be trained again at the next start: {}", error)
    return Head.from_bytes(content)
