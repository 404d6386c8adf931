"""Downloading, converting and repairing models."""

import json
import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.running.child import Child
from beckmann_agent.models.running.store import DEFAULTS, FORMER_DEFAULT, locate
from beckmann_agent.models.status import model_status
from beckmann_agent.models.worker import unigram
from beckmann_agent.service.setup.doctor import examine
from beckmann_agent.settings import load_settings
from beckmann_agent.storage.stamps import stamp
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


def stored(kind="embedder", name="someone/tiny"):
    return locate(kind, name, load_settings().cache_dir)


def ranges(hub):
    return [headers["Range"] for method, name, headers in hub.heard if (method, name) == ("GET", "model.safetensors")]


def leftovers():
    return [path for path in stored().folder.parent.glob(".*.work/**/*") if path.is_file()]


@pytest.mark.parametrize(("honoured", "spoilt"), [(True, False), (False, False), (True, True)])
def test_a_killed_download_goes_on_where_it_stopped(open_models, hub, honoured, spoilt):
    with (hub.folder / "model.safetensors").open("ab") as weights:
        weights.write(bytes(400_000))
    send, killed = hub.send_weights, threading.Event()
    hub.send_weights = lambda stream, data: (stream.write(data[:200_000]), killed.wait(60))
    daemon = open_models(daemon=True)
    daemon.embedder()
    (piece,) = wait_for(lambda: [path for path in leftovers() if (found := stamp(path)) and found.size > 100_000])
    daemon.close()
    killed.set()
    hub.send_weights, hub.ranges, kept = send, honoured, piece.stat().st_size
    if spoilt:
        piece.write_bytes(bytes(kept))
    assert open_models().embedder().semantic
    assert ranges(hub) == [None, f"bytes={kept}-"] + [None] * spoilt
    assert leftovers() == []


def test_a_connection_that_keeps_breaking_is_taken_up_again(open_models, hub):
    hub.send_weights = lambda stream, data: stream.write(data[:3000])
    assert open_models().embedder().semantic
    assert ranges(hub)[:3] == [None, "bytes=3000-", "bytes=6000-"]


def test_pieces_that_the_first_release_left_are_removed(open_models):
    for workshop in (stored().workshop, stored().workshop.with_name(".other-12345678-v1.work")):
        (folder := workshop / "download/.cache/huggingface/download").mkdir(parents=True)
        (folder / "a.b.incomplete").write_text("half")
    assert open_models().embedder().semantic
    assert leftovers() == []


def test_weights_that_arrive_changed_are_not_converted(open_models, hub):
    hub.send_weights = lambda stream, data: stream.write(data[:-2] + b"no")
    assert not open_models().embedder().semantic
    assert "does not match its checksum" in model_status(load_settings()).embedder
    assert {path.name for path in leftovers()} == {"config.json", "tokenizer.json"}


def test_a_named_model_keeps_to_one_commit_and_to_the_files_it_needs(open_models, hub):
    (hub.folder / "pytorch_model.bin").write_text("the same again")
    (hub.folder / "model.safetensors").rename(hub.folder / "model-1-of-1.safetensors")
    (hub.folder / "model.safetensors.index.json").write_text('{"weight_map": {"all": "model-1-of-1.safetensors"}}')
    assert open_models().embedder().semantic
    first, *later = (path.split("/")[4] for path in hub.requests)
    assert (first, set(later)) == ("main", {tiny.COMMIT})
    got = [name for method, name, _ in hub.heard if method == "GET" and name != "config.json"]
    assert got == ["model.safetensors.index.json", "tokenizer.json", "model-1-of-1.safetensors"]


def test_a_default_model_is_held_to_its_pin(open_models, hub):
    assert not open_models(embedder="").embedder().semantic
    assert hub.requests == [f"/{DEFAULTS['embedder']}/resolve/{stored(name='').pin['commit']}/config.json"]
    assert "does not match its checksum" in model_status(load_settings(embedder="")).embedder
    assert all(len(stored(name=name).pin["commit"]) == 40 for name in (*DEFAULTS.values(), FORMER_DEFAULT))


def test_too_little_disk_is_said_in_figures_before_any_download(hub, monkeypatch):
    from beckmann_agent.models.worker.fetch import fetch

    (model := stored("language", "")).workshop.mkdir(parents=True)
    usage = shutil.disk_usage(model.workshop)._replace(free=6 * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(ModelUnavailableError, match=r"needs 7.6 GB of disk \(5.1 GB to download.* has 6.0 GB free"):
        fetch(model, print)
    assert not hub.requests


def test_the_token_goes_to_the_hub_alone_and_telemetry_stays_off(open_models, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    for name in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "0")
    others = set(psutil.Process().children())
    with tiny.serve_hub(hub.folder) as hub.storage:
        assert open_models().embedder().embed(["ab"]).shape == (1, tiny.SIZE)
    assert {headers["Authorization"] for *_, headers in hub.heard} == {"Bearer hf_made_up"}
    assert [headers["Authorization"] for *_, headers in hub.storage.heard] == [None]
    newest = max(set(psutil.Process().children()) - others, key=psutil.Process.create_time).environ()
    assert newest["HF_HUB_DISABLE_TELEMETRY"] == newest["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize("name", ["someone/tiny", ""])
def test_offline_the_hub_is_not_asked(open_models, hub, monkeypatch, name):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert not open_models(embedder=name).embedder().semantic
    assert "HF_HUB_OFFLINE is set" in model_status(load_settings(embedder=name)).embedder
    assert not hub.requests


@pytest.mark.parametrize("damaged", [False, True])
def test_the_users_own_cache_is_used_if_intact_and_left_alone(open_models, hub, tmp_path, damaged):
    repository = tmp_path / "hf/hub/models--someone--tiny"
    snapshot = repository / "snapshots" / tiny.COMMIT
    for folder in (repository / "refs", repository / "blobs", snapshot / "1_Pooling"):
        folder.mkdir(parents=True)
    (repository / "refs/main").write_text(tiny.COMMIT)
    (snapshot / "1_Pooling/config.json").write_text("{}")
    for file in hub.folder.iterdir():
        blob = shutil.copy(file, repository / "blobs" / tiny.digest(file.name, file.read_bytes()))
        (snapshot / file.name).symlink_to(blob)
    if damaged:
        spoil(snapshot / "model.safetensors")
    before = {blob: blob.read_bytes() for blob in (repository / "blobs").iterdir()}
    assert open_models().embedder().semantic
    assert (bool(hub.requests), ranges(hub)) == (damaged, [None] * damaged)
    assert {blob: blob.read_bytes() for blob in before} == before


def spoil(path):
    data = bytearray(path.read_bytes())
    data[-3] ^= 1
    path.write_bytes(data)


def test_doctor_sees_damage_to_any_file_and_repair_mends_it(open_models):
    models = open_models()
    assert models.embedder().semantic
    for file in sorted(stored().folder.iterdir()):
        whole = file.read_bytes()
        for harm in (spoil, lambda path: path.write_bytes(b"x"), lambda path: path.unlink()):
            harm(file)
            (check,) = (check for check in examine() if check.name == "embedder")
            assert check.state == "problem"
            assert file.name in check.finding and f"rm -r {stored().folder}" in check.remedy
            file.write_bytes(whole)
    assert models.repair() == []
    spoil(stored().folder / "model.bin")
    assert models.repair() == ["Rebuilt the model tiny."]
    assert [check.state for check in examine() if check.name == "embedder"] == ["ok"]


def test_an_encoder_that_was_overwritten_is_not_used_as_it_is(open_models, capfd):
    expected = open_models().embedder().embed(["ab c"])
    spoil(stored().folder / "model.bin")
    assert open_models().embedder().embed(["ab c"]) == pytest.approx(expected)
    assert "tiny is damaged" in capfd.readouterr().err
    assert not stored().damage()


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


def test_damage_that_keeps_size_and_time_is_seen(open_models):
    open_models().embedder()
    weights, model = stored().folder / "model.bin", stored()
    wait_for(lambda: model.is_sound() and (model.workshop / "verified").exists(), "the note of the check")
    before = weights.stat()
    spoil(weights)
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not model.is_sound()


@pytest.mark.slow
def test_a_stuck_worker_is_given_up_at_the_deadline_and_replaced(open_models):
    open_models().embedder()
    with closing(Child("embedder", str(stored().folder), idle=60, deadline=60)) as child:
        expected = child.call({"texts": ["a"]})
        child._running[0].send_signal(signal.SIGSTOP)
        child._deadline = 0.2
        with pytest.raises(ModelUnavailableError, match=r"within 0\.2 seconds.*model\.deadline"):
            child.call({"texts": ["a"]})
        child._deadline = 60
        assert child.call({"texts": ["a"]}) == expected
