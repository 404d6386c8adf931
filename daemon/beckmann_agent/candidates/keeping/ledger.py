"""Every candidate and decision, kept beside memory so that neither state_dir nor the outbox is needed.

A persona's sightings, which hold its questions, are in a journal of their own in that persona's folder.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from beckmann_agent.candidates.keeping.journal import VERSION, Journal, Line
from beckmann_agent.candidates.model import Candidate, Case, Sighting
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import checked_name

FILE_NAME = "extension-candidates.jsonl"


class Ledger:
    """Callers hold the memory lock, and call `sync` after taking it."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.memory_dir / FILE_NAME
        self._personas = settings.workspace_dir / "personas"
        self.epoch = 0  # rises when all is read anew
        self._reset()

    def _reset(self) -> None:
        self.epoch += 1
        self.candidates: dict[str, Candidate] = {}
        self.sightings: dict[str, Sighting] = {}
        self.touched: list[str] = []  # a candidate's id for each change, for those who keep an index
        self.sender = ""
        self._by_candidate: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self._journals = {self._path: Journal(self._path)}

    @property
    def revision(self) -> tuple[int, int]:
        return self.epoch, len(self.touched)

    def sync(self) -> None:
        """Take in what any process has written."""
        for path in sorted(self._personas.glob(f"*/{FILE_NAME}")):
            self._journal(path)
        for journal in list(self._journals.values()):
            if (lines := journal.news()) is None:
                self._reset()
                self.sync()
                return
            for line in lines:
                self._take(line)

    def current(self, candidate_id: str) -> Candidate | None:
        """The candidate, or the one that it was merged into."""
        candidate = self.candidates.get(candidate_id)
        return self.current(candidate.merged_into) if candidate and candidate.merged_into else candidate

    def sightings_of(self, candidate_id: str) -> Collection[Sighting]:
        return self._by_candidate[candidate_id].values()

    def case(self, candidate_id: str) -> Case:
        sightings = tuple(self.sightings_of(candidate_id))
        return Case.model_construct(candidate=self.candidates[candidate_id], sightings=sightings)

    def cases(self) -> list[Case]:
        """A candidate whose only sightings went with a deleted persona is left out."""
        return [self.case(each) for each in self.candidates if self._by_candidate[each]]

    def write(self, *changes: Candidate | Sighting) -> None:
        batches: dict[Path, list[Line]] = defaultdict(list)
        for change in changes:
            if isinstance(change, Candidate):
                batches[self._path].append(Line(version=VERSION, candidate=change))
            else:
                batches[self._path_of(change.persona)].append(Line(version=VERSION, sighting=change))
        for path, lines in batches.items():
            self._journal(path).append(lines)
        self.sync()

    def own_sender(self) -> str:
        """A random name, the same in every bundle from here, that says nothing about the user."""
        if not self.sender:
            self._journal(self._path).append([Line(version=VERSION, sender=secrets.token_hex(8))])
            self.sync()
        return self.sender

    def rewrite(self, change: Callable[[Line], Line | None], keep_unreadable: Callable[[str], bool]) -> None:
        for journal in self._journals.values():
            journal.rewrite(change, keep_unreadable)
        self._reset()
        self.sync()

    def _path_of(self, persona: str | None) -> Path:
        return self._personas / checked_name(persona, "persona") / FILE_NAME if persona else self._path

    def _journal(self, path: Path) -> Journal:
        return self._journals.get(path) or self._journals.setdefault(path, Journal(path))

    def _take(self, line: Line) -> None:
        self.sender = self.sender or line.sender or ""
        if candidate := line.candidate:
            self.candidates[candidate.id] = candidate
            self.touched.append(candidate.id)
        if sighting := line.sighting:
            if earlier := self.sightings.get(sighting.key):
                del self._by_candidate[earlier.candidate][sighting.key]
            self.sightings[sighting.key] = self._by_candidate[sighting.candidate][sighting.key] = sighting
            self.touched.append(sighting.candidate)
