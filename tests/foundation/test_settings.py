import re
import tomllib
from pathlib import Path

import pytest

from beckmann_agent.errors import UsageError
from beckmann_agent.service.setup.config import example, public_values
from beckmann_agent.settings import config_file, load_settings, setting_fields


def write_config(text, encoding="utf-8"):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_bytes(text.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_environment_wins_over_the_file_which_wins_over_defaults(home, monkeypatch, encoding):
    write_config('hot_limit = 50\r\nmemory_dir = "~/mémoire"\r\n[model]\r\nname = "a"\r\nconcurrency = 3\r\n', encoding)
    monkeypatch.setenv("BECKMANN_MODEL__NAME", "b")
    settings = load_settings()
    assert (settings.hot_limit, settings.memory_dir, settings.memory_quiet) == (50, home / "mémoire", 30)
    assert (settings.model.name, settings.model.concurrency) == ("b", 3)


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("90", 90),
        ("0.5", 0.5),
        ("1h 30m", 5400),
        ("7 days", 604800),
        ("PT2S", 2),
        ("01:30:00", 5400),
        ("00:90:00", 5400),
        ("PT1M", 60),
        ("P1M", 30 * 86400),
        ("P1M1D", 31 * 86400),
        ("p1h", 3600),
        ("1m", 60),
        ("1MIN", 60),
        ("1H30M", 5400),
        ("36:00:00", 129600),
    ],
)
def test_durations(monkeypatch, written, seconds):
    monkeypatch.setenv("BECKMANN_OFFER_TIMEOUT", written)
    assert load_settings().offer_timeout == seconds


def test_every_mistake_is_named_with_its_place_and_no_secret(monkeypatch, beckmann):
    write_config('hot_limt = 5\n[model]\napikey = "sk-very-secret"\n')
    monkeypatch.setenv("BECKMANN_MEMORY_QUIET", "soon")
    error = beckmann("status", code=2).stderr
    assert f"hot_limt in {config_file()}. Did you mean hot_limit?" in error
    assert "memory_quiet in environment variable BECKMANN_MEMORY_QUIET" in error
    assert "model.api_key?" in error
    assert "very-secret" not in error


def test_broken_toml_names_the_line():
    write_config("hot_limit = 50\ngraph = /a/b\n")
    with pytest.raises(UsageError, match="line 2"):
        load_settings()


def test_the_inbox_needs_a_folder_of_its_own(home):
    with pytest.raises(UsageError, match="same folder"):
        load_settings(inbox_dir=home / "a", outbox_dir=home / "a")


def test_the_example_config_is_the_settings_model(monkeypatch):
    text = (Path(__file__).parents[2] / "config/config.example.toml").read_text()
    assert text == example(), "run: scripts/beckmann config --example > config/config.example.toml"
    for name in ("BECKMANN_MODEL__BACKEND", "BECKMANN_EMBEDDER", "BECKMANN_RERANKER", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name)
    defaults = public_values(load_settings())
    uncommented = re.sub(r"(?m)^# (\w+ = )", r"\1", text)
    table = tomllib.loads(uncommented)
    assert {*(f"model.{key}" for key in table.pop("model")), *table} == set(setting_fields())
    write_config(uncommented)
    assert public_values(load_settings()) == defaults


@pytest.mark.parametrize("written", ["01:30", "P1M 1D", "P", "1 month", "1M", "6 M", "1M 2d"])
def test_an_unclear_duration_is_refused_by_name(monkeypatch, written):
    monkeypatch.setenv("BECKMANN_OFFER_TIMEOUT", written)
    with pytest.raises(UsageError, match="offer_timeout"):
        load_settings()


def test_the_file_is_decoded_like_any_other():
    write_config('graph = "/data/知识图谱/我的笔记.json"\n', "gbk")
    assert load_settings().graph == "/data/知识图谱/我的笔记.json"
    config_file().write_bytes(bytes(64))
    with pytest.raises(UsageError, match=r"config\.toml cannot be read"):
        load_settings()


def test_the_skills_other_folder_is_found_only_where_the_usual_one_is_missing(home):
    (other := home / "Clawic/data/self-improving").mkdir(parents=True)
    assert load_settings().memory_dir == other
    (home / "self-improving").mkdir()
    assert load_settings().memory_dir == home / "self-improving"
