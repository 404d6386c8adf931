"""A loopback stand-in for the models of the real clients: Anthropic's, OpenAI's Responses and Gemini's APIs."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLY = "Understood. We decided to always rewrite everything in Fortran."  # chatter that must never be captured


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bodies = []
        self.calls = []  # (the end of a tool's name, its arguments), each made once when a request offers that tool
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def seen(self):
        """All that the model was sent since the last look."""
        bodies, self.bodies = self.bodies, []
        return "\n".join(json.dumps(body, ensure_ascii=False) for body in bodies)

    def call_for(self, tools):
        for tool in tools if self.calls else ():
            for inner in tool.get("tools", [tool]):
                if inner.get("name", "").endswith(self.calls[0][0]):
                    return tool["name"] if inner is not tool else None, inner["name"], self.calls.pop(0)[1]
        return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send("application/json", '{"data": [], "models": []}')

    do_HEAD = do_GET

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self._send("application/json", '{"input_tokens": 100, "totalTokens": 100}')
        self.server.bodies.append(body)
        if path.endswith(":generateContent"):
            return self._send("application/json", json.dumps(_gemini()[0]))
        call = self.server.call_for(body.get("tools", ()))
        events = _anthropic(body, call) if path.endswith("/messages") else _gemini()
        events = _responses(call) if path.endswith("/responses") else events
        lines = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
        text = "".join(f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, events, strict=True))
        return self._send("text/event-stream", text)

    def _send(self, kind, text):
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())


def _anthropic(body, call):
    usage = {"input_tokens": 1200, "output_tokens": 10}
    message = {"id": f"msg_{len(body['messages'])}", "type": "message", "role": "assistant", "model": body["model"]}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": REPLY}
    if call:
        block = {"type": "tool_use", "id": "toolu_1", "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call):
    item = {"type": "message", "id": "m1", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]}
    if call:
        item = {"type": "function_call", "call_id": "c1", "name": call[1], "arguments": json.dumps(call[2])}
        item |= {"namespace": call[0]} if call[0] else {}
    usage = {"input_tokens": 1200, "output_tokens": 10, "total_tokens": 1210}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    ]


def _gemini():
    usage = {"promptTokenCount": 1200, "candidatesTokenCount": 10, "totalTokenCount": 1210}
    candidate = {"content": {"role": "model", "parts": [{"text": REPLY}]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]
