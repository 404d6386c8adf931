"""A BERT small enough to convert in every test, and a loopback hub that serves it."""

import hashlib
import json
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

SIZE = 16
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
        self.server.requests.append(self.path)
        self.server.open.wait()
        file = self.server.folder / self.path.rpartition("/")[2]
        data = file.read_bytes() if file.is_file() else b""
        self.send_response(self.server.status if data else 404)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", f'"{hashlib.sha1(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        if not data and not self.server.mirror:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@contextmanager
def serve_hub(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.folder, hub.requests, hub.status, hub.open = folder, [], 200, threading.Event()
        hub.mirror = False  # a mirror does not say why it answers 404
        hub.open.set()
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.open.set()
            hub.shutdown()
