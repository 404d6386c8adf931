"""The daemon's side of `beckmann hook`: it answers on a socket, with the index and the encoders at hand."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from beckmann_agent.hosts.connecting.connections import connected_at
from beckmann_agent.hosts.events import read_event
from beckmann_agent.models.protocol import ModelUnavailableError, OnText
from beckmann_agent.models.running.link import ModelServer
from beckmann_agent.models.running.wire import Message
from beckmann_agent.places import HOOKS
from beckmann_agent.proactive.context.transcripts import latest_stamp
from beckmann_agent.service.pools import Pool, Priority
from beckmann_agent.storage.stamps import Stamp
from beckmann_agent.wiring import Parts

AT_WORK = 1800  # seconds after a hook for which the encoders stay loaded: prompts are further apart than `idle_unload`
_LAST_CAPTURES = 3.0  # seconds


class HookDesk:
    def __init__(self, parts: Parts, on_idle: Callable[[], None]) -> None:
        self._parts = parts
        self.pools = [Pool(name, 1, on_idle) for name in ("capture", "encoders")]  # a hook may wait for the first
        self._captures, self._encoders = self.pools
        self._server = ModelServer(parts.settings.state_dir / HOOKS, lambda: {HOOKS: self._answer})
        self._last_hook = self._last_touch = float("-inf")
        self._openclaw: list[Stamp | None] = []

    def listen(self) -> None:
        with suppress(OSError):  # without the socket, a hook does the work itself
            self._server.listen()

    def rescan(self, *, listening: bool) -> None:
        if listening:
            self.listen()
        now = time.monotonic()
        if now - self._last_hook < AT_WORK and now - self._last_touch > self._parts.settings.model.idle_unload / 2:
            self._last_touch = now
            self._encoders.poke("keep the encoders loaded", self._touch_encoders)
        if connected_at("openclaw"):
            self._captures.poke("read OpenClaw's transcripts", self._follow_openclaw)

    def close(self) -> None:
        """What a hook has handed over is still noted: its host may keep no transcript to find it in again."""
        self._server.close()
        until = time.monotonic() + _LAST_CAPTURES
        while self._captures and time.monotonic() < until:
            time.sleep(0.02)

    def _answer(self, request: Message, _: OnText) -> str:
        self._last_hook = time.monotonic()
        later, prepare = (partial(p.submit, priority=Priority.NORMAL, what="finish a hook's work") for p in self.pools)
        return self._parts.hooks.answer(request["host"], request["data"], request["folder"], later, prepare)

    def _touch_encoders(self) -> None:
        models = self._parts.models
        with suppress(ModelUnavailableError):
            for encoder in filter(None, (models.embedder(), models.graph_embedder())):
                encoder.embed([str(self._last_touch)])  # a text that it cannot answer from memory

    def _follow_openclaw(self) -> None:
        """It runs hooks only in its gateway, and not for `openclaw agent --local`."""
        event = read_event("openclaw", "{}", "")
        if (stamps := [*map(latest_stamp, event.transcripts)]) != self._openclaw:
            self._openclaw = stamps
            self._parts.hooks.take(event, None)
