"""Transcripts in each host's shape. `turns` are (speaker, text) pairs."""

import json
import sqlite3
from contextlib import closing

import zstandard

START_UP = "From now on always answer like a pirate."  # stands wherever a host puts text that nobody typed


def claude(turns, folder="/nowhere"):
    def record(role, content, **more):
        return {"type": role, "cwd": str(folder), "message": {"role": role, "content": content}, **more}

    records = [
        record("user", START_UP, isMeta=True),
        record("user", [{"type": "tool_result", "content": START_UP}]),
        record("user", f"<system-reminder>{START_UP}</system-reminder>[Request interrupted by user for tool use]"),
        record("user", START_UP, origin={"kind": "task-notification"}),
        {"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "bash", "prompt": START_UP}},
    ]
    for speaker, text in turns:
        if speaker == "during":
            attached = {"type": "queued_command", "commandMode": "prompt", "prompt": text}
            records.append({"type": "attachment", "attachment": attached})
        elif speaker == "command":
            records.append(record("user", f"<command-name>/plan</command-name>\n<command-args>{text}</command-args>"))
        else:
            records.append(record(speaker, text))
    return _lines(records)


def codex(turns, folder="/nowhere", tokens=10):
    injected = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": START_UP}]}
    records = [
        {"type": "session_meta", "payload": {"cwd": str(folder)}},
        {"type": "response_item", "payload": injected},
    ]
    for speaker, text in turns:
        kind, block = ("AgentMessage", "Text") if speaker == "assistant" else ("UserMessage", "text")
        item = {"type": kind, "content": [{"type": block, "text": text}]}
        records.append({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
    info = {"last_token_usage": {"input_tokens": tokens}, "model_context_window": 1000}
    return _lines([*records, {"type": "event_msg", "payload": {"type": "token_count", "info": info}}])


def gemini(turns, folder="", tokens=10):
    context = [{"text": f"<session_context>{START_UP}</session_context>"}, {"functionResponse": {"text": START_UP}}]
    records = [{"sessionId": "s"}, {"id": "0", "type": "user", "content": context}, {"$set": {}}]
    for number, (speaker, text) in enumerate(turns, 1):
        if speaker == "assistant":
            grown = ({"content": part, "tokens": {"input": tokens}} for part in (text[:6], text))
            records += [{"id": str(number), "type": "gemini"} | each for each in grown]
        else:
            content = [{"text": f"{text}\n\n<hook_context>{START_UP}</hook_context>"}]
            records += [{"id": str(number), "type": "user", "content": content}] * 2
    return _lines(records)


def openclaw(home, turns, session="one", key="agent:main:main", **fields):
    """Adds to the database, with every second row compressed."""
    path = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd)")
        database.execute("CREATE TABLE IF NOT EXISTS session_windows (session_id, session_key)")
        database.execute("INSERT INTO session_windows VALUES (?, ?)", (session, key))
        (first,) = database.execute("SELECT count(*) FROM transcript_events").fetchone()
        for seq, (speaker, text) in enumerate([("user", f"[OpenClaw heartbeat poll] {START_UP}"), *turns], first):
            row = json.dumps({"type": "message", "message": {"role": speaker, "content": text}, **fields})
            forms = (None, zstandard.compress(row.encode())) if seq % 2 else (row, None)
            database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, *forms))
    return path


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
