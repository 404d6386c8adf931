"""Downloading, converting and repairing models."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.status import model_status
from beckmann_agent.models.worker import unigram
from beckmann_agent.settings import load_settings
from tests.models import tiny
from tests.support.daemon import wait_for


@pytest.fixture(autouse=True)
def hub(home, tmp_path, monkeypatch):
    with tiny.serve_hub(tiny.write_bert(tmp_path / "bert")) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.setenv("BECKMANN_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("BECKMANN_EMBEDDER", "someone/tiny")
        yield hub


def test_making_models_and_asking_for_status_write_nothing(open_models, tmp_path, home, hub):
    assert open_models(model={"backend": "embedded"}).expected_wait(500, 200) > 0
    assert model_status(load_settings(model={"backend": "embedded"})).state == "not downloaded"
    assert (list(home.iterdir()), (tmp_path / "cache").exists(), hub.requests) == ([], False, [])


def test_a_model_is_fetched_once_and_its_originals_are_not_kept(open_models, hub, tmp_path, capfd):
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda models: models.embedder().semantic, [open_models(), open_models()]))
    out, progress = capfd.readouterr()
    assert (out, progress.count("Converting tiny"), "\r" in progress) == ("", 1, False)
    assert not list((tmp_path / "cache").rglob("*.safetensors"))
    hub.requests.clear()
    assert open_models().embedder().embed(["ab c"]).shape == (1, tiny.SIZE)
    assert not hub.requests
    assert model_status(load_settings()).embedder == "tiny"


def test_a_mirror_that_lacks_an_optional_file_still_serves_the_model(open_models, hub):
    hub.mirror = True
    assert open_models().embedder().semantic


def test_a_daemon_that_starts_tries_a_failed_download_again(open_models, hub):
    hub.status = 403
    assert not open_models().embedder().semantic
    hub.status = 200
    daemon = open_models(daemon=True, verifier="none")
    daemon.start()
    wait_for(lambda: daemon.embedder().semantic, "the download")


def test_a_daemon_matches_words_until_the_download_ends(open_models, hub):
    hub.open.clear()
    daemon = open_models(daemon=True)
    daemon.start()
    while not any("someone/tiny" in path for path in hub.requests):  # the verifier is being fetched too
        time.sleep(0.02)
    assert not daemon.embedder().semantic
    assert model_status(load_settings()).embedder == "lexical matching (tiny: preparing)"
    hub.open.set()
    assert open_models().embedder().embed(["ab"]).shape == (1, tiny.SIZE)
    while not daemon.embedder().semantic:
        time.sleep(0.02)


def test_without_the_hub_words_are_matched_and_it_is_not_asked_again(open_models, hub, capfd):
    hub.status = 403
    models = open_models()
    assert not models.embedder().semantic
    hub.status, asked = 200, len(hub.requests)
    assert not models.embedder().semantic
    assert not open_models().embedder().semantic
    assert len(hub.requests) == asked
    assert capfd.readouterr().err.count("matched by their words") == 1
    assert "lexical matching (The model hub answered 403" in model_status(load_settings()).embedder
    assert models.repair() == ["Rebuilt the model tiny."]
    assert models.embedder().semantic


def test_an_unreachable_hub_is_the_reason_given(open_models, hub):
    hub.shutdown()
    hub.server_close()
    settings = {"model": {"backend": "embedded", "name": "someone/chat"}}
    with pytest.raises(ModelUnavailableError, match="hub cannot be reached"):
        open_models(**settings).language.complete(Prompt("", "Why?", 5))
    assert model_status(load_settings(**settings)).state == "failing"


def test_a_damaged_model_is_set_aside_and_repaired(open_models, hub, tmp_path):
    models = open_models(embedder=str(hub.folder))
    embedder = models.embedder()
    assert models.repair() == []
    (weights,) = (tmp_path / "cache").glob("models/*/model.bin")
    weights.write_bytes(b"\x06\0\0\0" + bytes(weights.stat().st_size - 4))
    with pytest.raises(ModelUnavailableError):
        embedder.embed(["ab"])
    assert not models.embedder().semantic
    assert models.repair() == ["Rebuilt the model bert."]
    assert models.embedder().embed(["ab"]).shape == (1, tiny.SIZE)
    assert not hub.requests


def test_a_folder_with_the_wrong_model_is_explained(open_models, hub):
    model = open_models(model={"backend": "embedded", "name": str(hub.folder)}).language
    with pytest.raises(ModelUnavailableError, match=r"architecture is bert.*model\.name"):
        model.complete(Prompt("", "Why?", 5))


def test_our_unigram_splitting_is_the_librarys(tmp_path):
    assert unigram.fits(tiny.TOKENIZER)
    unigram.save(tiny.TOKENIZER, tmp_path)
    ours, theirs = unigram.Unigram(tmp_path), Tokenizer.from_str(json.dumps(tiny.TOKENIZER)).compile()

    @given(st.text("abc xé\n\t▁ﬁ語", max_size=20))
    def check(text):
        assert ours.encode(text, 100) == list(theirs.encode(text).ids)

    check()
    assert ours.encode("<s>", 100).count(0) == 1
