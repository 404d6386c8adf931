import base64
import json

import numpy as np
import pytest

from beckmann_agent.models.encoders import SentenceEmbedder
from beckmann_agent.models.running.store import MANIFEST
from beckmann_agent.models.worker.convert import convert
from beckmann_agent.models.worker.encode import Encoder
from tests.models.tiny import SIZE, write_bert

TEXTS = [" ".join(["a", "b", "c", "ab"][int(digit) % 4] for digit in str(7**number)) for number in range(5, 30)] * 12


@pytest.fixture
def encoder(tmp_path):
    (tmp_path / MANIFEST).write_text(json.dumps(convert("embedder", write_bert(tmp_path / "source"), tmp_path)))
    return Encoder(tmp_path)


def alone(encoder, text):
    return np.frombuffer(base64.b64decode(encoder.handle({"texts": [text]}, print)), np.float32)


@pytest.mark.parametrize("strangers", [0, 1, 20])
def test_slices_that_were_begun_ahead_reach_their_own_caller(encoder, strangers):
    requests = []

    def call(request):
        requests.append(request)
        for number in range(strangers):  # each announces a slice, and never comes back for it
            encoder.handle({"texts": ["a"], "next": ["b " * number, "c"]}, print)
        return encoder.handle(request, print)

    vectors = SentenceEmbedder("tiny", SIZE, call).embed(TEXTS)
    assert len(requests) > 2
    assert [request["next"] for request in requests] == [request["texts"] for request in requests[1:]] + [[]]
    assert vectors == pytest.approx(np.stack([alone(encoder, text) for text in TEXTS]), abs=1e-3)
