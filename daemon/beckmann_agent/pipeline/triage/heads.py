"""The head for an embedder: shipped, cached, or trained on first use."""

import hashlib
import threading
import zipfile
import zlib
from contextlib import suppress
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from loguru import logger

from beckmann_agent.models.protocol import Embedder
from beckmann_agent.pipeline.triage.head import Head
from beckmann_agent.pipeline.triage.training import fingerprint, train
from beckmann_agent.settings import xdg_home
from beckmann_agent.storage.files import write_atomic

_trained: dict[Path, Head] = {}
_training = threading.Lock()


def shipped_file(name: str) -> Traversable:
    return resources.files(__package__) / "trained" / f"{name}.npz"


@cache
def shipped(name: str) -> Head:
    """`words` reads words alone; `default` is for the default embedder, and `english` for the graph's."""
    return Head.from_bytes(shipped_file(name).read_bytes())


def head_for(embedder: Embedder, cache_dir: Path | None) -> Head:
    if not embedder.semantic:
        return shipped("words")
    if embedder.name == shipped("default").embedder:
        return shipped("default")
    key = hashlib.sha256(f"{embedder.name}\n{fingerprint()}".encode()).hexdigest()[:24]
    path = (cache_dir or xdg_home("XDG_CACHE_HOME", ".cache") / "beckmann") / "triage" / f"{key}.npz"
    with _training:
        if path not in _trained:
            _trained[path] = _cached(path) or _train_and_cache(embedder, path)
        return _trained[path]


def _cached(path: Path) -> Head | None:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        return Head.from_bytes(path.read_bytes())
    return None


def _train_and_cache(embedder: Embedder, path: Path) -> Head:
    logger.info("Training triage for the embedder {}; this happens once.", embedder.name)
    content = train(embedder).to_bytes()
    try:
        write_atomic(path, content)
    except OSError as error:
        logger.warning("Triage will be trained again at the next start: {}", error)
    return Head.from_bytes(content)
