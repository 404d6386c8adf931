"""What `doctor` says of model servers that are installed."""

import json
import tomllib

import pytest

from beckmann_agent.service.setup import model_servers
from beckmann_agent.service.setup.doctor import examine


@pytest.fixture(autouse=True)
def bare_machine(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("OLLAMA_MODELS", raising=False)
    monkeypatch.setattr(model_servers, "_OLLAMA_SERVICE", tmp_path / "absent")


def offered():
    checks = [check for check in examine() if check.name == "server"]
    return {check.finding: tomllib.loads(check.remedy.partition("\n")[2])["model"] for check in checks}


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_a_program_on_the_path_is_enough(tmp_path):
    assert offered() == {}
    (tmp_path / "lms").touch(0o755)
    assert offered() == {"LM Studio is installed": {"backend": "openai", "base_url": "http://localhost:1234/v1"}}


def test_the_model_named_is_one_that_is_there_and_can_write(home):
    store = home / ".ollama/models"
    library = store / "manifests/registry.ollama.ai/library"
    write(library / "a-broken/latest", "{")
    models = [("all-minilm/latest", "bert", 1), ("big/cloud", "llama", 0), ("qwen3/8b", "qwen3", 1)]
    for name, family, layers in models:
        write(store / f"blobs/sha256-{family}", json.dumps({"model_family": family}))
        weights = [{"mediaType": "application/vnd.ollama.image.model"}] * layers
        write(library / name, json.dumps({"config": {"digest": f"sha256:{family}"}, "layers": weights}))
    for name in ("a/nomic-embed-text-GGUF/q4.gguf", "b/Gemma-3-4B-it-GGUF/q4.gguf"):
        write(home / ".lmstudio/models" / name)
    assert [lines["name"] for lines in offered().values()] == ["qwen3:8b", "gemma-3-4b-it"]
