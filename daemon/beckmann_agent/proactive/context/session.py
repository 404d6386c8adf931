"""Another agent's transcript, followed line by line: what to write as its window fills. No files here."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from beckmann_agent.language.messages import own_words
from beckmann_agent.proactive.context import thresholds
from beckmann_agent.proactive.context.exchange import asked_note
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.context.formats import Line
from beckmann_agent.proactive.context.projects import Place
from beckmann_agent.proactive.workspace.daily import COMPACTED, CONTEXT, SUMMARY, Note
from beckmann_agent.proactive.workspace.prose import cleaned

_USUAL_WINDOW = 200_000
_MOST_HELD = 300
_MOST_ANSWER = 2000
_NARRATION = re.compile(r"(?:(?:Now,? |First,? )?(?:[Ll]et me|I'll|I will) [^\n]{0,160}|[^\n]{0,160}:)\Z")
_extracted = lru_cache(maxsize=8)(extract)  # once when a message is heard, and again when its exchange ends


@dataclass
class Session:
    inode: int = 0
    offset: int = 0  # in OpenClaw's database, the next row
    last_bytes: str = ""  # a hash of what precedes the offset, which tells a rewritten file from a longer one
    level: int = 0
    tokens: int = 0
    exchanges: int = 0
    question: str = ""
    answer: str = ""
    message: str = ""
    held: list[Note] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    window: int = 0  # as the host stated it
    model_window: int = 0
    folder: str = ""
    project: str = ""
    off: bool = False  # its folder is switched off
    known: bool = False  # whether any of its records was a host's

    @classmethod
    def load(cls, record: dict[str, Any]) -> "Session":
        return cls(**{**record, "held": [Note(**note) for note in record.get("held", ())]})

    def take(self, line: Line, window: int) -> list[Note]:
        """The notes that this line makes due. `window` is the setting, which yields to what the host states."""
        self.known = self.known or line.known
        self.window, self.model_window = line.window or self.window, line.model_window or self.model_window
        if self.off:
            return []
        if line.compaction:
            return self._compacted()
        if line.text and not (line.speaker == "user" and line.message and line.message == self.message):
            self._hear(line.speaker, cleaned(line.text), line.message)
        elif not line.tokens:
            return []
        self.tokens = line.tokens or self.tokens
        reached = thresholds.level(self.tokens, self.window or window or self.model_window or _USUAL_WINDOW)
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

    def move_to(self, folder: str, place: Place) -> None:
        if (place.project or "", place.off) != (self.project, self.off):
            self.end_exchange()
        self.folder, self.project, self.off = folder, place.project or "", place.off

    def drain(self, level: int = thresholds.EMERGENCY) -> list[Note]:
        """What is due at that level, without waiting for the exchange to end."""
        if level == thresholds.EMERGENCY or (level and self.answer):
            self.end_exchange()
        due, self.held = thresholds.due(self.held, level)
        return due

    def end_exchange(self) -> None:
        if self.question or self.answer:
            facts = _extracted(self.question, "user") + _extracted(self.answer, "assistant")
            self.held.append(replace(asked_note(self.question, self.answer, facts), project=self.project))
        self.question = self.answer = ""

    def _hear(self, speaker: str, text: str, message: str) -> None:
        if speaker == "user":
            text = own_words(text)
            self.end_exchange()
            self.exchanges += 1
            self.question, self.message = text, message
        elif message and message == self.message:
            joined = text if text.startswith(self.answer) else f"{self.answer}\n{text}"  # it may repeat as it grows
            self.answer = self.answer if text in self.answer else joined[:_MOST_ANSWER]
        elif not _NARRATION.match(text):  # the last message of a turn has its outcome
            self.answer, self.message = text[:_MOST_ANSWER], message
        for note in _extracted(text, speaker):
            self.held.append(replace(note, project=self.project))
            self.labels[note.label] = self.labels.get(note.label, 0) + 1

    def _compacted(self) -> list[Note]:
        loss = f"Dropped the wording of {self.exchanges} exchanges ({self.tokens:,} tokens) and their tool output."
        notes = [*self.drain(), Note(COMPACTED, loss)]
        self.level = self.tokens = self.exchanges = 0
        self.labels = {}
        return notes
