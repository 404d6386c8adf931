"""The `analyses/` folders: one file per deep answer, found again by the meaning of its question."""

import os
import re
import threading
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from beckmann_agent.errors import BeckmannError
from beckmann_agent.meaning.questions import surface_key
from beckmann_agent.models.protocol import Embedder
from beckmann_agent.outbox.result import Category
from beckmann_agent.settings import Settings
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.database import Database
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.text import read_text

if TYPE_CHECKING:
    from beckmann_agent.models.protocol import Vectors

FORMAT = 1
NEAREST = 6
_MIGRATIONS = (
    """CREATE TABLE questions (
        path TEXT, embedder TEXT, modified INTEGER, question_id TEXT, project TEXT, surface TEXT, vector BLOB,
        PRIMARY KEY (path, embedder))""",
)


@dataclass(frozen=True)
class StoredAnalysis:
    """The front matter of an analysis file, and its body as `answer`."""

    id: str
    question: str
    question_id: str = ""
    status: str = "tentative"
    category: Category = "none"
    project: str | None = None
    created: str = ""
    model: str = "none"
    graph: str = ""
    graph_version: str = ""
    graph_hash: str = ""
    key_insight: str = ""
    new_level: str = ""
    reflection: str = ""
    lesson: str = ""
    conflicts: list[str] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    path: list[list[str]] = field(default_factory=list)
    answer: str = ""

    @property
    def withdrawn(self) -> bool:
        return self.status.startswith(("withdrawn", "superseded"))


@dataclass(frozen=True)
class Match:
    file: Path
    stored: StoredAnalysis
    similarity: float


@dataclass(frozen=True)
class _Card:
    question_id: str
    project: str
    surface: str
    vector: "Vectors"


class Shelf:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = Database(settings.state_dir / "analyses.db", _MIGRATIONS)  # vectors and hashes, no text
        self._lock = threading.Lock()
        self._cards: dict[tuple[Path, str], dict[str, _Card | None]] = {}

    def folder(self, persona: str | None) -> Path:
        settings = self._settings
        return (settings.workspace_dir / "personas" / persona if persona else settings.memory_dir) / "analyses"

    def add(self, stored: StoredAnalysis, persona: str | None) -> Path:
        head = {item.name: getattr(stored, item.name) for item in fields(stored) if item.name != "answer"}
        shown = {"format": FORMAT} | {key: value for key, value in head.items() if value}
        path = self.folder(persona) / f"{stored.id}.md"
        write_new(path, f"{front_matter.render(shown)}\n{stored.answer}\n")
        return path

    def read(self, path: Path) -> StoredAnalysis | None:
        """None for a file that is gone, or is not an analysis of ours."""
        try:
            head, body = front_matter.split(read_text(path), as_written=True)
        except (BeckmannError, OSError):
            return None
        if not all(isinstance(head.get(key), str) for key in ("id", "question")) or not body.strip():
            return None
        known: dict[str, Any] = {item.name: head[item.name] for item in fields(StoredAnalysis) if head.get(item.name)}
        known["answer"] = body.strip()
        return StoredAnalysis(**known)

    def set_status(self, path: Path, status: str) -> None:
        if path.exists():
            line = front_matter.render({"status": status}).splitlines()[1]
            edit_text(path, lambda text: re.sub(r"(?m)^status:.*$", lambda _: line, text, count=1))

    def nearest(
        self, question_id: str, text: str, project: str | None, persona: str | None, embedder: Embedder
    ) -> list[Match]:
        """This scope's closest live analyses: the question's own, surface variants, then by cosine; newest first."""
        folder = self.folder(persona)
        with self._lock:
            cards = {name: card for name, card in self._refresh(folder, embedder).items() if card}
        cards = {name: card for name, card in cards.items() if card.project == (project or "").casefold()}
        if not cards:
            return []
        import numpy as np

        cosines = np.stack([card.vector for card in cards.values()]) @ embedder.embed([text])[0]
        surface = _surface(text)
        ranked = sorted(
            zip(cards.items(), cosines.tolist(), strict=True),
            key=lambda pair: (
                pair[0][1].question_id == question_id,
                pair[0][1].surface == surface,
                pair[1],
                pair[0][0],
            ),
            reverse=True,
        )
        matches: list[Match] = []
        for (name, card), cosine in ranked:
            exact = card.question_id == question_id or card.surface == surface
            if len(matches) == NEAREST or (cosine < 0.5 and not exact):
                break
            if (stored := self.read(folder / name)) and not stored.withdrawn:
                matches.append(Match(folder / name, stored, cosine))
        return matches

    def forget(self) -> None:
        """Drop every vector; those of the files that remain are made again."""
        with self._lock:
            self._cards.clear()
            self._database.execute("DELETE FROM questions")

    def close(self) -> None:
        self._database.close()

    def _refresh(self, folder: Path, embedder: Embedder) -> dict[str, _Card | None]:
        known = self._cards.get((folder, embedder.name), {})
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - no Path per file, on every question
        cards = {name: known.get(name) or self._card(folder / name, embedder) for name in names if name.endswith(".md")}
        self._cards[folder, embedder.name] = cards
        return cards

    def _card(self, path: Path, embedder: Embedder) -> _Card | None:
        import numpy as np

        try:
            key = (str(path), embedder.name, path.stat().st_mtime_ns)
        except OSError:
            return None
        rows = self._database.execute(
            "SELECT question_id, project, surface, vector FROM questions WHERE (path, embedder, modified) = (?, ?, ?)",
            key,
        )
        if rows:
            return _Card(rows[0][0], rows[0][1], rows[0][2], np.frombuffer(rows[0][3], dtype=np.float32))
        stored = self.read(path)
        if stored is None:
            return None
        vector = embedder.embed([stored.question])[0]
        card = _Card(stored.question_id, (stored.project or "").casefold(), _surface(stored.question), vector)
        self._database.execute(
            "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?, ?, ?, ?)",
            (*key, card.question_id, card.project, card.surface, vector.tobytes()),
        )
        return card


def _surface(question: str) -> str:
    return sha256(surface_key(question).encode()).hexdigest()[:16]
