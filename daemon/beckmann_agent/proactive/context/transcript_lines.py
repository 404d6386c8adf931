"""One line of another agent's JSONL transcript, in the formats of Claude Code and OpenClaw."""

import json
import re
from dataclasses import dataclass
from typing import Any

_NOT_SPEECH = ("isMeta", "isCompactSummary", "isSidechain")
# What a harness puts into a user's message: command output, reminders and notices.
_INSERTED = re.compile(
    r"<((?:system-reminder|local-command-|command-|bash-|task-notification|ide_)[\w-]*)>.*?(?:</\1>|\Z)", re.DOTALL
)


@dataclass(frozen=True)
class Line:
    speaker: str = ""  # user or assistant
    text: str = ""
    tokens: int = 0  # of the window in use; 0 when not reported
    compaction: bool = False
    message: str = ""  # one reply may span several lines with the same id


def parse_line(data: bytes) -> Line | None:
    """None if it is not a JSON object. Types that we do not know, and tool output, give an empty Line."""
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    if any(record.get(mark) for mark in _NOT_SPEECH):
        return Line()
    if record.get("type") == "compaction" or record.get("subtype") == "compact_boundary":
        return Line(compaction=True)
    message = record.get("message")
    if record.get("type") not in ("user", "assistant", "message") or not isinstance(message, dict):
        return Line()
    role = message.get("role", record["type"])
    failed = message.get("model") == "<synthetic>" or message.get("stopReason") in ("error", "aborted")
    if role not in ("user", "assistant") or failed:
        return Line()
    text = _INSERTED.sub("", _prose(message.get("content"))).strip()
    tokens = _tokens(message.get("usage")) if role == "assistant" else 0
    return Line(role, text, tokens, message=str(message.get("id", "")))


def _prose(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (block.get("text") for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(text for text in texts if isinstance(text, str))


def _tokens(usage: Any) -> int:
    def total(*names: str) -> int:
        return sum(count for name in names if isinstance(count := usage.get(name), int) and count > 0)

    if not isinstance(usage, dict):
        return 0
    return (
        total("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        or total("totalTokens")
        or total("input", "output", "cacheRead", "cacheWrite")
    )
