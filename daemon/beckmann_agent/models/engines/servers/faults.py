"""What a server's failure means."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from beckmann_agent.models.engines.servers.access import without_secrets
from beckmann_agent.models.profile import server_url
from beckmann_agent.models.protocol import ModelUnavailableError
from beckmann_agent.settings import ModelSettings
from beckmann_agent.storage.addresses import public_address

_REMEDIES = {
    400: "Check `model.name`, and that `model.window` is no more than the server's context length.",
    401: "Check `model.api_key`.",
    402: "Check the account's credit.",
    403: "Check that `model.api_key` may use this model.",
    404: "Check `model.name` and `model.base_url`. With Ollama, pull the model first.",
    429: "If this goes on, lower `model.concurrency` or check the account's quota.",
}
_NO_CREDIT = re.compile(r"(?:usage|spend(?:ing)?) (?:limit|cap)|credit balance|billing (?:hard )?limit", re.IGNORECASE)
_LONGEST_DETAIL = 400


class Fault(ModelUnavailableError):
    """`retry`: another try may work at once. `pause`: seconds before later calls; 0 if only this prompt is at fault."""

    def __init__(self, cause: str, remedy: str = "", *, retry: bool = False, pause: float = 0, wait: float = 0) -> None:
        super().__init__(cause, remedy)
        self.retry = retry
        self.pause = pause
        self.wait = wait  # what the server itself asked for
        self.status = 0  # of the server's refusal
        self.said = ""  # its words, if it was of the request itself


def silence(model: ModelSettings) -> Fault:
    cause = f"{_server(model)} sent no text for {model.timeout:g} s."
    return Fault(cause, "If the model is just slow, raise `model.timeout`.", pause=30)


def overdue(model: ModelSettings) -> Fault:
    cause = f"{_server(model)} did not finish its reply in {model.deadline:g} s."
    return Fault(cause, "If the model is just slow, raise `model.deadline`.", pause=30)


def declined(model: ModelSettings) -> Fault:
    return Fault(f"{_server(model)} declined to answer, or its filter stopped the reply.", "Reword the question.")


def broken_off(model: ModelSettings) -> Fault:
    return Fault(f"{_server(model)} broke off its reply.", "Check `model.base_url` and its log.", retry=True, pause=2)


def explain(error: Exception, model: ModelSettings) -> Fault:
    """Both SDKs name their errors alike, so this needs neither imported."""
    if isinstance(error, ModelUnavailableError):
        return Fault(error.cause, error.remedy, pause=2)
    kinds = {type(link).__name__ for link in (error, error.__cause__)}
    if kinds & {"ConnectError", "ConnectTimeout"}:
        detail = _detail(error.__cause__ or error, model)
        remedy = "Start it, or check `model.base_url`."
        return Fault(f"{_server(model)} cannot be reached: {detail}.", remedy, retry="ConnectError" in kinds, pause=2)
    if kinds & {"APITimeoutError", "ReadTimeout"}:
        return silence(model)
    if kinds & {"RemoteProtocolError", "ReadError", "WriteError"}:
        return broken_off(model)
    if (status := getattr(error, "status_code", 200)) != 200:
        headers = getattr(getattr(error, "response", None), "headers", {})
        detail = _detail(error, model)
        if status in (400, 403) and _NO_CREDIT.search(detail):  # Anthropic's status for it is that of a bad request
            cause = f"{_server(model)} answered {status}: {detail}."
            return Fault(cause, "Check the account's credit and its spend limit.", pause=30)
        fault = _refusal(status, detail, retry_after(headers, time.time()), model)
        fault.status = status
        return fault
    cause = f"{_server(model)} gave no usable reply: {_detail(error, model)}."
    return Fault(cause, "Check `model.base_url` and the server's log.", retry=True, pause=2)


def retry_after(headers: Mapping[str, str], now: float, *, default: float = 0, longest: float = 3600) -> float:
    """Seconds, from any of the three spellings."""
    seconds = default
    with suppress(KeyError, ValueError):
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif (value := headers["retry-after"].strip())[:1].isalpha():
            seconds = parsedate_to_datetime(value).timestamp() - now
        else:
            seconds = float(value)
    return min(max(seconds, 0), longest) if math.isfinite(seconds) else default


def _refusal(status: int, detail: str, wait: float, model: ModelSettings) -> Fault:
    cause = f"{_server(model)} answered {status}: {detail}."
    if status in (408, 409, 429) or status >= 500:
        return Fault(cause, _REMEDIES.get(status, "See the server's log."), retry=True, pause=2, wait=wait)
    if status in (400, 413, 422):
        fault = Fault(cause, _REMEDIES[400])
        fault.said = detail
        return fault
    if status < 400:
        return Fault(cause, "Redirects are not followed: set `model.base_url` to the final address.", pause=30)
    return Fault(cause, _REMEDIES.get(status, "Check `model.base_url`."), pause=30)


def _server(model: ModelSettings) -> str:
    return f"The model server at {public_address(server_url(model))}"


def _detail(error: BaseException, model: ModelSettings) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    text = without_secrets(str(body or error) or type(error).__name__, model)
    return " ".join("".join(char if char.isprintable() else " " for char in text[:_LONGEST_DETAIL]).split()).rstrip(".")
