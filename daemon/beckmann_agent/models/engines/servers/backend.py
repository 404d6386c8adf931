"""Calls to a model server: bounded in time and in tries, and paused while the server is failing."""

import queue
import random
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace

from beckmann_agent.models.engines.servers import faults
from beckmann_agent.models.engines.servers.access import api_key, client_options
from beckmann_agent.models.engines.servers.faults import Fault
from beckmann_agent.models.engines.servers.reply import Event, Reply
from beckmann_agent.models.engines.servers.strict import strict
from beckmann_agent.models.forms import Schema
from beckmann_agent.models.protocol import Completion, ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.replies import has_unopened_thought
from beckmann_agent.models.running.child import stopped_error
from beckmann_agent.settings import ModelSettings
from beckmann_agent.storage.templates import fill

_TRIES = 3
_FIRST_DELAY = 0.25
_LONGEST_DELAY = 20
_LONGEST_PAUSE = 900
_REASONING_TOKENS = 2048
_SCHEMA_REFUSALS = (400, 422, 500, 501)
_HELD_SECONDS = 1  # a closing `</think>` or a dropped connection within this time costs nothing
_THINKER = re.compile(r"\br1\b|qwq|think|reason", re.IGNORECASE)
Api = Callable[[Prompt], Iterator[Event]]  # one request, with no retry; it raises what the SDK raises
_Inbox = queue.SimpleQueue[Event | Exception | None]


class ServerBackend:
    def __init__(
        self,
        model: ModelSettings,
        note_speed: Callable[[int, float], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._model = model
        self._note_speed = note_speed
        self._clock = clock
        self._api: Api | None = None
        self._disconnect: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._inboxes: set[_Inbox] = set()
        self._failures = 0
        self._paused: tuple[float, Fault] | None = None
        self._hides_thoughts = bool(_THINKER.search(model.name))
        self._extra_tokens = 0
        self._takes_schemas = True

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        if (paused := self._paused) and self._clock() < paused[0]:
            raise ModelUnavailableError(paused[1].cause, paused[1].remedy)
        schema = strict(prompt.schema) if prompt.schema and self._takes_schemas else None
        tries, refused = 0, False
        while True:
            tries += 1
            reply = Reply(self._as_sent(prompt, schema), prompt.schema)
            try:
                completion = self._attempt(reply, on_text)
                if refused:  # only now is it known that the schema was what the server refused
                    self._takes_schemas = False
                return completion
            except Fault as fault:
                if schema and fault.status in _SCHEMA_REFUSALS:
                    schema, refused = None, fault.status != 500  # which may be a passing fault
                    continue
                if reply.shown or not fault.retry or tries >= _TRIES or fault.wait > _LONGEST_DELAY:
                    self._pause(fault)
                    raise ModelUnavailableError(fault.cause, fault.remedy) from None
                self._closed.wait(fault.wait or _FIRST_DELAY * 2**tries * random.uniform(0.5, 1))

    def close(self) -> None:
        self._closed.set()
        for inbox in self._inboxes.copy():
            inbox.put(None)
        self._disconnect()

    def _pause(self, fault: Fault) -> None:
        with self._lock:
            # Calls that were under way together count as one failure.
            if fault.pause and not (self._paused and self._clock() < self._paused[0]):
                self._failures += 1
                doubled = min(fault.pause * 2.0 ** min(self._failures - 1, 20), _LONGEST_PAUSE)
                self._paused = self._clock() + max(fault.wait, doubled), fault

    def _as_sent(self, prompt: Prompt, schema: Schema | None) -> Prompt:
        user = prompt.user
        if prompt.opening.strip():  # few servers let a reply be started for the model
            user += "\n\n" + fill("models/prompts/opening.txt", opening=prompt.opening).strip()
        system, user = (text.encode(errors="replace").decode() for text in (prompt.system, user))
        limit = prompt.max_tokens + self._extra_tokens
        return replace(prompt, system=system, user=user, max_tokens=limit, schema=schema)

    def _attempt(self, reply: Reply, on_text: OnText | None) -> Completion:
        with self._lock:
            api = self._api = self._api or self._connect()
        started, first_text = time.monotonic(), None
        try:
            with closing(self._events(api, reply.prompt)) as events:
                for event in events:
                    reply.add(event)
                    if reply.runaway or reply.loop_start is not None:
                        break
                    if on_text and reply.content:
                        first_text = first_text or time.monotonic()
                        held = self._hides_thoughts or time.monotonic() - first_text < _HELD_SECONDS
                        if (not held or "</think" in reply.content) and (news := reply.news(finished=False)):
                            on_text(news)
        finally:
            self._hides_thoughts |= has_unopened_thought(reply.content)
        self._check(reply)
        self._failures, self._paused = 0, None
        completion = reply.completion()
        self._note_speed(completion.completion_tokens, time.monotonic() - started)
        if on_text and (news := reply.news(finished=True)):
            on_text(news)
        return completion

    def _check(self, reply: Reply) -> None:
        if not reply.finish:
            raise faults.broken_off(self._model)
        if reply.finish == "length" and not self._extra_tokens and (reply.reasoned or not reply.text()):
            self._extra_tokens = _REASONING_TOKENS  # reasoning counts against the limit, seen or not
            if not reply.shown:
                raise Fault("The model spent all its tokens on reasoning.", retry=True)
        if reply.text():
            return
        if reply.reasoned:
            raise Fault("The model returned reasoning but no reply.", "Choose a model that reasons less.", pause=2)
        raise Fault("The model returned an empty reply.", "Check `model.name` and the server's log.", pause=2)

    def _events(self, api: Api, prompt: Prompt) -> Generator[Event, None, None]:
        """Read in a thread, so that `close` and the time-out work even on a server that sends only keep-alives."""
        inbox: _Inbox = queue.SimpleQueue()
        self._inboxes.add(inbox)
        brief = min(_HELD_SECONDS, self._model.timeout)
        try:
            if not self._closed.is_set():
                threading.Thread(target=self._read, args=(api, prompt, inbox), name="model-call", daemon=True).start()
            while not self._closed.is_set():
                try:
                    item = inbox.get(timeout=brief)
                except queue.Empty:
                    yield Event()  # early in a silence, which lets held text be shown
                    item = inbox.get(timeout=self._model.timeout - brief)
                if item is None:
                    break
                if isinstance(item, Exception):
                    raise faults.explain(item, self._model)
                yield item
        except queue.Empty:
            raise faults.silence(self._model) from None
        finally:
            self._inboxes.discard(inbox)
        if self._closed.is_set():
            raise stopped_error()

    def _read(self, api: Api, prompt: Prompt, inbox: _Inbox) -> None:
        try:
            for event in api(prompt):
                if inbox not in self._inboxes:
                    break
                if event != Event():
                    inbox.put(event)
            inbox.put(None)
        except Exception as error:  # explained in the thread that waits
            inbox.put(error)

    def _connect(self) -> Api:
        """Each SDK takes a second and tens of megabytes to import, so only when it is first needed."""
        from httpx2 import InvalidURL

        if not (key := api_key(self._model)).isascii() or not key.isprintable():
            raise Fault("The model server's key has characters that no key has.", "Copy it again.", pause=2)
        try:
            options = client_options(self._model)
            self._disconnect = options["http_client"].close
            if self._model.backend == "anthropic":
                from beckmann_agent.models.engines.servers.anthropic_api import AnthropicApi

                return AnthropicApi(self._model, options).stream
            from beckmann_agent.models.engines.servers.openai_api import OpenAiApi

            return OpenAiApi(self._model, options).stream
        except InvalidURL:  # its message may quote a password
            cause = "The model server's address, or its proxy's, is not a usable URL."
            raise Fault(cause, "Correct `model.base_url`.", pause=2) from None
        except (ModelUnavailableError, ImportError, OSError, ValueError) as error:  # a bad proxy or certificate
            raise faults.explain(error, self._model) from None
