"""The notes that both programs are given: LoCoMo's turns, a few consecutive ones to a file."""

import itertools
from pathlib import Path

from benchmarks.conversations import Conversation, Question, Turn, markdown


class Notes:
    def __init__(self, conversations: list[Conversation], count: int) -> None:
        sessions = [
            (conversation.name, list(turns))
            for conversation in conversations
            for _, turns in itertools.groupby(conversation.turns, key=lambda turn: turn.when)
        ]
        shares = [1] * len(sessions)
        for _ in range(count - len(sessions)):
            shares[max(range(len(sessions)), key=lambda n: len(sessions[n][1]) / shares[n])] += 1
        self.files: dict[str, tuple[str, list[Turn]]] = {}
        for (name, turns), share in zip(sessions, shares, strict=True):
            for part in range(share):
                held = turns[len(turns) * part // share : len(turns) * (part + 1) // share]
                self.files[f"note-{len(self.files):04}.md"] = (name, held)
        self.questions = [(c.name, question) for c in conversations for question in c.questions]

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, (_, turns) in self.files.items():
            (folder / name).write_text(markdown(turns)[0].lstrip(), encoding="utf-8")

    def recall(self, conversation: str, question: Question, files: list[str]) -> float:
        """The share of the evidence turns that these files hold."""
        held = (self.files[name] for name in files if name in self.files)
        return question.recall(turn.id for owner, turns in held if owner == conversation for turn in turns)
