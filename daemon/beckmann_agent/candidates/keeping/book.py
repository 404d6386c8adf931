"""Every candidate and decision, kept beside memory so that neither state_dir nor the outbox is needed.

A persona's sightings, which hold its questions, are in a file of their own in that persona's folder.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Self

from beckmann_agent.candidates.model import Candidate, Case, Frozen, Sighting
from beckmann_agent.scope import Scope
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.lines import Lines

FILE_NAME = "extension-candidates.jsonl"


class Line(Frozen):
    """One change. A candidate replaces any earlier one with its id."""

    candidate: Candidate | None = None
    sighting: Sighting | None = None
    sender: str | None = None  # this installation's random name in bundles


class CandidateBook:
    """Use it while it is `locked`; `revision` and `cases` see to that themselves."""

    def __init__(self, main: Scope) -> None:
        self._main = main
        self.epoch = 0  # rises when all is read anew
        self._reset()

    def _reset(self) -> None:
        self.epoch += 1
        self.candidates: dict[str, Candidate] = {}
        self.sightings: dict[str, Sighting] = {}
        self.touched: list[str] = []  # a candidate's id for each change, for those who keep an index
        self.sender = ""
        self._by_candidate: dict[str, dict[str, Sighting]] = defaultdict(dict)
        self._files: dict[Scope, Lines[Line]] = {}

    @contextmanager
    def locked(self) -> Iterator[Self]:
        with self._main.lock:
            self._sync()
            yield self

    def revision(self) -> tuple[int, int]:
        with self.locked():
            return self.epoch, len(self.touched)

    def _sync(self) -> None:
        """Take in what any process has written."""
        for scope in dict.fromkeys([*self._main.reach, *self._files]):
            if (lines := self.file_of(scope).read_on()) is None:
                self._reset()
                self._sync()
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
        return Case(self.candidates[candidate_id], tuple(self.sightings_of(candidate_id)))

    def cases(self) -> list[Case]:
        """A candidate whose only sightings went with a deleted persona is left out."""
        with self.locked():
            return [self.case(each) for each in self.candidates if self._by_candidate[each]]

    def write(self, *changes: Candidate | Sighting) -> None:
        lines = (Line(candidate=each) if isinstance(each, Candidate) else Line(sighting=each) for each in changes)
        for persona, batch in grouped(lines, lambda line: (line.sighting and line.sighting.persona) or "").items():
            self.file_of(self._main.for_persona(persona) if persona else self._main).append(batch)
        self._sync()

    def own_sender(self) -> str:
        """A random name, the same in every bundle from here, that says nothing about the user."""
        if not self.sender:
            self.file_of(self._main).append([Line(sender=secrets.token_hex(8))])
            self._sync()
        return self.sender

    def rewrite(self, scope: Scope, change: Callable[[Line], Line | None], drops: Callable[[str], bool]) -> None:
        """`drops` decides on the lines that cannot be read."""
        for each in scope.reach:
            self.file_of(each).rewrite(change, lambda raw: not drops(raw))
        self._reset()
        self._sync()

    def file_of(self, scope: Scope) -> Lines[Line]:
        if scope not in self._files:
            dump = partial(Line.model_dump, mode="json", exclude_none=True)
            self._files[scope] = Lines(scope.root / FILE_NAME, Line.model_validate, dump)
        return self._files[scope]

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
