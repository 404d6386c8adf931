"""A Claude Code or OpenClaw transcript, followed line by line: what to write as its window fills. No files here."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from beckmann_agent.language.messages import own_words
from beckmann_agent.proactive.context import thresholds
from beckmann_agent.proactive.context.exchange import asked_note
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.workspace.daily import COMPACTED, CONTEXT, SUMMARY, Note
from beckmann_agent.proactive.workspace.prose import cleaned

_NOT_SPEECH = ("isMeta", "isCompactSummary", "isSidechain")
# What a harness puts into a user's message: command output, reminders and notices.
_INSERTED = re.compile(
    r"<((?:system-reminder|local-command-|command-|bash-|task-notification|ide_)[\w-]*)>.*?(?:</\1>|\Z)", re.DOTALL
)
_MOST_HELD = 300
_MOST_ANSWER = 2000
_NARRATION = re.compile(r"(?:(?:Now,? |First,? )?(?:[Ll]et me|I'll|I will) [^\n]{0,160}|[^\n]{0,160}:)\Z")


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


@dataclass
class Session:
    inode: int = 0
    offset: int = 0
    last_bytes: str = ""  # a hash of what precedes the offset, which tells a rewritten file from a longer one
    level: int = 0
    tokens: int = 0
    exchanges: int = 0
    question: str = ""
    answer: str = ""
    message: str = ""
    held: list[Note] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)

    @classmethod
    def load(cls, record: dict[str, Any]) -> "Session":
        return cls(**{**record, "held": [Note(**note) for note in record.get("held", ())]})

    def take(self, line: Line, window: int) -> list[Note]:
        """The notes that this line makes due."""
        if line.compaction:
            return self._compacted()
        if line.text:
            self._hear(line.speaker, cleaned(line.text), line.message)
        self.tokens = line.tokens or self.tokens
        reached = thresholds.level(self.tokens, window)
        notes = []
        if reached > self.level:
            self.level = reached
            self.end_exchange()
            notes.append(Note(CONTEXT, f"Passed {reached}% of the window, at {self.tokens:,} tokens."))
            if reached == thresholds.EMERGENCY:
                counts = thresholds.tally(Counter(self.labels))
                notes.append(Note(SUMMARY, f"{self.exchanges} exchanges fill {self.tokens:,} tokens. Noted: {counts}."))
        due, self.held = thresholds.due(self.held, self.level if len(self.held) < _MOST_HELD else thresholds.EMERGENCY)
        return notes + due

    def drain(self, level: int = thresholds.EMERGENCY) -> list[Note]:
        """What is due at that level, without waiting for the exchange to end."""
        if level == thresholds.EMERGENCY or (level and self.answer):
            self.end_exchange()
        due, self.held = thresholds.due(self.held, level)
        return due

    def end_exchange(self) -> None:
        if self.question or self.answer:
            facts = extract(self.question) + extract(self.answer, "assistant")
            self.held.append(asked_note(self.question, self.answer, facts))
        self.question = self.answer = ""

    def _hear(self, speaker: str, text: str, message: str) -> None:
        if speaker == "user":
            text = own_words(text)
            self.end_exchange()
            self.exchanges += 1
            self.question = text
        elif message and message == self.message:
            self.answer = self.answer if text in self.answer else f"{self.answer}\n{text}"[:_MOST_ANSWER]
        elif not _NARRATION.match(text):  # the last message of a turn has its outcome
            self.answer, self.message = text[:_MOST_ANSWER], message
        for note in extract(text, speaker):
            self.held.append(note)
            self.labels[note.label] = self.labels.get(note.label, 0) + 1

    def _compacted(self) -> list[Note]:
        loss = f"Dropped the wording of {self.exchanges} exchanges ({self.tokens:,} tokens) and their tool output."
        notes = [*self.drain(), Note(COMPACTED, loss)]
        self.level = self.tokens = self.exchanges = 0
        self.labels = {}
        return notes
