"""Fetching a graph from a URL, within a fixed time and size."""

import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass

import httpx2

from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError, GraphRateLimitedError
from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES, too_large
from beckmann_agent.models.engines.servers.faults import retry_after
from beckmann_agent.storage.addresses import public_address

TIME_LIMIT = 5.0
_MAX_REDIRECTS = 5
_DEFAULT_WAIT = 60.0
_LONGEST_WAIT = 86400.0


@dataclass(frozen=True)
class Download:
    data: bytes
    etag: str = ""


class _PassingError(Exception):
    """A failure that a second try may not meet."""


def fetch(url: str, token: str = "", known: Download | None = None, time_limit: float = TIME_LIMIT) -> Download:
    """Try twice. Returns `known` if the server says that it is current."""
    if not (token.isascii() and token.isprintable()):
        raise GraphLoadError("The graph token has characters that no token has.", "Set BECKMANN_GRAPH_TOKEN again.")
    headers = {"Accept": "application/json, */*"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if known and known.etag:
        headers["If-None-Match"] = known.etag
    with suppress(_PassingError):
        return _attempt(url, headers, known, time_limit)
    try:
        return _attempt(url, headers, known, time_limit)
    except _PassingError as error:
        cause = f"The graph {public_address(url)} could not be fetched in two tries: {error}."
        raise GraphLoadError(cause, "Check the address and the network, or set `graph` to a local copy.") from None


def retry_delay(headers: httpx2.Headers, now: float) -> float:
    """Seconds to wait after a 429."""
    return max(1.0, retry_after(headers, now, default=_DEFAULT_WAIT, longest=_LONGEST_WAIT))


def _attempt(url: str, headers: dict[str, str], known: Download | None, time_limit: float) -> Download:
    """A client's timeouts apply to each read, so a server that drips would never meet one: wait on a thread."""
    outcome: Future[Download] = Future()

    def work() -> None:
        try:
            outcome.set_result(_get(client, url, known))
        except Exception as error:  # raised again in the thread that waits
            outcome.set_exception(error)

    # The library's own messages may quote the address or a header, so none is passed on.
    try:
        with httpx2.Client(timeout=time_limit) as client:
            client.headers.update(headers)
            threading.Thread(target=work, name="graph-fetch", daemon=True).start()
            return outcome.result(time_limit)
    except (TimeoutError, httpx2.TimeoutException):
        raise _PassingError(f"it timed out after {time_limit:g} s") from None
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, ValueError):
        cause = f"The graph address {public_address(url)} is not a usable URL, or redirects to one that is not."
        raise GraphLoadError(cause, "Correct the setting `graph`.") from None
    except httpx2.ConnectError:
        raise _PassingError("no connection could be made, or its certificate was refused") from None
    except (httpx2.HTTPError, OSError):
        raise _PassingError("the reply broke off or was malformed") from None


def _get(client: httpx2.Client, url: str, known: Download | None) -> Download:
    """Follows redirects one by one, so that their bodies are not read. The library keeps the token to its origin."""
    address = public_address(url)
    request = client.build_request("GET", url)
    for _ in range(_MAX_REDIRECTS + 1):
        with closing(client.send(request, stream=True)) as response:
            if response.status_code == httpx2.codes.NOT_MODIFIED and known:
                return known
            if response.next_request is None:
                return _download(response, address)
            request = response.next_request
    raise GraphLoadError(f"The graph {address} redirects too often.", "Set `graph` to the file's final address.")


def _download(response: httpx2.Response, address: str) -> Download:
    status = response.status_code
    if status == 429:
        delay = retry_delay(response.headers, time.time())
        cause = f"The server of the graph {address} limits requests (HTTP 429)."
        raise GraphRateLimitedError(cause, f"Try again in {delay:.0f} s.", retry_after=delay)
    if status in (401, 403):
        cause = f"The server of the graph {address} refused access (HTTP {status})."
        raise GraphLoadError(cause, "Set BECKMANN_GRAPH_TOKEN to a token that is valid and has not expired.")
    if status in (404, 410):
        raise GraphMissingError(f"There is no graph at {address} (HTTP {status}).", "Correct the setting `graph`.")
    if status >= 500 or status == 408:
        raise _PassingError(f"the server answered HTTP {status}")
    if not response.is_success:
        raise GraphLoadError(f"The server of the graph {address} answered HTTP {status}.", "Check the setting `graph`.")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_GRAPH_BYTES:
            raise too_large(address)
    return Download(bytes(body), response.headers.get("etag", ""))
