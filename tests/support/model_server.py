"""A loopback server that speaks OpenAI's and Anthropic's APIs, and misbehaves on request.

with ModelServer("Fine.", Reply(status=429), Reply(hang=True)) as server:
    settings = load_settings(model=server.model_settings())  # or server.environment(), for a process
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Reply:
    text: str | None = "A reply from the server."  # the error's message, if `status` is not 200
    reasoning: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds before the first byte
    pace: float = 0  # seconds between words
    hang: bool = False  # never answer; with `drop_after`, go silent there
    drop_after: int | None = None  # words sent before the connection closes
    cut_off: bool = False
    finish: str = ""  # the server's word for why it ended, in place of the usual one
    thinks: float | None = None  # seconds of Anthropic's thinking, of which only keep-alives are seen
    prompt_tokens: int | None = None
    stream: bool = True  # False answers in one JSON body, whatever was asked
    raw: str | None = None  # sent as an HTML page instead


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def prompt(self):
        return "\n".join([self.body.get("system", ""), *(message["content"] for message in self.body["messages"])])


class ModelServer:
    """Replies in order, repeating the last. A reply is a text, a Reply, or a function from a Request to either."""

    def __init__(self, *replies):
        self.requests = []
        self.models = ["test-model"]
        self.peak = 0  # the most requests that were waiting out their `delay` at once
        self.stopping = threading.Event()
        self.asked = threading.Event()
        self.hung_up = threading.Event()  # a client left before its reply had ended
        self._waiting = 0
        self._lock = threading.Lock()
        self.script(*replies)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """Replace the replies that are still to come."""
        self._replies = list(replies) or [Reply()]

    def model_settings(self, backend="openai", **more):
        url = f"{self.url}/v1" if backend == "openai" else self.url
        return {"backend": backend, "name": "test-model", "base_url": url} | more

    def environment(self, backend="openai", **more):
        values = self.model_settings(backend, **more)
        return {f"BECKMANN_MODEL__{name.upper()}": str(value) for name, value in values.items()}

    def take(self, request):
        with self._lock:
            self.requests.append(request)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
            self._waiting += 1
            self.peak = max(self.peak, self._waiting)
        self.asked.set()
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        self.stopping.wait(None if reply.hang and reply.drop_after is None else reply.delay)
        with self._lock:
            self._waiting -= 1
        return reply

    def close(self):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        models = [{"id": name, "object": "model"} for name in self.server.owner.models]
        self._send(Reply(), "application/json", json.dumps({"object": "list", "data": models}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        reply = self.server.owner.take(request)
        try:
            self._answer(request, reply)
        except ConnectionError:
            self.server.owner.hung_up.set()

    def _answer(self, request, reply):
        words = re.findall(r"\s*\S+|\s+", reply.text or "")
        usage = reply.prompt_tokens or len(request.prompt) // 3 + 1, len(words)
        anthropic = request.path.endswith("/messages")
        if reply.raw is not None:
            self._send(reply, "text/html", reply.raw)
        elif reply.status != 200:
            self._send(reply, "application/json", json.dumps({"error": {"type": "error", "message": reply.text}}))
        elif reply.stream and request.body.get("stream"):
            self._stream(reply, *(_anthropic_events if anthropic else _openai_events)(reply, words, usage))
        else:
            whole = (_anthropic_message if anthropic else _openai_message)(reply, usage)
            self._send(reply, "application/json", json.dumps(whole))

    def _send(self, reply, kind, text):
        self.send_response(reply.status)
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def _stream(self, reply, start, words, end):
        stopping = self.server.owner.stopping
        self._send(reply, "text/event-stream", "".join(start[:2]))
        for _ in range(int((reply.thinks or 0) / 0.05)):
            self.wfile.write(b": keep-alive\n\n")
            stopping.wait(0.05)
        self.wfile.write("".join(start[2:]).encode())
        for word in words[: reply.drop_after]:
            self.wfile.write(word.encode())
            stopping.wait(reply.pace)
        if reply.drop_after is None:
            self.wfile.write("".join(end).encode())
        while reply.hang and not stopping.wait(0.05):
            self.wfile.write(b": keep-alive\n\n")


def _openai_message(reply, usage):
    message = {"role": "assistant", "content": reply.text, "reasoning_content": reply.reasoning}
    finish = reply.finish or ("length" if reply.cut_off else "stop")
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)},
    }


def _openai_events(reply, words, usage):
    def event(**fields):
        return f"data: {json.dumps({'id': 'c1', 'object': 'chat.completion.chunk', **fields})}\n\n"

    def delta(finish=None, **fields):
        return event(choices=[{"index": 0, "delta": fields, "finish_reason": finish}])

    whole = _openai_message(reply, usage)
    end = [delta(whole["choices"][0]["finish_reason"]), event(choices=[], usage=whole["usage"]), "data: [DONE]\n\n"]
    start = [delta(role="assistant", content=None, reasoning_content=reply.reasoning)]
    return start, [delta(content=word) for word in words], end


def _anthropic_message(reply, usage):
    thought = [{"type": "thinking", "thinking": reply.reasoning}] if reply.reasoning or reply.thinks is not None else []
    return {
        "type": "message",
        "role": "assistant",
        "content": [*thought, {"type": "text", "text": reply.text or ""}],
        "stop_reason": reply.finish or ("max_tokens" if reply.cut_off else "end_turn"),
        "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
    }


def _anthropic_events(reply, words, usage):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    whole = _anthropic_message(reply, usage)
    thought = [
        event("content_block_start", index=0, content_block={"type": "thinking", "thinking": ""}),
        event("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": reply.reasoning}),
        event("content_block_stop", index=0),
    ]
    start = [
        event("message_start", message=whole | {"content": [], "stop_reason": None}),
        *(thought if len(whole["content"]) > 1 else ()),
        event("content_block_start", index=1, content_block={"type": "text", "text": ""}),
    ]
    end = [
        event("content_block_stop", index=1),
        event("message_delta", delta={"stop_reason": whole["stop_reason"]}, usage={"output_tokens": usage[1]}),
        event("message_stop"),
    ]
    deltas = [event("content_block_delta", index=1, delta={"type": "text_delta", "text": word}) for word in words]
    return start, deltas, end
