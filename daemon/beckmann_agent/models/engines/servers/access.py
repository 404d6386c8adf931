"""Which key goes to which server, and nowhere else."""

import os
import re
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from beckmann_agent.models.profile import is_nearby, is_official, server_url
from beckmann_agent.settings import ModelSettings

if TYPE_CHECKING:
    import httpx2

_CONNECT_TIMEOUT = 10
_KEY_SHAPED = re.compile(r"\b(?:sk|gsk|hf)[-_][\w*.-]{6,}|(?<=Bearer )\S+")


def api_key(model: ModelSettings) -> str:
    """OPENAI_API_KEY and ANTHROPIC_API_KEY are never sent to another server that `model.base_url` names."""
    ambient = "" if _is_custom(model) else os.environ.get(f"{model.backend.upper()}_API_KEY", "")
    return model.api_key.get_secret_value().strip() or ambient.strip()


def client_options(model: ModelSettings) -> dict[str, Any]:
    """Arguments that both SDKs' clients take."""
    import httpx2  # a search does without it

    url = server_url(model)
    timeout = httpx2.Timeout(model.timeout, connect=min(model.timeout, _CONNECT_TIMEOUT))
    client = httpx2.Client(
        timeout=timeout,
        limits=httpx2.Limits(max_connections=None),  # `model.concurrency` is the limit
        follow_redirects=False,  # a redirect would carry the key and the question elsewhere
        trust_env=not (is_nearby(url) and url.startswith("http://")),  # a proxy cannot reach a local server
        event_hooks={"request": [partial(_drop_ambient_headers, model)] if _is_custom(model) else []},
    )
    key = api_key(model) or "none"  # given nothing, the SDKs would look for credentials themselves
    return {"base_url": url, "api_key": key, "timeout": timeout, "max_retries": 0, "http_client": client}


def _drop_ambient_headers(model: ModelSettings, request: "httpx2.Request") -> None:
    """The SDKs add an account's ids, and whatever `*_CUSTOM_HEADERS` lists, to every request."""
    listed = os.environ.get(f"{model.backend.upper()}_CUSTOM_HEADERS", "").splitlines()
    for name in ("OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in listed)):
        request.headers.pop(name, None)
    if key := api_key(model):
        name, value = ("Authorization", f"Bearer {key}") if model.backend == "openai" else ("X-Api-Key", key)
        request.headers.setdefault(name, value)


def _is_custom(model: ModelSettings) -> bool:
    return bool(model.base_url.strip()) and not is_official(model)


def without_secrets(text: str, model: ModelSettings) -> str:
    """Servers quote keys back in their errors."""
    passwords = re.findall(r"//[^/:]*:([^/]+)@", server_url(model))
    for secret in filter(None, (api_key(model), *passwords, *map(unquote, passwords))):
        text = text.replace(secret, "[key]")
    return _KEY_SHAPED.sub("[key]", text)
