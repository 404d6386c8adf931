"""Gets a model's original files, verified: from the user's Hugging Face cache if they are there, else from the hub."""

import hashlib
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.store import SETTING, StoredModel, amount
from beckmann_agent.models.worker.convert import check_family, read_json

_INDEX = "model.safetensors.index.json"
_POOLING = "1_Pooling/config.json"
_OPTIONAL = {
    "language": ("tokenizer_config.json", "generation_config.json", "chat_template.jinja"),
    "embedder": (_POOLING, "sentence_bert_config.json"),
    "graph_embedder": (_POOLING, "sentence_bert_config.json"),
    "reranker": (),
    "verifier": (),
}
_CONVERTED_SHARE = 0.5  # of the original's size, rounded up
_REACH_TIMEOUT = 5
_REPORT_INTERVAL = 5
_REPORTED_FROM = 2e7


@dataclass(frozen=True)
class _File:
    name: str
    size: int
    digest: str  # SHA-256, or Git's SHA-1; a mirror may give neither, and then only the size is checked

    def matches(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", self.digest):
            return True
        begun = hashlib.sha256() if len(self.digest) == 64 else hashlib.sha1(b"blob %d\0" % self.size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: begun).hexdigest() == self.digest


def fetch(model: StoredModel, report: OnText) -> Path:
    """Downloads go to the model's workshop, not the shared cache, so that they can be deleted after conversion."""
    remedy = f"Check the setting `{SETTING[model.kind]}`."
    try:
        folder = _checked_folder(model) if Path(model.source).is_absolute() else _cached(model)
        if folder is None:
            return _Download(model, report).run()
        check_room(model, 0, _CONVERTED_SHARE * sum(_size(folder / name) for name in _shards(folder)))
        return folder
    except HFValidationError:
        cause = f"{model.source!r} is neither a folder nor a Hugging Face id."
    except (HfHubHTTPError, httpx2.HTTPStatusError) as error:
        cause = f"The model hub answered {error.response.status_code} for {model.source}."
    except (httpx2.TransportError, OfflineModeIsEnabled) as error:
        why = "HF_HUB_OFFLINE is set" if hub.is_offline_mode() else type(error).__name__
        cause = f"{model.source} could not be downloaded: the model hub cannot be reached ({why})."
        remedy = "Connect to the network once, or name a local model folder."
    raise ModelUnavailableError(cause, remedy)


def check_room(model: StoredModel, download: float, converted: float) -> None:
    free = shutil.disk_usage(model.workshop).free
    if download + converted > free:
        parts = f" ({amount(download)} to download and {amount(converted)} to convert)" if download else ""
        raise ModelUnavailableError(
            f"{model.name} needs {amount(download + converted)} of disk{parts}, "
            f"and {model.folder.parent} has {amount(free)} free.",
            "Make room, or set `cache_dir` to a folder on another disk.",
        )


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _shards(folder: Path) -> list[str]:
    return sorted(set(read_json(folder / _INDEX).get("weight_map", {}).values())) or ["model.safetensors"]


def _missing(folder: Path, *also: str) -> list[str]:
    names = ("config.json", "tokenizer.json", *_shards(folder), *also)
    return [name for name in names if not (folder / name).is_file()]


def _checked_folder(model: StoredModel) -> Path:
    folder = Path(model.source)
    if missing := _missing(folder):
        raise ModelUnavailableError(
            f"{folder} has no {', '.join(missing)}." if folder.is_dir() else f"{folder} is not a folder.",
            f"Set `{SETTING[model.kind]}` to a model folder in Hugging Face's layout. For GGUF files, use a server.",
        )
    return folder


def _cached(model: StoredModel) -> Path | None:
    """A whole copy of a model that has no pin. The cache names each file's content by its digest."""
    config = hub.try_to_load_from_cache(model.source, "config.json")
    if model.pin or not isinstance(config, str):
        return None
    folder, optional = Path(config).parent, _OPTIONAL[model.kind]

    def intact(*names: str) -> bool:
        paths = [path.resolve() for name in names if (path := folder / name).exists()]
        return all(_File(path.name, _size(path), path.name).matches(path) for path in paths)

    whole = intact("config.json", "tokenizer.json", _INDEX, *optional) and not _missing(folder, *optional[:1])
    return folder if whole and intact(*_shards(folder)) else None


class _Download:
    """The files of one commit. The hub's library cannot resume after a kill, so it is asked only about them."""

    def __init__(self, model: StoredModel, report: OnText) -> None:
        self._model = model
        self._report = report
        self._folder = model.workshop / "download"
        self._commit: str = model.pin.get("commit", "main")
        self._reported = -float(_REPORT_INTERVAL)

    def run(self) -> Path:
        pinned = [_File(name, *facts) for name, facts in self._model.pin.get("files", {}).items()]
        files = pinned or self._list()
        wanted = {path for file in files for path in (self._folder / file.name, self._piece(file))}
        for path in list(self._folder.rglob("*")):
            if path not in wanted and not path.is_dir():  # of another commit
                path.unlink()
        lacking = [file for file in files if not self._at_hand(file)]
        rest = sum(file.size - _size(self._piece(file)) for file in lacking)
        check_room(self._model, rest, _CONVERTED_SHARE * sum(file.size for file in files))
        for file in lacking:
            self._get(file)
        return self._folder

    def _list(self) -> list[_File]:
        config = self._describe("config.json")
        self._get(config)
        check_family(self._model.kind, read_json(self._folder / config.name))  # before the gigabytes
        files = [config, *filter(None, map(self._offered, ("tokenizer.json", *_OPTIONAL[self._model.kind])))]
        shards = ["model.safetensors"]
        if not self._offered(shards[0]) and (index := self._offered(_INDEX)):
            self._get(index)
            files.append(index)
            shards = _shards(self._folder)
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in shards):
            raise ValueError("its index names files outside its folder")
        files += filter(None, map(self._offered, shards))
        if missing := sorted({"tokenizer.json", *shards} - {file.name for file in files}):
            raise ValueError(f"the hub has no {', '.join(missing)} for it")
        return files

    def _describe(self, name: str) -> _File:
        """The first answer fixes the commit."""
        found = hub.get_hf_file_metadata(self._url(name), timeout=_REACH_TIMEOUT)
        if self._commit == "main":
            self._commit = found.commit_hash or "main"
        if found.size is None:
            raise ValueError(f"the hub does not give the size of its {name}")
        return _File(name, found.size, found.etag or "")

    def _offered(self, name: str) -> _File | None:
        try:
            return self._describe(name)
        except HfHubHTTPError as error:
            if error.response.status_code not in (403, 404):
                raise
            return None

    def _url(self, name: str) -> str:
        return hub.hf_hub_url(self._model.source, name, revision=self._commit)

    def _piece(self, file: _File) -> Path:
        """Named by what it will hold, so that it is never continued with other content."""
        return self._folder / f"{hashlib.sha256(repr(file).encode()).hexdigest()[:16]}.part"

    def _at_hand(self, file: _File) -> bool:
        path = self._folder / file.name
        if file.matches(path):
            return True
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        for revision in {self._commit, "main"}:
            cached = hub.try_to_load_from_cache(self._model.source, file.name, revision=revision)
            if isinstance(cached, str) and file.matches(Path(cached)):
                path.symlink_to(Path(cached).resolve())
                return True
        return False

    def _get(self, file: _File) -> None:
        if self._at_hand(file):
            return
        piece = self._piece(file)
        for _ in range(2 if piece.exists() else 1):  # a crash may have spoilt what was there
            self._complete(file, piece)
            if file.matches(piece):
                piece.replace(self._folder / file.name)
                return
            piece.unlink()
        raise ModelUnavailableError(
            f"The model hub's {file.name} of {self._model.source} does not match its checksum, and was discarded.",
            "Try again later. If a proxy or a mirror (HF_ENDPOINT) is in between, check it.",
        )

    def _complete(self, file: _File, piece: Path) -> None:
        """A connection that breaks is taken up again, for as long as that gets further."""
        piece.touch()
        while (before := _size(piece)) < file.size:
            try:
                return self._receive(file, piece)
            except httpx2.TransportError:
                if _size(piece) <= before:
                    raise
        return None

    def _receive(self, file: _File, piece: Path) -> None:
        if hub.is_offline_mode():
            raise OfflineModeIsEnabled
        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if start := _size(piece):
            headers["Range"] = f"bytes={start}-"
        timeout = httpx2.Timeout(hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=_REACH_TIMEOUT)
        # The client drops the token when a redirect leads to another host.
        with httpx2.stream("GET", self._url(file.name), headers=headers, timeout=timeout, follow_redirects=True) as got:
            got.raise_for_status()
            with piece.open("ab" if got.status_code == httpx2.codes.PARTIAL_CONTENT else "wb") as out:
                for block in got.iter_bytes():
                    out.write(block)
                    if out.tell() > file.size:
                        break
                    self._progress(out.tell(), file.size)

    def _progress(self, done: int, size: int) -> None:
        """In whole lines, which read as well in a journal as in a terminal."""
        if size > _REPORTED_FROM and time.monotonic() - self._reported >= _REPORT_INTERVAL:
            self._reported = time.monotonic()
            self._report(f"Downloading {self._model.name}: {done / size:.0%} of {amount(size)}")
