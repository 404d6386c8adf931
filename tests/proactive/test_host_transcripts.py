import json

import pytest

from beckmann_agent.errors import BeckmannError
from tests.support import transcripts

TURNS = [("user", "We chose bar charts. Which colours suit?"), ("assistant", "Blue suits them.")]


@pytest.mark.parametrize("shape", ["claude", "codex", "gemini", "openclaw"])
def test_each_hosts_transcript_is_flushed_once_and_without_what_nobody_typed(start, home, notes, shape):
    (folder := home / "shop").mkdir()
    (file := home / "gemini/chats/a.jsonl").parent.mkdir(parents=True)
    if shape == "openclaw":
        file = transcripts.openclaw(home, TURNS)
    else:
        file.write_text(getattr(transcripts, shape)(TURNS, folder))
        (home / "gemini/.project_root").write_text(str(folder) if shape == "gemini" else "")
    agent, tag = start(), "" if shape == "openclaw" else " [project shop]"
    assert agent.flush(file) and not agent.flush(file)
    assert [line[8:] for line in notes().splitlines() if line.startswith("- ")] == [
        f"Decision{tag}: We chose bar charts.",
        f"Asked{tag}: Which colours suit? → Answer (unverified): Blue suits them.",
    ]


def test_the_pattern_for_openclaws_former_files_follows_its_database(start, home, notes, clock):
    agent = start(transcripts=[home / ".openclaw/agents/*/sessions/*.jsonl"])
    for text in ("We chose bar charts.", "We picked serif fonts."):
        transcripts.openclaw(home, [("user", text)])
        agent.parts.proactive.transcripts.follow(clock())
    assert notes().count("bar charts") == notes().count("serif") == 1


@pytest.mark.parametrize(("name", "passed"), [("claude-opus-5-6", False), ("claude-sonnet-4-20250514", True)])
def test_the_window_follows_the_model(start, home, notes, name, passed):
    message = {"role": "assistant", "model": name, "content": "Done.", "usage": {"input_tokens": 175_000}}
    (home / "a.jsonl").write_text(json.dumps({"type": "assistant", "message": message}) + "\n")
    start().flush(home / "a.jsonl")
    assert ("Passed 85%" in notes()) == passed


def test_a_window_that_the_host_states_wins(start, home, notes):
    (home / "a.jsonl").write_text(transcripts.codex(TURNS, tokens=720))
    start(transcript_window=200_000).flush(home / "a.jsonl")
    assert "Passed 70%" in notes()


@pytest.mark.logs_errors("known kind|Nothing matches|cannot be read as")
def test_what_cannot_be_followed_is_named(start, home, clock):
    agent = start(transcripts=[home / "none/*.jsonl"])
    for name, cause in (("a.jsonl", "a.jsonl has no record of a known kind"), ("a.sqlite", "a.sqlite cannot be read")):
        (home / name).write_text('{"speaker": "me", "text": "We chose bar charts."}\n' * 9)
        with pytest.raises(BeckmannError, match=cause):
            agent.flush(home / name)
    agent.flush()
    assert "Nothing matches" in agent.parts.faults.last()["message"]


def test_openclaws_workspace_gets_no_retired_file_and_its_superseded_directives_stay_out(start, settings):
    (workspace := settings.workspace_dir).mkdir(parents=True)
    (workspace / "IDENTITY.md").touch()
    mark = "<!-- observed: 2026-01-02 | status: {} -->\n\n- Always deploy with {}.\n"
    (workspace / "USER.md").write_text(mark.format("superseded", "Heroku") + mark.format("active", "Fly"))
    (workspace / "SESSION-STATE.md").write_text("- The task in hand is the zebra export.\n")
    agent = start()
    agent.parts.make_folders()
    identity = agent.parts.proactive.alignment.identity(agent.parts.main)
    assert "Fly" in identity and "Heroku" not in identity
    assert {"HEARTBEAT.md", "TOOLS.md", "REMINDERS.md"} & {path.name for path in workspace.iterdir()} == {
        "REMINDERS.md"
    }
    assert agent.search("zebra export")[0].file.endswith("SESSION-STATE.md")
