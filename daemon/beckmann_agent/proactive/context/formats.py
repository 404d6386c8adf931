"""One record of a Claude Code, Codex, Gemini CLI or OpenClaw transcript: who said what, and how full the window is."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

RECALLED = "beckmann-memory"  # the tag around what our hooks put into a conversation
HOSTS_READ = "Transcripts of Claude Code, Codex, Gemini CLI and OpenClaw are read."
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isSidechain")
# What a host puts into a user's message: command output, reminders, start-up files and what hooks add.
_INSERTED = re.compile(
    rf"(?P<alone>(?<![^\n]))?<(?P<tag>(?:system-reminder|local-command-|command-|bash-|task-notification|teammate-|ide_|{RECALLED}|hook_"
    r"|(?:session|environment)_context|user_instructions|user_shell_|turn_aborted|state_snapshot)[\w-]*)"
    r"(?: [^<>]*)?>.*?(?:</(?P=tag)>|(?(alone)\Z|(?!)))"
    r"|\[Request interrupted by user[^\]]*\]|(?:--- Content from referenced files ---|\A\[OpenClaw [a-z ]+\]).*",
    re.DOTALL,
)
_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)
_COMMAND = re.compile(r"\A\s*/[\w:-]+(?:\s+|\Z)")
_CLAUDE = re.compile(r"claude-(?:opus|sonnet|fable)-(\d+)(?:[-.](\d)(?!\d))?")
_LARGE_WINDOW = 1_000_000
Record = dict[str, Any]


@dataclass(frozen=True)
class Line:
    speaker: str = ""  # user or assistant
    text: str = ""
    tokens: int = 0  # of the window in use; 0 when not reported
    compaction: bool = False
    message: str = ""  # one message may span several lines with the same id
    window: int = 0  # as the record states it
    model_window: int = 0  # as the model's name suggests
    folder: str = ""  # the working folder
    time: str = ""
    known: bool = field(default=True, compare=False)  # False for a record of no host's

    def is_from(self, since: datetime | None) -> bool:
        """Whether it was written then or later, or does not say."""
        with suppress(ValueError, OverflowError):
            return since is None or datetime.fromisoformat(self.time).astimezone() >= since
        return True


def parse_line(data: bytes) -> Line | None:
    """None if it is not a JSON object. Tool output and a host's own bookkeeping give an empty Line."""
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    if any(record.get(mark) for mark in _NOT_SPEECH):
        return Line()
    if record.get("subtype") == "compact_boundary":
        return Line(compaction=True)
    if (read := _READERS.get(str(record.get("type")))) is None:
        return Line(known="sessionId" in record or "$set" in record)
    line = read(record)
    folder = line.folder or (_text(record.get("cwd")) if line.text else "")  # OpenClaw's header names its own workspace
    return replace(line, folder=folder, time=_text(record.get("timestamp")))


def typed(message: str) -> str:
    """What the user typed of a message that stands under their role. Of a slash command, its words."""
    return _COMMAND.sub("", _INSERTED.sub("", _ARGUMENTS.sub(r"\1", message))).strip()


def _message(record: Record) -> Line:
    """Claude Code's and OpenClaw's."""
    message = record.get("message")
    if not isinstance(message, dict):
        return _gemini(record) if record["type"] == "user" and "id" in record else Line(known=False)
    role = message.get("role", record["type"])
    failed = message.get("model") == "<synthetic>" or message.get("stopReason") in ("error", "aborted")
    if role not in ("user", "assistant") or failed or not _is_from_a_person(record, message):
        return Line()
    tokens = _tokens(_table(message.get("usage"))) if role == "assistant" else 0
    line = _said(role, message.get("content"), message.get("id"))
    return replace(line, tokens=tokens, model_window=_window_of(message.get("model")))


def _attachment(record: Record) -> Line:
    """What is typed while Claude Code works has no other record."""
    attached = _table(record.get("attachment"))
    is_prompt = attached.get("type") == "queued_command" and attached.get("commandMode", "prompt") == "prompt"
    is_typed = is_prompt and not attached.get("isMeta") and _is_from_a_person(attached, {})
    return _said("user", attached.get("prompt")) if is_typed else Line()


def _codex_event(record: Record) -> Line:
    payload = _table(record.get("payload"))
    kind, item = payload.get("type"), _table(payload.get("item"))
    if kind == "token_count":
        info = _table(payload.get("info"))
        used = _total(_table(info.get("last_token_usage")), "input_tokens")
        return Line(tokens=used, window=_total(info, "model_context_window"))
    if kind == "item_completed" and item.get("type") in ("UserMessage", "AgentMessage"):
        return _said("user" if item["type"] == "UserMessage" else "assistant", item.get("content"))
    if kind in ("user_message", "agent_message"):  # before items
        return _said("user" if kind == "user_message" else "assistant", payload.get("message"))
    return Line()


def _codex_folder(record: Record) -> Line:
    return Line(folder=_text(_table(record.get("payload")).get("cwd")))


def _gemini(record: Record) -> Line:
    content = record.get("displayContent") or record.get("content")
    line = _said("user" if record["type"] == "user" else "assistant", content, record.get("id"))
    return replace(line, tokens=_total(_table(record.get("tokens")), "input"), model_window=_LARGE_WINDOW)


def _said(role: str, content: object, message: object = "") -> Line:
    if isinstance(content, list):
        blocks = (_table(block) for block in content)
        spoken = (each for each in blocks if str(each.get("type", "text")).lower() == "text" and "thought" not in each)
        content = "\n".join(each["text"] for each in spoken if isinstance(each.get("text"), str))
    text = _text(content)
    text = typed(text) if role == "user" else _INSERTED.sub("", text) if "<" in text else text
    return Line(role, text.strip(), message=str(message or ""))


def _is_from_a_person(record: Record, message: Record) -> bool:
    """Other sessions, timers and strangers in a chat also write under the user's role."""
    kinds = (_table(record.get("origin")).get("kind"), _table(message.get("provenance")).get("kind"))
    is_owner = _table(message.get("__openclaw")).get("senderIsOwner") is not False
    return is_owner and all(kind in (None, "human", "external_user") for kind in kinds)


def _window_of(model: object) -> int:
    """Claude's transcripts do not state it. Models from 4.6 on have the large one, Haiku apart."""
    found = _CLAUDE.search(_text(model))
    return _LARGE_WINDOW if found and (int(found[1]), int(found[2] or 0)) >= (4, 6) else 0


def _tokens(usage: Record) -> int:
    return (
        _total(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        or _total(usage, "totalTokens")
        or _total(usage, "input", "output", "cacheRead", "cacheWrite")
    )


def _total(table: Record, *names: str) -> int:
    return sum(count for name in names if isinstance(count := table.get(name), int) and count > 0)


def _table(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


_READERS: dict[str, Callable[[Record], Line]] = {
    **dict.fromkeys(("user", "assistant", "message"), _message),
    "attachment": _attachment,
    "event_msg": _codex_event,
    **dict.fromkeys(("session_meta", "turn_context"), _codex_folder),
    "gemini": _gemini,
    **dict.fromkeys(("compaction", "compacted"), lambda _: Line(compaction=True)),
    **dict.fromkeys(("session", "summary", "file-history-snapshot"), lambda _: Line()),
}
