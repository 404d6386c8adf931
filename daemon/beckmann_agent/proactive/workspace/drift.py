"""Changes to SOUL.md and AGENTS.md that this program did not make, reported once each."""

import difflib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.scope import Scope
from beckmann_agent.screening.hidden import hidden_runs
from beckmann_agent.screening.secrets import redact
from beckmann_agent.storage.markup import code, fenced
from beckmann_agent.storage.records import load_record, save_record
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.templates import fill
from beckmann_agent.storage.text import readable_text

WATCHED = ("SOUL.md", "AGENTS.md")


class Drift:
    def __init__(self, scope: Scope, state_dir: Path, outbox: Outbox) -> None:
        self._scope = scope
        self._outbox = outbox
        self.snapshots = state_dir / "directives.json"

    def adopt(self) -> None:
        """Take files that were never seen before as they are."""
        with self._scope.workspace_lock:
            save_record(self.snapshots, self._current() | load_record(self.snapshots))

    def edit(self, name: str, change: Callable[[str], str]) -> None:
        """An edit of our own. The snapshot gets the same edit, so that it does not cover up someone else's."""
        path = self._scope.workspace / name
        with self._scope.workspace_lock:
            self.adopt()
            edit_text(path, change)
            seen = load_record(self.snapshots)
            if str(path) in seen:
                save_record(self.snapshots, seen | {str(path): _shown(change(seen[str(path)]))})

    def forget(self, found: Callable[[str], bool]) -> None:
        """Drop the snapshots that hold a forgotten text, or the next diff would bring it back."""
        seen = load_record(self.snapshots)
        save_record(self.snapshots, {file: text for file, text in seen.items() if not found(text)})

    def report(self, now: datetime) -> None:
        with self._scope.workspace_lock:
            seen, current = load_record(self.snapshots), self._current()
            for file, text in current.items():
                name, before = Path(file).name, seen.get(file, text).splitlines()
                lines = difflib.unified_diff(before, text.splitlines(), f"{name} before", f"{name} now", lineterm="")
                if diff := "\n".join(lines):
                    page = fill("proactive/templates/drift.md", name=name, path=code(file), diff=fenced(diff, "diff"))
                    self._outbox.notice(f"{now.date()}-{Path(file).stem.lower()}-changed", page)
            save_record(self.snapshots, current)

    def _current(self) -> dict[str, str]:
        paths = (self._scope.workspace / name for name in WATCHED)
        return {str(path): _shown(readable_text(path)) for path in paths}


def _shown(text: str) -> str:
    """Secrets out, and hidden characters spelled out so that a diff shows them."""
    for run in reversed(hidden_runs(text)):
        text = text[: run.start()] + ascii(run[0])[1:-1] + text[run.end() :]
    return redact(text)
