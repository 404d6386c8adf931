from contextlib import closing

import numpy as np
import pytest

from beckmann_agent.models import vectors
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.vectors import RememberingEmbedder, vector_file


class Counting:
    semantic = True

    def __init__(self, name="one"):
        self.name, self.asked = name, []

    def embed(self, texts):
        self.asked += texts
        return LexicalEmbedder().embed(texts)


@pytest.fixture
def file(tmp_path):
    with closing(vector_file(tmp_path / "cache/vectors.db")) as file:
        yield file


def test_a_text_is_embedded_once_for_each_model(file):
    model, texts = Counting(), ["tide", "moon", "tide", "\ud800"]
    embedder = RememberingEmbedder(model, file)
    embedder.embed(texts)[:] = 0
    for again in (embedder, RememberingEmbedder(model, file)):
        assert np.array_equal(again.embed(texts), LexicalEmbedder().embed(texts))
    assert model.asked == ["tide", "moon", "\ud800"]
    assert (embedder.missing([*texts, "dyke"]), RememberingEmbedder(Counting("two"), file).missing(texts)) == (1, 3)


def test_forgetting_leaves_no_byte_of_a_vector(file):
    embedder = RememberingEmbedder(Counting(), file)
    row = embedder.embed(["a secret plan"])[0].tobytes().strip(b"\0")[:200]
    assert any(row in path.read_bytes() for path in file.path.parent.iterdir())
    embedder.forget()
    assert embedder.missing(["a secret plan"]) == 1
    assert not any(row in path.read_bytes() for path in file.path.parent.iterdir())


def test_the_oldest_leave_memory_and_file(file, monkeypatch):
    monkeypatch.setattr(vectors, "_IN_MEMORY", 2)
    monkeypatch.setattr(vectors, "_IN_FILE", 2)
    in_memory, in_file = RememberingEmbedder(Counting()), RememberingEmbedder(Counting(), file)
    for text in "abcbd":
        in_memory.embed([text])
        in_file.embed([text])
    assert [text for text in "abcd" if in_memory.missing([text])] == ["a", "c"]
    assert [text for text in "abcd" if in_file.missing([text])] == ["a"]


@pytest.mark.parametrize("spoilt", ["cache", "cache/vectors.db"])
def test_a_file_that_cannot_be_used_costs_no_answer(file, tmp_path, spoilt):
    (tmp_path / spoilt).parent.mkdir(exist_ok=True)
    (tmp_path / spoilt).write_bytes(b"PK an archive, not a database" * 100)
    assert np.array_equal(RememberingEmbedder(Counting(), file).embed(["tide"]), LexicalEmbedder().embed(["tide"]))
