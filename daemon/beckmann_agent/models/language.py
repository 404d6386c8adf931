"""The language model as callers see it, whatever the back end: limited in concurrency, counted, shared by a daemon."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Protocol

from beckmann_agent.models.engines.embedded import EmbeddedBackend
from beckmann_agent.models.forms import held
from beckmann_agent.models.profile import Profile
from beckmann_agent.models.protocol import Completion, ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.records import Problem, Records
from beckmann_agent.models.replies import estimate_tokens
from beckmann_agent.models.running.child import stopped_error
from beckmann_agent.models.running.link import DaemonLink, NoDaemonError
from beckmann_agent.models.running.wire import Listener

_PROMPT_CUT = (
    "The model read only part of the last prompt.",
    "Raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama), or lower `model.window` to match it.",
)


class Backend(Protocol):
    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion: ...

    def close(self) -> None: ...


class NoBackend:
    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        raise ModelUnavailableError("No language model is set.", "Set `model.backend` to use one.")

    def close(self) -> None:
        pass


class Language:
    def __init__(
        self, profile: Profile, backend: Backend, records: Records, *, concurrency: int, link: DaemonLink | None
    ) -> None:
        self._name, self.window, self.strong = profile.name, profile.window, profile.strong
        self.key = profile.key
        self._backend = backend
        self._records = records
        self._slots = threading.Semaphore(concurrency)
        self._link = link
        self._closed = False

    @property
    def name(self) -> str:
        """A back end that may answer with another model than the settings' has a `name` of its own."""
        return getattr(self._backend, "name", self._name)

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        if isinstance(self._backend, NoBackend):
            return self._backend.complete(prompt)
        if self._link:
            try:
                request = {"prompt": asdict(prompt), "stream": on_text is not None}
                return Completion(**self._link.call(self.key, request, on_text))
            except NoDaemonError:
                pass
        with self._slots:
            if self._closed:
                raise stopped_error()
            if prompt.schema is None:
                return self._counted(prompt, on_text)
            completion = held(self._counted, prompt, prompt.schema)
        if on_text:  # only now is it known to fit
            on_text(completion.text)
        return completion

    def complete_all(self, prompts: Sequence[Prompt]) -> list[Completion]:
        if len(prompts) < 2 or not isinstance(self._backend, EmbeddedBackend):
            return [*map(self.complete, prompts)]
        if self._link:
            with suppress(NoDaemonError):
                return [Completion(**each) for each in self._link.call(self.key, {"prompts": [*map(asdict, prompts)]})]
        with self._slots:
            if self._closed:
                raise stopped_error()
            with self._problem_noted():
                completions = self._backend.complete_all(prompts)
        for completion in completions:
            self._count(completion)
        return completions

    def close(self) -> None:
        self._closed = True
        self._backend.close()

    def _counted(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        listener = Listener(on_text)
        try:
            with self._problem_noted():
                completion = self._backend.complete(prompt, listener if on_text else None)
        except ModelUnavailableError:
            raise
        except Exception:
            if listener.heard:  # the caller had read enough; the tokens were spent all the same
                sent = estimate_tokens(prompt.system + prompt.user)
                self._records.count_call(self.key, sent, estimate_tokens(listener.heard))
                self._records.clear_problem(self.key)
            raise
        self._count(completion)
        return completion

    @contextmanager
    def _problem_noted(self) -> Iterator[None]:
        try:
            yield
        except ModelUnavailableError as error:
            known = self._records.problem(self.key)
            # Noting the same problem again would keep putting off the next try at a download.
            if not self._closed and not (known and known.cause == error.cause):
                self._records.note_problem(self.key, Problem(error.cause, error.remedy, time.time()))
            raise

    def _count(self, completion: Completion) -> None:
        self._records.count_call(self.key, completion.prompt_tokens, completion.completion_tokens)
        if completion.prompt_cut:
            self._records.note_problem(self.key, Problem(*_PROMPT_CUT, time.time()))
        else:
            self._records.clear_problem(self.key)
