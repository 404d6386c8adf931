"""From the former default model to the present one. The engine is replaced by one that copies and says its name."""

import json
import subprocess
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from beckmann_agent.models.hub import Models
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.models.running import local
from beckmann_agent.models.running.store import FORMER_DEFAULT, MANIFEST, checksum, locate
from beckmann_agent.models.status import model_status
from beckmann_agent.models.worker import prepare
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.service.setup.doctor import examine
from beckmann_agent.settings import load_settings
from tests.support.daemon import wait_for

OLD, NEW = "SmolLM2-1.7B-Instruct", "granite-3.3-2b-instruct"
PROMPT = Prompt("", "Who are you?", 5)


class World:
    def __init__(self, stack, tmp_path):
        self.stack, self.tmp_path = stack, tmp_path
        self.downloads, self.workers, self.arrived, self.refused = [], set(), threading.Event(), False

    def open(self, daemon=False):
        settings = load_settings()
        models = Models(settings, daemon=daemon, notice=Outbox(settings.outbox_dir).notice)
        return self.stack.enter_context(closing(models))

    def fetch(self, model, report):
        self.downloads.append(model.name)
        if self.refused:
            raise ModelUnavailableError("The model hub answered 503.")
        assert self.arrived.wait(30)
        (self.tmp_path / "model.bin").write_text(model.name)
        return self.tmp_path

    def convert(self, kind, source, target):
        (target / "weights").write_bytes((source / "model.bin").read_bytes())
        return {}

    def child(world, role, folder, **_):
        class Worker:
            def call(self, request, on_text):
                if role == "prepare":
                    return prepare.prepare(request, on_text)
                world.workers.add(self)
                on_text(Path(folder, "weights").read_text())
                counts = ("tokens_read", "prompt_tokens", "completion_tokens", "reading_seconds", "writing_seconds")
                return dict.fromkeys(counts, 2) | {"cut_off": False, "prompt_cut": False, "device": "CUDA"}

            def reap(self):
                pass

            def dismiss(self):
                world.workers.discard(self)

            close = dismiss

        return Worker()


@pytest.fixture
def world(home, tmp_path, monkeypatch):
    for name, value in {"MODEL__BACKEND": "embedded", "CACHE_DIR": tmp_path / "my cache", "RERANKER": "none"}.items():
        monkeypatch.setenv(f"BECKMANN_{name}", str(value))
    with ExitStack() as stack:
        world = World(stack, tmp_path)
        monkeypatch.setattr(local, "Child", world.child)
        monkeypatch.setattr(prepare, "fetch", world.fetch)
        monkeypatch.setattr(prepare, "convert", world.convert)
        world.first = load_settings().cache_dir / "models" / f"{OLD}-5a077fb1-v1"
        world.first.mkdir(parents=True)
        (weights := world.first / "model.bin").write_text(OLD)
        facts = {"sizes": {"model.bin": len(OLD)}, "checksums": {"model.bin": checksum(weights)}}
        (world.first / MANIFEST).write_text(json.dumps(facts))
        yield world
        world.arrived.set()


def notices():
    return {path.name: path.read_text() for path in load_settings().outbox_dir.glob("*.notice.md")}


def test_a_command_answers_with_the_old_model_and_tells_once(world, capsys, beckmann):
    assert (model_status(load_settings()).name, model_status(load_settings()).state) == (OLD, "downloaded")
    for _ in range(2):
        models = world.open()
        assert models.language.complete(PROMPT).text == models.language.name == OLD
        assert models.repair() == []
    (page,) = notices().values()
    assert "5.1 GB" in page and f'name = "{FORMER_DEFAULT}"' in page
    assert capsys.readouterr().err.count(page) == 1
    assert world.downloads == []
    assert f"{OLD} (embedded): ready; ran on CUDA" in beckmann("status").stdout
    assert json.loads(beckmann("status", "--json").stdout)["model"]["device"] == "CUDA"


def test_a_daemon_changes_over_and_shows_how_to_free_the_space(world):
    daemon = world.open(daemon=True)
    daemon.start()
    command = world.open()
    assert command.language.complete(PROMPT).text == OLD
    wait_for(lambda: model_status(load_settings()).coming.endswith("preparing"))
    world.arrived.set()
    wait_for(lambda: model_status(load_settings()).name == NEW)
    assert command.language.name == OLD  # for the foot of what has just been written
    daemon.release_idle()
    assert not world.workers
    assert command.language.complete(PROMPT).text == command.language.name == daemon.language.name == NEW
    assert (world.downloads, len(notices()), world.first.exists()) == ([NEW], 2, True)
    (shown,) = (check.remedy.splitlines()[-1] for check in examine() if check.remedy.startswith("To free"))
    assert shown in notices()["new-model-ready.notice.md"]
    subprocess.run(shown, shell=True, check=True)
    assert list(world.first.parent.glob("[!.]*")) == [locate("language", "", load_settings().cache_dir).folder]


def test_a_failed_download_stays_in_status_while_the_old_model_answers(world):
    world.refused = True
    daemon = world.open(daemon=True)
    daemon.start()
    wait_for(lambda: "503" in model_status(load_settings()).coming)
    assert daemon.language.complete(PROMPT).text == OLD
    status = model_status(load_settings())
    assert (status.state, "503" in status.coming) == ("ready", True)


def test_a_named_model_is_kept_without_a_download_or_a_notice(world, monkeypatch):
    monkeypatch.setenv("BECKMANN_MODEL__NAME", FORMER_DEFAULT)
    assert not [check for check in examine() if "rm -r" in check.remedy]
    daemon = world.open(daemon=True)
    daemon.start()
    assert daemon.language.complete(PROMPT).text == OLD
    assert (world.downloads, notices()) == ([], {})


def test_a_damaged_old_model_is_neither_carried_over_nor_downloaded(world):
    (world.first / "model.bin").write_text(OLD.lower())
    assert [check.name for check in examine() if "is damaged" in check.finding] == ["model"]
    with pytest.raises(ModelUnavailableError, match="is damaged"):
        world.open().language.complete(PROMPT)
    assert world.downloads == []
