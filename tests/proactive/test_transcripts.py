import json
import os

import pytest

from beckmann_agent.proactive.context.formats import Line, parse_line


def user(content, **extra):
    return json.dumps({"type": "user", "message": {"role": "user", "content": content}, **extra}) + "\n"


def assistant(text, tokens, **extra):
    usage = {"input_tokens": 4, "cache_read_input_tokens": tokens - 4, "output_tokens": 900}
    message = {"id": str(tokens), "role": "assistant", "content": [{"type": "text", "text": text}], "usage": usage}
    return json.dumps({"type": "assistant", "message": message, **extra}) + "\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "sessions").mkdir()
    return tmp_path / "sessions" / "a.jsonl"


@pytest.fixture
def grow(start, file, clock):
    """Append to the transcript and let a freshly started agent look at it, twice."""

    def grow(text):
        with file.open("a") as opened:
            opened.write(text)
        agent = start(transcripts=[file.parent], transcript_window=1000)
        for _ in range(2):
            agent.parts.proactive.transcripts.follow(clock.advance(minutes=1))

    return grow


@pytest.mark.parametrize("rotated_name", ["a.jsonl.1", "old.jsonl"])
def test_a_growing_cut_and_rotated_transcript_is_flushed_once_at_each_threshold(grow, file, notes, model, rotated_name):
    grow(user("We chose bar charts. Priya will draw them. Which colours suit?") + assistant("Blue suits.", 200))
    assert "We chose bar charts." in notes() and "colours" not in notes()
    line = assistant("Axes start at zero.", 550)
    grow(user("Where do axes start?") + line[:40])
    assert "50%" not in notes()
    grow(line[40:] + line)
    assert "colours" in notes() and "Axes start at zero." in notes() and "Priya" not in notes()
    grow(user([{"type": "tool_result", "content": "We decided on TOOL OUTPUT"}]) + assistant("Drawn.", 720))
    assert "Action item (Priya)" in notes() and "Summary" not in notes()
    grow(assistant("A subagent chose this.", 990, isSidechain=True) + user("And legends?"))
    assert "85%" not in notes()
    grow(assistant("Legends go right.", 870) + assistant("Legends go right.", 880))
    with file.open("a") as opened:
        opened.write(user("I need to email the printer."))
    file.rename(file.with_name(rotated_name))
    grow(user("We chose bar charts. We picked serif fonts.") + assistant("Noted.", 100))
    for once in ("50%", "70%", "85%", "Summary", "bar charts", "Priya will", "Legends go", "printer", "serif", "zero"):
        assert notes().count(once) == 1, once
    assert "TOOL OUTPUT" not in notes() and "subagent" not in notes() and model.prompts == []


def test_a_compaction_flushes_and_starts_the_count_again(grow, notes):
    boundary = json.dumps({"type": "system", "subtype": "compact_boundary"}) + "\n"
    grow(
        user("I need to fix the axis.") + assistant("Yes.", 600) + boundary + user("We chose X.", isCompactSummary=True)
    )
    assert "fix the axis" in notes() and "Compacted" in notes() and "chose X" not in notes()
    grow(user("More?") + assistant("More.", 510))
    assert notes().count("Passed 50%") == 2


def test_a_file_rewritten_in_place_is_read_from_its_start(grow, file, notes):
    grow(user("I need to fix the axis."))
    file.write_text("")
    grow(user("We picked serif fonts for all of the headings and captions."))
    assert "fix the axis" in notes() and "serif" in notes()


def test_the_timed_flush_waits_until_a_conversation_is_quiet(start, file, clock, notes):
    reply = (
        assistant("Let me read the file.", 90) + assistant("The axis is fixed.", 100) + assistant("It was log.", 100)
    )
    file.write_text(user("Why is the axis odd?") + reply)
    os.utime(file, (clock().timestamp(),) * 2)
    agent = start(transcripts=[file.parent / "*.jsonl"], transcript_window=1000)
    assert agent.parts.proactive.flush(clock()) == []
    agent.parts.proactive.flush(clock.advance(hours=2))
    assert "Why is the axis odd? → Answer (unverified): The axis is fixed. It was log.\n" in notes()


def test_old_transcripts_are_left_alone(grow, file, notes):
    old = file.with_name("old.jsonl")
    old.write_text(user("We chose pie charts."))
    os.utime(old, (0, 0))
    grow("")
    assert notes() == ""


def test_openclaw_lines():
    def line(**message):
        return parse_line(json.dumps({"type": "message", "message": message}).encode())

    usage = {"input": 1, "output": 2, "cacheRead": 3, "cacheWrite": 4}
    assert line(role="assistant", content="Hi", usage=usage) == Line("assistant", "Hi", 10)
    assert line(role="assistant", usage=usage | {"totalTokens": 50}).tokens == 50
    assert line(role="assistant", usage=usage, stopReason="aborted") == line(role="toolResult", content="x") == Line()
    assert line(role="user", content=[7, {"type": "text", "text": None}], usage="odd") == Line("user")
    assert parse_line(b'{"type":"compaction","summary":"x"}').compaction


def test_the_command_flushes_once_for_a_hook(beckmann, file, notes):
    file.write_text(user("I need to fix the axis. My password is hunter22.") + assistant("Done.", 10) + '{"type":')
    assert "Added to" in beckmann("flush", "--transcript", file).stdout
    hook = json.dumps({"transcript_path": str(file)})
    assert beckmann("flush", "--transcript", "-", stdin=hook).stdout == "Nothing new to flush.\n"
    assert notes().count("fix the axis") == 1 and "hunter22" not in notes()
    assert "no transcript" in beckmann("flush", "--transcript", file.parent / "b", code=2).stderr
