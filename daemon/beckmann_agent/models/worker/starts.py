"""The fixed instructions that a model has read, kept beside it, so that a new process need not read them again."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from beckmann_agent.models.worker.network import Network
from beckmann_agent.storage.files import make_dirs, write_atomic

_MOST = 16  # files; those of an earlier release's instructions go first


class Starts:
    """Only a cache: a file that is damaged or cannot be written costs the time to read the instructions."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def restore(self, tokens: list[int], network: Network) -> bool:
        if not self._file(tokens).is_file():
            return False
        with suppress(OSError, ValueError, EOFError):
            network.restore(tokens, np.load(self._file(tokens), mmap_mode="r"))
            with suppress(OSError):
                os.utime(self._file(tokens))
            return True
        return False

    def save(self, tokens: list[int], network: Network) -> None:
        np.save(data := io.BytesIO(), network.state(len(tokens)))
        with suppress(OSError):
            make_dirs(self._folder)
            write_atomic(self._file(tokens), data.getvalue())
            for old in sorted(self._folder.glob("*.npy"), key=os.path.getmtime)[:-_MOST]:
                old.unlink()

    def _file(self, tokens: list[int]) -> Path:
        return self._folder / f"{hashlib.sha256(str(tokens).encode()).hexdigest()[:24]}.npy"
