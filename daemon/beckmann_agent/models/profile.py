"""What the settings alone tell about the language model, with no call to it."""

import ipaddress
import os
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from beckmann_agent.models.running.store import FORMER_DEFAULT, Kind, StoredModel, locate
from beckmann_agent.settings import ModelSettings, Settings
from beckmann_agent.storage.addresses import public_address

OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_SMALL_WINDOW = 4096  # Ollama's default, beyond which it cuts prompts without a word
_HOSTED_WINDOW = 32_768
_STRONG_FROM = 3e9
_SIZE = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])")
_LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")


@dataclass(frozen=True)
class Profile:
    name: str
    key: str  # tells this model from others, in records and between processes
    window: int
    strong: bool
    reading_seconds: float  # a token, until measured
    writing_seconds: float
    local: bool = False  # we download it, and run it in a worker of our own
    slow: bool = False  # no caller should wait for an optional call, and other work is cheap beside one


def profile(settings: Settings) -> Profile:
    model = settings.model
    if model.backend == "none":
        return Profile("none", "none", _SMALL_WINDOW, False, 0, 0)
    if model.backend == "embedded":
        stored = locate("language", model.name, settings.cache_dir)
        name = (stand_in(settings) or stored).name
        billions = (named_size(name) or 2e9) / 1e9
        # Never strong: even a large model reads a whole subgraph too slowly on a CPU.
        window = model.window or _SMALL_WINDOW
        reading, writing = 0.01 * billions, 0.09 * billions
        return Profile(name, stored.folder.name, window, False, reading, writing, local=True, slow=True)
    url = server_url(model)
    window = model.window or (_SMALL_WINDOW if is_nearby(url) else _HOSTED_WINDOW)
    strong = window >= _SMALL_WINDOW and (named_size(model.name) or _STRONG_FROM) >= _STRONG_FROM
    name = model.name or f"the model at {host(url)}"
    return Profile(name, f"{model.backend} {public_address(url)} {model.name}", window, strong, 0, 0.04)


def local_models(settings: Settings) -> list[StoredModel]:
    """Those that the settings ask for."""
    encoders: dict[Kind, str] = {"embedder": settings.embedder, "reranker": settings.reranker}
    if settings.embedder.strip().lower() != "none":
        encoders |= {"graph_embedder": settings.graph_embedder, "verifier": settings.verifier}
    wanted = {kind: name for kind, name in encoders.items() if name.strip().lower() != "none"}
    if profile(settings).local:
        wanted["language"] = settings.model.name
    return [locate(kind, name, settings.cache_dir) for kind, name in wanted.items()]


def stand_in(settings: Settings) -> StoredModel | None:
    """The former default, for a user who has it and names no model, until the present default is ready."""
    if settings.model.backend != "embedded" or settings.model.name.strip():
        return None
    former, present = (locate("language", name, settings.cache_dir) for name in (FORMER_DEFAULT, ""))
    return replace(former, stands_in=True) if (former.earlier or former.ready()) and not present.ready() else None


def named_size(name: str) -> float | None:
    """The number of weights, from a name such as `qwen3:8b`. The `1M` of a long-context model is not one."""
    sizes = [float(number) * (1e9 if unit == "b" else 1e6) for number, unit in _SIZE.findall(name.lower())]
    return max((size for size in sizes if size >= 5e7), default=None)


def server_url(model: ModelSettings) -> str:
    """The address as the SDK wants it, from the forms that people paste."""
    url = model.base_url.strip() or os.environ.get(f"{model.backend.upper()}_BASE_URL") or OFFICIAL_URLS[model.backend]
    if "://" not in url:
        url = f"{'http' if is_nearby(f'//{url}') else 'https'}://{url}"
    url = url.rstrip("/")
    if model.backend == "anthropic":
        return url.removesuffix("/messages").removesuffix("/v1")
    return f"{url}/v1" if url.count("/") == 2 else url.removesuffix("/chat/completions")


def host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def is_official(model: ModelSettings) -> bool:
    url = server_url(model)
    return url.startswith("https://") and host(url) == host(OFFICIAL_URLS[model.backend])


def is_nearby(url: str) -> bool:
    """On this machine or its own network."""
    name = host(url)
    try:
        return not ipaddress.ip_address(name).is_global
    except ValueError:
        return "." not in name or name.endswith(_LOCAL_SUFFIXES)
