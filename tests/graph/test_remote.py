import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from beckmann_agent.graph.errors import GraphLoadError, GraphMissingError, GraphRateLimitedError
from beckmann_agent.graph.loading import remote
from beckmann_agent.graph.loading.source import GraphSource
from beckmann_agent.settings import load_settings

TOKEN = "token-for-tests"


@pytest.fixture
def serve():
    """Start a loopback server that gives these replies in turn. Returns its URL and the requests' headers."""
    servers = []

    def start(*replies):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.headers)
                with suppress(OSError):
                    replies[min(len(requests), len(replies)) - 1](self.wfile)

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/graph.json", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def reply(status, body=b"", header="X-Test: 1"):
    return lambda stream: stream.write(f"HTTP/1.0 {status} X\r\n{header}\r\n\r\n".encode() + body)


def dripping(start):
    def drip(stream):
        stream.write(start)
        for _ in range(200):
            stream.write(b"x")
            time.sleep(0.05)

    return drip


def source(url, **options):
    return GraphSource(load_settings(graph=url, graph_token=TOKEN), **options)


def test_a_url_is_revalidated_and_changes_are_picked_up(serve, content):
    first = reply(200, json.dumps(content).encode(), 'ETag: "1"')
    url, requests = serve(reply(503), first, reply(304), reply(200, b'{"entities": [], "relations": []}'))
    graphs = source(url + "?key=hidden", timer=iter(range(0, 1000, 10)).__next__)
    assert graphs.peek() is None
    graph = graphs.load()
    assert graphs.peek() is graphs.load() is graph
    assert graph.location == url
    assert (requests[2]["If-None-Match"], requests[2]["Authorization"]) == ('"1"', f"Bearer {TOKEN}")
    assert graphs.load().nodes == {}


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_server_gets_two_tries(serve, start):
    url, requests = serve(dripping(start))
    with pytest.raises(GraphLoadError, match="timed out"):
        remote.fetch(url, time_limit=1)
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("answer", "error", "message", "tries"),
    [
        (reply(401, TOKEN.encode()), GraphLoadError, "BECKMANN_GRAPH_TOKEN", 1),
        (reply(404), GraphMissingError, "404", 1),
        (reply(500), GraphLoadError, "HTTP 500", 2),
        (reply(200, b'{"entities": [', "Content-Length: 900"), GraphLoadError, "broke off", 2),
        (reply(200, b'{"entities": ['), GraphLoadError, "ends too early", 1),
        (reply(200, b" " * 2000), GraphLoadError, "larger than", 1),
        (reply(302, header=f"Location: /{TOKEN}"), GraphLoadError, "redirects too often", 6),
    ],
)
def test_faults_are_explained_without_the_token(serve, monkeypatch, answer, error, message, tries):
    monkeypatch.setattr(remote, "MAX_GRAPH_BYTES", 1000)
    url, requests = serve(answer)
    with pytest.raises(error, match=message) as caught:
        source(f"{url}?token={TOKEN}").load()
    assert TOKEN not in str(caught.value)
    assert len(requests) == tries


def test_a_rate_limit_is_waited_out(serve, content):
    url, requests = serve(reply(429, header="Retry-After: 30"), reply(200, json.dumps(content).encode()))
    now = 0
    graphs = source(url, timer=lambda: now)
    for now in (0, 20):
        with pytest.raises(GraphRateLimitedError) as caught:
            graphs.load()
        assert (caught.value.retry_after, len(requests)) == (30 - now, 1)
    now = 30
    assert "Tide" in graphs.load().nodes


@pytest.mark.parametrize(("value", "delay"), [("Thu, 01 Jan 1970 00:02:00 GMT", 120), ("soon", 60), ("-5", 1)])
def test_retry_after(value, delay):
    assert remote.retry_delay(httpx2.Headers({"Retry-After": value}), now=0) == delay


def test_the_token_stays_with_its_own_server(serve, content):
    other, other_requests = serve(reply(200, json.dumps(content).encode()))
    url, requests = serve(reply(302, header="Location: /moved"), reply(302, header=f"Location: {other}"))
    assert "Tide" in source(url).load().nodes
    assert "Tide" in source(url, location=other).load().nodes
    assert [request["Authorization"] for request in requests + other_requests] == [f"Bearer {TOKEN}"] * 2 + [None] * 2
