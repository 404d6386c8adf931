"""Where converted models are kept. A model's folder appears whole, by one rename, or not at all."""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

FORMAT = 1  # part of each folder's name, so that two versions of this program can share a cache
MANIFEST = "beckmann.json"

Kind = Literal["language", "embedder", "graph_embedder", "reranker", "verifier"]
DEFAULTS: dict[Kind, str] = {
    "language": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "graph_embedder": "sentence-transformers/all-mpnet-base-v2",
    "reranker": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "verifier": "cross-encoder/nli-MiniLM2-L6-H768",
}
SETTING: dict[Kind, str] = {kind: kind for kind in DEFAULTS} | {"language": "model.name"}


@dataclass(frozen=True)
class StoredModel:
    kind: Kind
    source: str  # a Hugging Face id, or an absolute path
    folder: Path

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def workshop(self) -> Path:
        """Holds the download and the half-made folder; also the lock on making this model."""
        return self.folder.with_name(f".{self.folder.name}.work")

    def manifest(self) -> dict[str, Any] | None:
        """What conversion recorded, or None unless every file is there at its full size."""
        try:
            manifest = dict(json.loads((self.folder / MANIFEST).read_bytes()))
            whole = all((self.folder / name).stat().st_size == size for name, size in manifest["sizes"].items())
        except (OSError, ValueError, KeyError, TypeError):
            return None
        return manifest if whole else None

    def ready(self) -> bool:
        return self.manifest() is not None


def locate(kind: Kind, setting: str, cache_dir: Path) -> StoredModel:
    source = setting.strip() or DEFAULTS[kind]
    identity = f"{kind} {source}"
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - leaves `~nobody` alone
    if setting.strip() and (source.startswith(("/", ".", "~")) or os.path.isfile(path / "config.json")):  # noqa: PTH113
        source = os.path.abspath(path)  # noqa: PTH100 - also folds `..`
        identity = f"{kind} {source} {_fingerprint(path)}"
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    label = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(source).name)[:80]
    return StoredModel(kind, source, cache_dir / "models" / f"{label}-{digest}-v{FORMAT}")


def _fingerprint(folder: Path) -> list[tuple[int, int]]:
    """New weights in the same folder are another model."""
    try:
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    except OSError:
        return []
