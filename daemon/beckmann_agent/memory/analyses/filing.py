"""What is filed of an analysis, and where one waits that cannot be filed yet."""

import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from beckmann_agent.language.needle import Needle
from beckmann_agent.memory.analyses.stored import Status, StoredAnalysis, read_analysis
from beckmann_agent.scope import Copy, Scope, holding
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.records import Fields, read_record, save_record

_DOMAINS: dict[str, str | None] = {"epistemological": None, "none": "general"}  # None: broad enough for hot memory


@dataclass(frozen=True)
class Finished:
    stored: StoredAnalysis  # without an id until it has its file
    source: str  # the graph's release
    replaced: Sequence[str] = ()  # the ids of earlier analyses of the same question

    @property
    def domain(self) -> str | None:
        return _DOMAINS.get(self.stored.category, self.stored.category)

    @property
    def record(self) -> str:
        """For `corrections.md`."""
        return _record(self.stored, self.source)


def written_for(scope: Scope, question_id: str) -> StoredAnalysis | None:
    found = map(read_analysis, reversed(markdown_files(scope.analyses, deep=False)))
    return next((stored for stored in found if stored and stored.question_id == question_id), None)


def reflection(context: str, finding: str, lesson: str) -> str:
    return f"CONTEXT: {inline(context)}\nREFLECTION: {inline(finding)}\nLESSON: {inline(lesson)}"


def _record(stored: StoredAnalysis, source: str) -> str:
    kind = "general" if stored.category == "none" else stored.category
    record = (
        f"[{stored.id}]\nQuestion type: {kind}\n"
        f"Graph nodes used: {inline(', '.join(stored.nodes))}\n"
        f"Key insight: {inline(stored.key_insight)}\n"
        f"New actual level: {inline(stored.new_level)}\n"
        f"Source: {inline(source)}\n"
        f"Tags: #beckmann, #{kind}\n"
        "Status: tentative — promote after 3x validation"
    )
    thought = reflection(f"Beckmann analysis — {kind}", stored.reflection, stored.lesson)
    conflict = f"- #conflict Analysis {stored.id} disagrees with this hot line, which stays: "
    return "\n\n".join([record, thought, *(conflict + inline(shorten(line, 300)) for line in stored.conflicts)])


class Unfiled:
    """They are held in this process, since no disk may have room, and saved in `state_dir` for any other. A `Store`."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir / "unfiled"
        self._unsaved: dict[Path, Finished] = {}
        self._lock = threading.Lock()

    def hold(self, scope: Scope, finished: Finished) -> None:
        with self._lock:
            self._unsaved[self._path(scope, finished.stored.question_id)] = finished

    def save(self) -> None:
        with self._lock:
            for path, finished in list(self._unsaved.items()):
                save_record(path, asdict(finished))
                del self._unsaved[path]

    def waiting(self, scope: Scope) -> list[Finished]:
        """Oldest first."""
        folder = self._folder / scope.snapshot_name
        with self._lock:
            saved = {path: found for path in folder.glob("*.json") if (found := read_record(path, _finished))}
            held = {path: finished for path, finished in self._unsaved.items() if path.parent == folder}
        return sorted((saved | held).values(), key=lambda finished: finished.stored.created)

    def drop(self, scope: Scope, question_id: str) -> None:
        self._drop(self._path(scope, question_id))

    def copies(self, scope: Scope, needle: Needle) -> list[Copy]:
        folders = scope.snapshot_name if scope.persona else "*"
        with self._lock:
            held = [
                Copy(path)
                for path, finished in self._unsaved.items()
                if path.parent.match(folders) and any(needle(str(value)) for value in vars(finished.stored).values())
            ]
        return [*held, *holding(needle, self._folder.glob(f"{folders}/*.json*"))]

    def forget(self, scope: Scope, needle: Needle) -> None:
        for copy in self.copies(scope, needle):
            self._drop(copy.file)

    def _drop(self, path: Path) -> None:
        with self._lock:
            self._unsaved.pop(path, None)
            if path.exists():
                path.unlink(missing_ok=True)

    def _path(self, scope: Scope, question_id: str) -> Path:
        return self._folder / scope.snapshot_name / f"{Path(question_id).name}.json"


def _finished(record: Fields) -> Finished:
    stored = StoredAnalysis(**record["stored"])
    return Finished(replace(stored, status=Status(stored.status)), record["source"], record["replaced"])
