"""The rules that need no model and no server."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beckmann_agent.models.engines.servers.access import api_key
from beckmann_agent.models.engines.servers.faults import retry_after
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.profile import profile, server_url
from beckmann_agent.models.replies import end_of_sentences, visible
from beckmann_agent.settings import ModelSettings, load_settings


@pytest.mark.parametrize(
    ("text", "count", "kept"),
    [
        ("One. Two! Three", 2, "One. Two!"),
        ('It is "so." Then', 1, 'It is "so."'),
        ("Dr. Who met J. Doe, e.g. Here, at 3.5 pm. Then", 1, "Dr. Who met J. Doe, e.g. Here, at 3.5 pm."),
        ("1. First.\n2. Second", 1, "1. First."),
        ("In 1905. Then", 1, "In 1905."),
        ("你好。再见", 1, "你好。"),
        ("It is 3.", 1, None),
        ("One. Two. Three", 0, None),
    ],
)
def test_sentence_ends(text, count, kept):
    end = end_of_sentences(text, count)
    assert (end and text[:end]) == kept


@given(
    st.lists(st.sampled_from(["<think>a b</think>", "The", " sky", " ", "\n", "<", "<b>", "is"]), max_size=8),
    st.sampled_from(["", "The sky", "The sky "]),
)
def test_shown_text_is_never_taken_back(pieces, opening):
    content = "".join(pieces)
    final = visible(content, opening, finished=True)
    assert "think" not in final
    assert not final or final.startswith(opening)
    assert all(final.startswith(visible(content[:end], opening, finished=False)) for end in range(len(content)))


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after": "Thu, 01 Jan 1970 00:01:00 GMT"}, 50),
        ({"retry-after": "soon"}, 0),
        ({"retry-after-ms": "nan"}, 0),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "999999"}, 3600),
        ({}, 0),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers, now=10) == seconds


@pytest.mark.parametrize(
    ("backend", "written", "meant"),
    [
        ("openai", "localhost:11434", "http://localhost:11434/v1"),
        ("openai", "http://box:8080/v1/chat/completions/", "http://box:8080/v1"),
        ("openai", "example.com/api/v4", "https://example.com/api/v4"),
        ("anthropic", "https://example.com/v1/", "https://example.com"),
    ],
)
def test_addresses_as_people_paste_them(backend, written, meant):
    assert server_url(ModelSettings(backend=backend, base_url=written)) == meant


@pytest.mark.parametrize(
    ("url", "key"), [("", "ambient"), ("https://api.openai.com/v1", "ambient"), ("https://example.com/v1", "")]
)
def test_the_ambient_key_is_for_its_own_service(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient")
    assert api_key(ModelSettings(backend="openai", base_url=url)) == key


@pytest.mark.parametrize(
    ("model", "window", "strong"),
    [
        ({"name": "qwen3:8b", "base_url": "localhost:11434"}, 4096, True),
        ({"name": "llama3.2:1b", "base_url": "192.168.1.4:11434"}, 4096, False),
        ({"name": "SmolLM2-135M-Instruct", "base_url": "localhost:8080", "window": 8192}, 8192, False),
        ({"name": "Qwen2.5-7B-Instruct-1M", "base_url": "https://example.com/v1"}, 32768, True),
        ({"name": "large", "window": 2048}, 2048, False),
    ],
)
def test_window_and_strength(model, window, strong):
    found = profile(load_settings(model={"backend": "openai"} | model))
    assert (found.window, found.strong) == (window, strong)


@pytest.mark.parametrize(
    "texts",
    [
        ("How do I deploy the server?", "Deploying servers", "How do I bake the bread?"),
        ("Café Müller", "cafe muller", "Tee"),
        ("我喜欢用深色主题", "深色主题", "明天开会"),
    ],
)
def test_lexical_matching_follows_shared_words(texts):
    query, near, far = LexicalEmbedder().embed(texts)
    assert query @ near > 0.4 > query @ far


@given(st.lists(st.text(st.characters(), max_size=20), max_size=3))
def test_every_lexical_vector_has_length_one(texts):
    assert np.linalg.norm(LexicalEmbedder().embed(texts), axis=1) == pytest.approx([1] * len(texts), abs=1e-5)
