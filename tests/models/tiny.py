"""A BERT small enough to convert in every test, and a loopback hub that serves it."""

import hashlib
import json
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

SIZE = 16
COMMIT = "1" * 40
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
PIECES = ["▁", "a", "b", "c", "▁a", "ab", "▁ab", "bc", "abc", "▁c", "<", "s", ">", "fi"]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [
        {"id": number, "content": token, "special": True}
        | dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
        for number, token in enumerate(SPECIAL)
    ],
    "normalizer": {"type": "NFKC"},
    "pre_tokenizer": {
        "type": "Sequence",
        "pretokenizers": [
            {"type": "WhitespaceSplit"},
            {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True},
        ],
    },
    "post_processor": {
        "type": "TemplateProcessing",
        "single": [
            {kind: {"id": name, "type_id": 0}}
            for kind, name in [("SpecialToken", "<s>"), ("Sequence", "A"), ("SpecialToken", "</s>")]
        ],
        "pair": [{"Sequence": {"id": name, "type_id": 0}} for name in "AB"],
        "special_tokens": {name: {"id": name, "ids": [SPECIAL.index(name)], "tokens": [name]} for name in SPECIAL},
    },
    "model": {
        "type": "Unigram",
        "unk_id": 3,
        "vocab": [[token, 0.0] for token in SPECIAL] + [[piece, -1 - n**0.5] for n, piece in enumerate(PIECES)],
    },
}


def write_bert(folder):
    layer = "encoder.layer.0."
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    shapes = {f"embeddings.{name}_embeddings.weight": (32, SIZE) for name in ("word", "position", "token_type")}
    for name in [*dense, "intermediate.dense", "output.dense"]:
        shapes |= {f"{layer}{name}.weight": (SIZE, SIZE), f"{layer}{name}.bias": (SIZE,)}
    for name in ("embeddings", f"{layer}attention.output", f"{layer}output"):
        shapes |= {f"{name}.LayerNorm.{part}": (SIZE,) for part in ("weight", "bias")}
    random, header, data = np.random.default_rng(0), {}, b""
    for name, shape in shapes.items():
        values = random.normal(size=shape).astype("<f2").tobytes()
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": SIZE,
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(head)) + head + data)
    return folder


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.heard.append((self.command, self.path.rpartition("/")[2], self.headers))
        hub.open.wait()
        file = hub.folder / self.path.rpartition("/")[2]
        data = file.read_bytes() if file.is_file() else b""
        status, headers = hub.status if data else 404, {"X-Repo-Commit": COMMIT, "ETag": f'"{digest(file.name, data)}"'}
        if hub.storage and file.suffix == ".safetensors" and data:
            status = 302
            headers |= {"Location": f"http://127.0.0.1:{hub.storage.server_port}{self.path}"}
            headers |= {"X-Linked-Etag": headers["ETag"], "X-Linked-Size": len(data)}
            data = b""
        elif hub.ranges and (asked := self.headers["Range"]):
            start = int(asked.removeprefix("bytes=").rstrip("-"))
            status, headers["Content-Range"], data = 206, f"bytes {start}-{len(data) - 1}/{len(data)}", data[start:]
        elif not data and not hub.mirror:
            headers["X-Error-Code"] = "EntryNotFound"
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        return data

    def do_GET(self):
        data = self.do_HEAD()
        if self.path.endswith(".safetensors"):
            self.server.send_weights(self.wfile, data)
        else:
            self.wfile.write(data)


def digest(name, data):
    """As the hub gives it: SHA-256 for weights, and Git's for small files."""
    large = name.endswith(".safetensors")
    return (hashlib.sha256(data) if large else hashlib.sha1(b"blob %d\0" % len(data) + data)).hexdigest()


@contextmanager
def serve_hub(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.folder, hub.requests, hub.status, hub.open = folder, [], 200, threading.Event()
        hub.mirror = False  # a mirror does not say why it answers 404
        hub.heard, hub.ranges = [], True
        hub.storage = None  # another host, to which requests for weights are redirected
        hub.send_weights = lambda stream, data: stream.write(data)
        hub.open.set()
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.open.set()
            hub.shutdown()
