"""A model that runs on this machine: getting it ready, calling it, and leaving it alone for a while if that fails."""

import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.records import Problem, Records
from beckmann_agent.models.running.child import Child, stopped_error
from beckmann_agent.models.running.store import StoredModel
from beckmann_agent.models.running.wire import Message

RETRY_AFTER = 600
_DAY = 86_400
# Seconds of silence before a worker counts as stuck.
_PATIENCE = {"language": 1800, "embedder": 120, "graph_embedder": 120, "reranker": 120, "verifier": 120}
_CONSEQUENCE = {
    "language": "",
    "embedder": " Until then, texts are matched by their words, not their meaning.",
    "graph_embedder": " Until then, questions are matched to the graph a little less well.",
    "reranker": " Until then, search results are not reranked.",
    "verifier": " Until then, fewer reworded questions get their earlier analysis.",
}


def tell(line: str) -> None:
    with suppress(OSError, ValueError):
        print(line, file=sys.stderr, flush=True)


class LocalModel:
    def __init__(self, stored: StoredModel, records: Records, *, idle: float, deadline: float) -> None:
        self.stored = stored
        self.key = stored.folder.name
        self.problem_key = self.key
        self._records = records
        self._worker = Child(
            stored.kind, str(stored.folder), idle=idle, patience=_PATIENCE[stored.kind], deadline=deadline
        )
        self._builder = Child("prepare", str(stored.folder), idle=0.5)
        self._building = threading.Lock()
        self._manifest: dict[str, Any] | None = None
        self._problem: Problem | None = None
        self._examined: object = None
        self._proven = False
        self._closed = False

    def manifest(self, *, wait: bool) -> dict[str, Any] | None:
        """The model's details if it can be used. Otherwise it is prepared: now, or without `wait` in the background."""
        if self._manifest is None and not self._recent(self._problem):
            self._manifest = self._sound_manifest()
            if self._manifest is None:
                self._prepare(wait=wait)
        return self._manifest

    def require(self) -> None:
        self._manifest = None  # the cache may have been cleared since the last call
        if self.manifest(wait=True) is None:
            raise ModelUnavailableError(self._problem.cause, self._problem.remedy) if self._problem else stopped_error()

    def preparing(self) -> bool:
        return self._building.locked()

    def loaded(self) -> bool:
        return self._proven and self._worker.running()

    def call(self, request: Message, on_text: OnText | None = None) -> Any:
        try:
            if self.stored.kind != "language" and not self._worker.running() and not self.stored.is_sound():
                cause = f"The model in {self.stored.folder} is damaged: {self.stored.damage()}."
                raise ModelUnavailableError(cause, "It will be made again.")
            result = self._worker.call(request, on_text)
        except ModelUnavailableError as error:
            self._manifest = None
            if self.stored.kind != "language" and self.stored.ready():
                self._fail(error)
            raise
        if not self._proven:
            self._proven = True
            self._records.clear_problem(self.problem_key)
        return result

    def repair(self) -> str | None:
        """Rebuild a model that is half made or damaged. Returns what was done."""
        stored, problem = self.stored, self._records.problem(self.problem_key)
        if self.preparing():
            return None
        # Reading gigabytes is for a new problem or a changed file, and otherwise for once a day.
        before, self._examined = self._examined, (problem, stored.touched(), time.time() // _DAY)
        suspect = self._examined != before and (problem or stored.damage())
        begun = stored.folder.exists() or (stored.workshop / "download").exists()
        if not (suspect or (begun and not stored.ready())):
            return None
        self._building.acquire()
        return f"Rebuilt the model {stored.name}." if self._build() else None

    def dismiss(self) -> None:
        self._worker.dismiss()

    def reap(self) -> None:
        self._worker.reap()
        self._builder.reap()

    def close(self) -> None:
        self._closed = True
        self._worker.close()
        self._builder.close()

    def _sound_manifest(self) -> dict[str, Any] | None:
        """Damaged weights still give vectors, and an encoder is small enough to check before it is used."""
        return self.stored.manifest() if self.stored.kind == "language" or self.stored.is_sound() else None

    def _prepare(self, *, wait: bool) -> None:
        if not self._building.acquire(blocking=wait):
            return
        # Another command may have failed just now; each need not wait for the same time-out.
        self._problem = self._records.problem(self.problem_key) or self._problem
        self._manifest = self._sound_manifest()
        if self._manifest or self._closed or self._recent(self._problem):
            self._building.release()
        elif wait:
            self._build()
        else:
            threading.Thread(target=self._build, name=f"prepare-{self.stored.kind}", daemon=True).start()

    def _build(self) -> bool:
        """Releases `_building`. Returns whether files were made."""
        stored = self.stored
        request = asdict(stored) | {"folder": str(stored.folder)}
        try:
            built = bool(self._builder.call(request, tell))
        except ModelUnavailableError as error:
            self._fail(error)
            return False
        else:
            if built:
                self.dismiss()  # it may hold the damaged weights
            if built or self._problem:
                self._records.clear_problem(self.problem_key)
            self._problem, self._manifest = None, stored.manifest()
            return built
        finally:
            self._building.release()

    def _fail(self, error: ModelUnavailableError) -> None:
        if not self._closed:
            self._problem, self._proven = Problem(error.cause, error.remedy, time.time()), False
            self._records.note_problem(self.problem_key, self._problem)
            tell(f"{error}{_CONSEQUENCE[self.stored.kind]}")

    @staticmethod
    def _recent(problem: Problem | None) -> bool:
        return problem is not None and 0 <= time.time() - problem.at < RETRY_AFTER
