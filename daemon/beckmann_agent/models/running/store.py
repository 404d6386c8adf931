"""Where converted models are kept. A model's folder appears whole, by one rename, or not at all."""

import hashlib
import json
import os
import re
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from beckmann_agent.storage.bounded import has_content, open_file, read_file
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.templates import table

MANIFEST = "beckmann.json"

Kind = Literal["language", "embedder", "graph_embedder", "reranker", "verifier"]
DEFAULTS: dict[Kind, str] = {
    "language": "ibm-granite/granite-3.3-2b-instruct",
    "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "graph_embedder": "sentence-transformers/all-mpnet-base-v2",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "verifier": "cross-encoder/nli-MiniLM2-L6-H768",
}
FORMER_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Part of each folder's name, so that two versions of this program can share a cache.
FORMAT: dict[Kind, int] = dict.fromkeys(DEFAULTS, 1) | {"language": 3}
SETTING: dict[Kind, str] = {kind: kind for kind in DEFAULTS} | {"language": "model.name"}


@dataclass(frozen=True)
class StoredModel:
    kind: Kind
    source: str  # a Hugging Face id, or an absolute path
    folder: Path
    stands_in: bool = False  # it answers until the default is ready, and is not worth a download

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def workshop(self) -> Path:
        """Holds the download and the half-made folder; also the lock on making this model."""
        return self.folder.with_name(f".{self.folder.name}.work")

    @property
    def pin(self) -> dict[str, Any]:
        """The commit and files to download; empty for a model that follows its main branch."""
        return dict(table("models/running/pinned.toml").get(self.source, {}))

    @property
    def download_size(self) -> int:
        return sum(size for size, _ in self.pin["files"].values())

    @property
    def earlier(self) -> "StoredModel | None":
        """The same model in the first format, if that is there to be carried over."""
        folder = self.folder.with_name(f"{self.folder.name.rpartition('-v')[0]}-v1")
        earlier = StoredModel(self.kind, self.source, folder)
        return earlier if folder != self.folder and earlier.ready() else None

    def manifest(self) -> dict[str, Any] | None:
        """What conversion recorded, or None unless every file is there at its full size."""
        try:
            manifest = dict(json.loads(read_file(self.folder / MANIFEST)))
            whole = all((self.folder / name).stat().st_size == size for name, size in manifest["sizes"].items())
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return manifest if whole else None

    def ready(self) -> bool:
        return self.manifest() is not None

    def touched(self) -> list[int]:
        """The times of changes to its files since the manifest was written."""
        with suppress(OSError):
            written = (self.folder / MANIFEST).stat().st_mtime_ns
            return sorted(at for file in self.folder.iterdir() if (at := file.stat().st_mtime_ns) > written)
        return []

    def is_sound(self) -> bool:
        """As `damage`, but it reads the files only when one of them has changed, and otherwise once a day."""
        stamps = {file.name: stamp(file) for file in sorted(self.folder.glob("*"))}
        now, verified = f"{time.time() // 86_400} {stamps}\n", self.workshop / "verified"
        with suppress(OSError):
            if has_content(verified, now.encode()):
                return True
        settled = all(each and each.settled() for each in stamps.values())
        if self.damage():
            return False
        if stamps and settled:
            with suppress(OSError):  # the cache may be read-only
                write_atomic(verified, now)
        return True

    def damage(self) -> str:
        """What is wrong with the folder, if it is there. This reads every file."""
        try:
            manifest = dict(json.loads(read_file(self.folder / MANIFEST)))
            if manifest.get("seal", seal(manifest)) != seal(manifest):
                return f"{MANIFEST} does not match its checksum"
            for name, size in manifest["sizes"].items():
                if (self.folder / name).stat().st_size != size:
                    return f"{name} has the wrong size"
                if checksum(self.folder / name) != manifest["checksums"][name]:
                    return f"{name} does not match its checksum"
        except OSError as error:
            unread = f"{Path(error.filename or 'a file').name} cannot be read ({error.strerror})"
            return unread if os.path.lexists(self.folder) else ""
        except (ValueError, KeyError, TypeError, AttributeError):
            return f"{MANIFEST} cannot be understood"
        return ""


def checksum(path: Path) -> int:
    total = 0
    with open_file(path, None) as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def seal(manifest: dict[str, Any]) -> int:
    """The manifest's own checksum, since it holds weights and markers too."""
    return zlib.crc32(json.dumps({key: value for key, value in manifest.items() if key != "seal"}).encode())


def amount(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def locate(kind: Kind, setting: str, cache_dir: Path) -> StoredModel:
    source = setting.strip() or DEFAULTS[kind]
    identity = f"{kind} {source}"
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - leaves `~nobody` alone
    if setting.strip() and (source.startswith(("/", ".", "~")) or os.path.isfile(path / "config.json")):  # noqa: PTH113
        source = os.path.abspath(path)  # noqa: PTH100 - also folds `..`
        identity = f"{kind} {source} {_fingerprint(path)}"
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    label = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(source).name)[:80]
    return StoredModel(kind, source, cache_dir / "models" / f"{label}-{digest}-v{FORMAT[kind]}")


def _fingerprint(folder: Path) -> list[tuple[int, int]]:
    """New weights in the same folder are another model."""
    try:
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    except OSError:
        return []
