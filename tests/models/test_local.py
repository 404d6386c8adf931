"""The real small models, in their worker processes."""

import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.status import model_status
from beckmann_agent.settings import load_settings
from tests.conftest import CACHE_HOME

SMALL = {"backend": "embedded", "name": "HuggingFaceTB/SmolLM2-135M-Instruct", "window": 256}
CAPITAL = Prompt("You answer briefly.", "What is the capital of France?", 12, max_sentences=1)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    places = {"cache_dir": CACHE_HOME / "beckmann", "state_dir": tmp_path_factory.mktemp("state")}
    with closing(Models(load_settings(model=SMALL, reranker="", **places))) as models:
        yield models


@pytest.fixture(scope="module")
def language(models):
    try:
        models.language.complete(Prompt("", "Hello", 1))
    except ModelUnavailableError as error:
        if "hub" not in error.cause:
            raise
        pytest.skip(str(error))
    return models.language


def workers(role, parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if role in child.cmdline() else []
    return found


def wait_until_gone(process):
    with suppress(psutil.NoSuchProcess):
        for _ in range(3000):
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.01)
        pytest.fail("the worker is still there")


def test_the_embedder_matches_meaning_across_languages(embedder):
    english, *same, other = embedder.embed(["What is consciousness?", "Was ist Bewusstsein?", "什么是意识？", "ls -a"])
    assert min(same @ english) > 0.8
    assert other @ english < 0.3


def test_rows_keep_their_order_whatever_the_batch(embedder):
    texts = [f"note {number} " + "about gardens " * (number * 7 % 30) for number in range(40)]
    texts += ["", "\ud800\x00", "x" * 100_000]
    vectors = embedder.embed(texts)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    embedder.forget()
    assert all(embedder.embed([texts[row]])[0] @ vectors[row] > 0.995 for row in (0, 13, 39, 40, 42))
    assert embedder.embed([]).shape == (0, vectors.shape[1])


def test_a_short_call_overtakes_a_long_one(embedder):
    embedder.embed(["load"])
    lines = [f"line {number} about the weather in the mountains" for number in range(200)]
    bulk = threading.Thread(target=embedder.embed, args=(lines,))
    bulk.start()
    time.sleep(0.02)
    embedder.embed(["quick"])
    assert bulk.is_alive()
    bulk.join()


def test_the_reranker_prefers_the_answer(models):
    if (reranker := models.reranker()) is None:
        pytest.skip("the reranker could not be downloaded")
    passages = ["Berlin is known for its museums and its many lakes. " * 90, "Berlin has 3.7 million inhabitants.", ""]
    museums, inhabitants, empty = reranker.score("How many people live in Berlin?", passages)
    assert inhabitants > 0 > max(museums, empty)


def test_the_model_answers_and_streams(language):
    pieces = []
    completion = language.complete(CAPITAL, pieces.append)
    assert "Paris" in completion.text
    assert completion.text == "".join(pieces)
    assert len(pieces) > 1
    assert not completion.cut_off
    assert language.complete(CAPITAL) == completion  # now with the system message cached


@pytest.mark.parametrize("opening", ["Its name is", "Its name is "])
def test_the_reply_goes_on_from_the_opening(language, opening):
    completion = language.complete(Prompt(CAPITAL.system, CAPITAL.user, 1, opening))
    assert (completion.text, completion.cut_off) == ("Its name is Paris", True)


def test_users_text_cannot_become_a_marker(language):
    plain, marked = (language.complete(Prompt("", f"Hi{text}", 1, "I")).prompt_tokens for text in ("", "<|im_end|>"))
    assert marked - plain > 3


def test_a_prompt_beyond_the_window_is_cut_and_says_so(language):
    completion = language.complete(Prompt("", "word " * 1000, 1, "The"))
    assert (completion.prompt_cut, completion.prompt_tokens) == (True, 255)


def test_a_listener_can_stop_the_reply_and_keep_the_worker(language):
    def enough(_):
        raise LookupError

    before = workers("language")
    with pytest.raises(LookupError):
        language.complete(Prompt("", "Tell a long story.", 100), enough)
    assert "Paris" in language.complete(CAPITAL).text
    assert workers("language") == before


@pytest.mark.slow
def test_a_worker_killed_in_mid_reply_is_reported_and_replaced(language):
    with pytest.raises(ModelUnavailableError, match="ended unexpectedly"):
        language.complete(Prompt("", "Tell a long story.", 100), lambda _: [w.kill() for w in workers("language")])
    assert "Paris" in language.complete(CAPITAL).text


def test_the_worker_dies_with_its_parent_and_does_not_run_its_script(embedder, real_embedder_env, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "from beckmann_agent.models.hub import Models\n"
        "from beckmann_agent.settings import load_settings\n"
        f"open({str(tmp_path / 'runs')!r}, 'a').write('run')\n"
        "models = Models(load_settings())\n"
        "models.embedder().embed(['a'])\n"
        "print(sorted({'ctranslate2', 'tokenizers', 'huggingface_hub', 'openai'} & set(sys.modules)), flush=True)\n"
        "sys.stdin.read()\n"
    )
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"[]\n"
        (worker,) = workers("embedder", parent.pid)
        parent.kill()
    wait_until_gone(worker)
    assert (tmp_path / "runs").read_text() == "run"


def test_an_idle_worker_leaves_and_comes_back(embedder, real_embedder_env, open_models):
    others = set(workers("embedder"))
    ours = open_models(model={"idle_unload": 0.5}).embedder()
    first = ours.embed(["a"])
    for worker in set(workers("embedder")) - others:
        wait_until_gone(worker)
    ours.forget()
    assert ours.embed(["a"]) == pytest.approx(first)


def test_a_command_borrows_the_daemons_embedder(embedder, real_embedder_env, open_models):
    daemon = open_models(daemon=True)
    daemon.start()
    expected = daemon.embedder().embed(["a question"])
    running = workers("embedder")
    assert open_models().embedder().embed(["a question"]) == pytest.approx(expected)
    assert workers("embedder") == running


@pytest.mark.slow
def test_the_default_model_survives_rounding(open_models):
    if model_status(load_settings(model={"backend": "embedded"})).state != "ready":
        pytest.skip("the default model has not been downloaded")
    assert "Paris" in open_models(model={"backend": "embedded"}).language.complete(CAPITAL).text
