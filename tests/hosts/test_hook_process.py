"""`beckmann hook` as a host runs it."""

import json

import pytest

from beckmann_agent.cli import hook
from beckmann_agent.storage.records import load_record


def test_the_daemon_answers_and_one_agents_capture_is_there_for_the_next(host, desk, beckmann):
    desk.start_thread()
    said = host.event("UserPromptSubmit", prompt="No, we use pnpm here, never npm.")
    assert hook._daemons_answer({"host": "codex", "data": said, "folder": "/"}) == ""
    host.write(".config/beckmann/config.toml", "only_the_daemon_can_answer = 1\n")
    answer = json.loads(beckmann("hook", "gemini", stdin=host.event("SessionStart")).stdout)["hookSpecificOutput"]
    assert answer["hookEventName"] == "SessionStart" and "we use pnpm here" in answer["additionalContext"]


def test_with_no_daemon_it_searches_by_words_and_downloads_nothing(host, beckmann, monkeypatch):
    host.write("self-improving/projects/shop.md", "- Webhooks are retried for three days.\n")
    for name in ("EMBEDDER", "RERANKER", "MODEL__BACKEND"):
        monkeypatch.delenv(f"BECKMANN_{name}")
    monkeypatch.setenv("BECKMANN_CACHE_DIR", str(host.home / "cache"))
    event = host.event("UserPromptSubmit", prompt="Are webhooks retried? From now on use tabs.")
    assert "three days" in beckmann("hook", "claude", stdin=event).stdout
    assert ("From now on use tabs.", "shop") in host.captured() and not (host.home / "cache").exists()


@pytest.mark.logs_errors("hook")
@pytest.mark.parametrize(
    ("arguments", "config", "stdin", "fault"),
    [
        (["gemini"], "hot_limt = 5", '{"hook_event_name": "SessionStart"}', "Unknown setting hot_limt"),
        (["claude", "--odd"], "", "not JSON", "no JSON object"),
        ([], "", "{}", "There is no host"),
    ],
)
def test_whatever_is_wrong_it_exits_with_0_and_status_has_the_fault(host, beckmann, arguments, config, stdin, fault):
    host.write(".config/beckmann/config.toml", config)
    assert beckmann("hook", *arguments, stdin=stdin).stdout == ("{}\n" if "gemini" in arguments else "")
    assert fault in load_record(host.home / ".local/state/beckmann/last-error.json")["message"]


def test_a_flush_in_a_hook_never_blocks_a_compaction(host, beckmann):
    assert "Nothing new" in beckmann("flush", "--transcript", "-", stdin='{"transcript_path": "/no/file"}').stdout
    host.write(".config/beckmann/config.toml", "hot_limt = 5")
    assert "hot_limt" in beckmann("flush", "--transcript", "-", stdin='{"transcript_path": null}', code=1).stderr
