"""Model servers that are installed on this machine, told by their programs and folders. No port is probed."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.storage.bounded import read_file
from beckmann_agent.storage.records import DAMAGE


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    model: str  # one that is installed and can write, or empty
    first_step: str

    def config_lines(self) -> str:
        values = {"backend": "openai", "base_url": self.url, "name": self.model}
        return "\n".join(["  [model]", *(f"  {key} = {json.dumps(value)}" for key, value in values.items() if value)])


OLLAMA = Server("Ollama", "http://localhost:11434/v1", "llama3.1:8b", "run `ollama pull llama3.1:8b`")
_OLLAMA_SERVICE = Path("/usr/share/ollama/.ollama")  # the home of its Linux service


def installed_servers() -> Iterator[Server]:
    homes = [Path.home() / ".ollama", _OLLAMA_SERVICE]
    stores = [Path(named)] if (named := os.environ.get("OLLAMA_MODELS")) else [home / "models" for home in homes]
    if shutil.which("ollama") or any(map(os.path.isdir, homes + stores)):
        model = next((name for store in stores for name in _ollama_models(store)), "")
        yield Server(OLLAMA.name, OLLAMA.url, model, "start it") if model else OLLAMA
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"]
    if shutil.which("lms") or any(map(os.path.isdir, homes)):
        model = next((name for home in homes for name in _lm_studio_models(home / "models")), "")
        step = "run `lms server start`" if model else "load a model in it, run `lms server start`"
        yield Server("LM Studio", "http://localhost:1234/v1", model, step)


def _ollama_models(store: Path) -> Iterator[str]:
    for path in _found(store / "manifests", "*/*/*/*"):
        name = f"{path.parent.relative_to(store / 'manifests')}:{path.name}"
        with suppress(OSError, *DAMAGE):
            manifest = json.loads(read_file(path))
            config = json.loads(read_file(store / "blobs" / manifest["config"]["digest"].replace(":", "-")))
            local = any(layer["mediaType"].endswith(".model") for layer in manifest["layers"])  # not a cloud model
            if local and "bert" not in config.get("model_family", "") and "embed" not in name.lower():
                yield name.removeprefix("registry.ollama.ai/").removeprefix("library/")


def _lm_studio_models(store: Path) -> Iterator[str]:
    for path in _found(store, "*/*/*"):
        if path.suffix in (".gguf", ".safetensors") and "embed" not in path.parent.name.lower():
            yield path.parent.name.lower().removesuffix("-gguf")


def _found(folder: Path, pattern: str) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.glob(pattern))
    return []
