"""Gets a model's original files: from the user's Hugging Face cache if they are there, else from the hub."""

import io
import time
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError
from tqdm import tqdm

from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.store import SETTING, StoredModel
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
_REACH_TIMEOUT = 5
_REPORT_INTERVAL = 5


def fetch(model: StoredModel, report: OnText) -> Path:
    """Downloads go to the model's workshop, not the shared cache, so that they can be deleted after conversion."""
    if Path(model.source).is_absolute():
        return _checked_folder(model)
    try:
        return _cached(model) or _download(model, model.workshop / "download", report)
    except HFValidationError:
        cause = f"{model.source!r} is neither a folder nor a Hugging Face id."
    except HfHubHTTPError as error:
        cause = f"The model hub answered {error.response.status_code} for {model.source}."
    raise ModelUnavailableError(cause, f"Check the setting `{SETTING[model.kind]}`.")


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
    config = hub.try_to_load_from_cache(model.source, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return None if _missing(folder, *_OPTIONAL[model.kind][:1]) else folder


def _download(model: StoredModel, folder: Path, report: OnText) -> Path:
    _reach(model.source)

    def get(name: str) -> bool:
        try:
            hub.hf_hub_download(model.source, name, local_dir=folder, tqdm_class=_progress(model.name, report))
        except (HfHubHTTPError, EntryNotFoundError) as error:
            # A mirror's bare 404 lacks the hub's own error header, so the library reports it as a failed connection.
            refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
            if not isinstance(refusal, HfHubHTTPError) or refusal.response.status_code not in (403, 404):
                raise
            return False
        return True

    get("config.json")
    check_family(model.kind, read_json(folder / "config.json"))  # before the gigabytes
    for name in ("tokenizer.json", *_OPTIONAL[model.kind]):
        get(name)
    if not get("model.safetensors") and get(_INDEX):
        for name in _shards(folder):
            get(name)
    if missing := _missing(folder):
        raise ValueError(f"the hub has no {', '.join(missing)} for it")
    return folder


def _reach(source: str) -> None:
    """One quick try, because a download goes on retrying for long when there is no network."""
    url = hub.hf_hub_url(source, "config.json")
    try:
        hub.get_hf_file_metadata(url, timeout=_REACH_TIMEOUT)
    except HfHubHTTPError:
        raise
    except Exception as error:
        raise ModelUnavailableError(
            f"{source} could not be downloaded: the model hub cannot be reached ({type(error).__name__}).",
            "Connect to the network once, or name a local model folder.",
        ) from None


def _progress(name: str, report: OnText) -> Any:
    """A progress bar that reports in whole lines, which read as well in a journal as in a terminal."""

    class Lines(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            self._reported = -float(_REPORT_INTERVAL)
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def display(self, *_: Any, **__: Any) -> None:
            if (self.total or 0) > 2e7 and time.monotonic() - self._reported >= _REPORT_INTERVAL:
                self._reported = time.monotonic()
                report(f"Downloading {name}: {self.n / self.total:.0%} of {self.total / 1e6:,.0f} MB")

    return Lines
