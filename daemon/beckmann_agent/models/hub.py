"""The one place that hands out the language model and the encoders."""

import threading
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from beckmann_agent.models.encoders import CrossEncoder, InferenceModel, SentenceEmbedder
from beckmann_agent.models.engines.embedded import EmbeddedBackend
from beckmann_agent.models.language import Backend, Language, NoBackend
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.models.profile import local_models, profile, stand_in
from beckmann_agent.models.protocol import (
    Embedder,
    LanguageModel,
    ModelUnavailableError,
    OnText,
    Prompt,
    Reranker,
    Verifier,
)
from beckmann_agent.models.records import Records
from beckmann_agent.models.running.link import DaemonLink, ModelServer, NoDaemonError
from beckmann_agent.models.running.local import LocalModel
from beckmann_agent.models.running.store import Kind
from beckmann_agent.models.running.wire import Handler, Message
from beckmann_agent.models.succession import Notice, announce
from beckmann_agent.models.vectors import RememberingEmbedder
from beckmann_agent.settings import Settings


class Models:
    """A daemon never waits for an encoder's download and lends its models; other processes wait, and borrow."""

    def __init__(self, settings: Settings, *, daemon: bool = False, notice: Notice | None = None) -> None:
        self._daemon = daemon
        self.profile = profile(settings)
        self._records = Records(settings.state_dir)
        self._link = None if daemon else DaemonLink(settings.state_dir, settings.model.deadline)
        self._server: ModelServer | None = None
        self._state_dir = settings.state_dir
        self._local = {
            stored.kind: LocalModel(
                stored, self._records, idle=settings.model.idle_unload, deadline=settings.model.deadline
            )
            for stored in local_models(settings)
        }
        self._embedded = self._embedded_backend(settings, notice) if self.profile.local else None
        self._lexical = RememberingEmbedder(LexicalEmbedder())
        self._embedders: dict[Kind, RememberingEmbedder] = {}
        self._warming = threading.Lock()
        self.language: LanguageModel = Language(
            self.profile,
            self._embedded or self._backend(settings),
            self._records,
            concurrency=settings.model.concurrency,
            link=self._link,
        )

    def embedder(self) -> Embedder:
        return self._sentence_embedder("embedder") or self._lexical

    def graph_embedder(self) -> Embedder | None:
        """A larger encoder, for English alone."""
        return self._sentence_embedder("graph_embedder")

    def graph_embedder_loaded(self) -> bool:
        """Whether it is in memory, so that using it means no wait."""
        return "graph_embedder" in self._local and self._local["graph_embedder"].loaded()

    def reranker(self) -> Reranker | None:
        local = self._local.get("reranker")
        if local is None or local.manifest(wait=not self._daemon) is None:
            return None
        return CrossEncoder(partial(self._encode, local))

    def verifier(self) -> Verifier | None:
        local = self._local.get("verifier")
        if local is None or local.manifest(wait=not self._daemon) is None:
            return None
        return InferenceModel(partial(self._encode, local))

    def start(self) -> None:
        """Download what is missing in the background, and serve other processes."""
        self._server = self._server or ModelServer(self._state_dir, self._handlers)
        self._listen()
        for local in self._local.values():
            if not local.stored.ready():  # a restart is how a user says that the network is back
                self._records.clear_problem(local.problem_key)
        self.embedder()
        self.verifier()
        if self._embedded:
            self._embedded.change_over()
            self._embedded.current().manifest(wait=False)
            self._local["language"].manifest(wait=False)

    def warm(self) -> None:
        """A question is coming: load the embedder in the background."""
        if "embedder" in self._local and self._warming.acquire(blocking=False):
            threading.Thread(target=self._warm, name="warm-embedder", daemon=True).start()

    def preparing(self) -> bool:
        """Whether the language model is still being downloaded or converted."""
        return self._embedded is not None and self._embedded.current().preparing()

    def release_idle(self) -> None:
        """Collect the workers that have left for being idle, and see to a change of language model."""
        for local in self._local.values():
            local.reap()
        if self._embedded:
            self._embedded.change_over()
            if self._server and self._embedded.current().stored.stands_in:
                self._local["language"].manifest(wait=False)  # no question would try a failed download again
        self._listen()

    def expected_wait(self, prompt_tokens: int, completion_tokens: int) -> float:
        """Seconds, from this model's speed in recent calls."""
        measured = self._records.seconds_per_token(self._embedded.current().key if self._embedded else self.profile.key)
        reading = measured.get("reading", self.profile.reading_seconds)
        return prompt_tokens * reading + completion_tokens * measured.get("writing", self.profile.writing_seconds)

    def repair(self) -> list[str]:
        """Finish or rebuild broken models, and say which. This may download."""
        in_use = self._local | ({"language": self._embedded.current()} if self._embedded else {})
        return [done for local in in_use.values() if (done := local.repair())]

    def forget(self) -> None:
        """Drop the vectors of recent texts."""
        for embedder in (self._lexical, *self._embedders.values()):
            embedder.forget()

    def close(self) -> None:
        """Also ends running calls."""
        for part in (self._server, self._link, self.language, *self._local.values(), self._records):
            if part:
                part.close()

    def _embedded_backend(self, settings: Settings, notice: Notice | None) -> EmbeddedBackend:
        wanted, former = self._local["language"], None
        if stored := stand_in(settings):
            former = LocalModel(
                stored, self._records, idle=settings.model.idle_unload, deadline=settings.model.deadline
            )
            wanted.problem_key = wanted.stored.workshop.name  # or each answer would clear a failed download
        tell = partial(announce, settings, notice) if notice else lambda: None
        return EmbeddedBackend(wanted, former, self._records, self.profile.window, tell)

    def _backend(self, settings: Settings) -> Backend:
        if settings.model.backend == "none":
            return NoBackend()
        from beckmann_agent.models.engines.servers.backend import ServerBackend

        return ServerBackend(settings.model, partial(self._records.note_speed, self.profile.key, "writing"))

    def _sentence_embedder(self, kind: Kind) -> Embedder | None:
        local = self._local.get(kind)
        if local is None or (manifest := local.manifest(wait=not self._daemon)) is None:
            return None
        if kind not in self._embedders:
            encoder = SentenceEmbedder(local.key, manifest["dimensions"], partial(self._encode, local))
            self._embedders[kind] = RememberingEmbedder(encoder)
        return self._embedders[kind]

    def _encode(self, local: LocalModel, request: Message) -> Any:
        if self._link:
            with suppress(NoDaemonError):
                return self._link.call(local.key, request)
        return local.call(request)

    def _warm(self) -> None:
        try:
            with suppress(ModelUnavailableError):
                if not (local := self._local["embedder"]).loaded() and self.embedder().semantic:
                    self._encode(local, {"texts": ["a"]})  # the embedder could answer from memory
        finally:
            self._warming.release()

    def _listen(self) -> None:
        if self._server:
            with suppress(OSError):  # without the socket, commands run their own models
                self._server.listen()

    def _handlers(self) -> dict[str, Handler]:
        encoders: dict[str, Handler] = {local.key: local.call for local in self._local.values()}
        return encoders | {self.profile.key: self._complete}

    def _complete(self, request: Message, on_text: OnText) -> Message | list[Message]:
        if "prompts" in request:
            return [*map(asdict, self.language.complete_all([Prompt(**each) for each in request["prompts"]]))]
        return asdict(self.language.complete(Prompt(**request["prompt"]), on_text if request["stream"] else None))
