"""Calls to a model server: bounded in time and in tries, and paused while the server is failing."""

import math
import queue
import random
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from beckmann_agent.models.engines.servers import faults
from beckmann_agent.models.engines.servers.access import api_key, client_options
from beckmann_agent.models.engines.servers.allowance import Allowance
from beckmann_agent.models.engines.servers.faults import Fault
from beckmann_agent.models.engines.servers.reply import Event, Reply
from beckmann_agent.models.engines.servers.strict import strict
from beckmann_agent.models.protocol import Completion, ModelUnavailableError, OnText, Prompt
from beckmann_agent.models.replies import has_unopened_thought
from beckmann_agent.models.running.child import stopped_error
from beckmann_agent.settings import ModelSettings
from beckmann_agent.storage.templates import fill

_TRIES = 3
_FIRST_DELAY = 0.25
_LONGEST_DELAY = 20
_LONGEST_PAUSE = 900
_SCHEMA_REFUSALS = (400, 422, 500, 501)
_HELD_SECONDS = 1  # a closing `</think>` or a dropped connection within this time costs nothing
_THINKER = re.compile(r"\br1\b|qwq|think|reason", re.IGNORECASE)
# One request, with no retry; it raises what the SDK raises. The flag asks for a reply without reasoning.
Api = Callable[[Prompt, bool], Iterator[Event]]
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
        self._caller = threading.local()  # `is_wanted`, for the response that this thread reads
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._inboxes: set[_Inbox] = set()
        self._failures = 0
        self._paused: tuple[float, Fault] | None = None
        self._hides_thoughts = bool(_THINKER.search(model.name))
        self._allowance = Allowance(model)
        self._takes_schemas = True

    def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        if (paused := self._paused) and self._clock() < paused[0]:
            raise ModelUnavailableError(paused[1].cause, paused[1].remedy)
        schema = strict(prompt.schema) if prompt.schema and self._takes_schemas else None
        sent, deadline = self._as_sent(prompt), time.monotonic() + self._model.deadline
        tries, refused = 0, False
        room, brief = self._allowance.for_prompt(sent), self._allowance.spares_thought
        while True:
            reply = Reply(replace(sent, max_tokens=sent.max_tokens + room, schema=schema), prompt.schema)
            try:
                self._attempt(reply, on_text, deadline, brief)
                if reply.ran_out_reasoning and not (room or brief):
                    self._allowance.grant()
                    room, brief = self._allowance.for_prompt(sent), self._allowance.spares_thought
                    if (room or brief) and not reply.shown and (tries := tries + 1) < _TRIES:
                        continue
                completion = self._finish(reply, on_text)
                if refused:  # only now is it known that the schema was what the server refused
                    self._takes_schemas = False
                return completion
            except Fault as fault:
                if (fewer := self._allowance.after_refusal(sent, room, fault.said)) is not None:
                    room = fewer
                elif schema and fault.status in _SCHEMA_REFUSALS:
                    schema, refused = None, fault.status != 500  # which may be a passing fault
                else:
                    self._wait_or_fail(fault, tries := tries + 1, deadline, shown=bool(reply.shown))

    def close(self) -> None:
        self._closed.set()
        for inbox in self._inboxes.copy():
            inbox.put(None)
        self._disconnect()

    def _wait_or_fail(self, fault: Fault, tries: int, deadline: float, *, shown: bool) -> None:
        delay = fault.wait or _FIRST_DELAY * 2**tries * random.uniform(0.5, 1)
        if shown or not fault.retry or tries >= _TRIES or delay > min(_LONGEST_DELAY, deadline - time.monotonic()):
            self._pause(fault)
            raise ModelUnavailableError(fault.cause, fault.remedy) from None
        self._closed.wait(delay)

    def _pause(self, fault: Fault) -> None:
        with self._lock:
            # Calls that were under way together count as one failure.
            if fault.pause and not (self._paused and self._clock() < self._paused[0]):
                self._failures += 1
                doubled = min(fault.pause * 2.0 ** min(self._failures - 1, 20), _LONGEST_PAUSE)
                self._paused = self._clock() + max(fault.wait, doubled), fault

    def _as_sent(self, prompt: Prompt) -> Prompt:
        user = prompt.user
        if prompt.opening.strip():  # few servers let a reply be started for the model
            user += "\n\n" + fill("models/prompts/opening.txt", opening=prompt.opening).strip()
        system, user = (text.encode(errors="replace").decode() for text in (prompt.system, user))
        return replace(prompt, system=system, user=user)

    def _attempt(self, reply: Reply, on_text: OnText | None, deadline: float, brief: bool) -> None:
        with self._lock:
            api = self._api = self._api or self._connect()
        first_text = None
        try:
            with closing(self._events(partial(api, reply.prompt, brief), deadline)) as events:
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

    def _finish(self, reply: Reply, on_text: OnText | None) -> Completion:
        self._check(reply)
        self._failures, self._paused = 0, None
        completion = reply.completion()
        self._note_speed(completion.completion_tokens, time.monotonic() - reply.started)
        if on_text and (news := reply.news(finished=True)):
            on_text(news)
        return completion

    def _check(self, reply: Reply) -> None:
        if reply.finish in ("", "broken"):
            raise faults.broken_off(self._model)
        if reply.finish == "refusal":
            raise faults.declined(self._model)
        if reply.text():
            return
        if reply.reasoned:
            raise Fault("The model returned reasoning but no reply.", "Choose a model that reasons less.", pause=2)
        raise Fault("The model returned an empty reply.", "Check `model.name` and the server's log.", pause=2)

    def _events(self, call: Callable[[], Iterator[Event]], deadline: float) -> Generator[Event, None, None]:
        """Read in a thread, so that `close` and the limits work even on a server that sends only keep-alives."""
        inbox: _Inbox = queue.SimpleQueue()
        self._inboxes.add(inbox)
        silent_until, is_held = time.monotonic() + self._model.timeout, True
        try:
            if not self._closed.is_set():
                threading.Thread(target=self._read, args=(call, inbox), name="model-call", daemon=True).start()
            while not self._closed.is_set():
                if (left := min(deadline, silent_until) - time.monotonic()) <= 0:
                    raise (faults.overdue if deadline <= silent_until else faults.silence)(self._model)
                try:
                    item = inbox.get(timeout=min(left, _HELD_SECONDS if is_held else threading.TIMEOUT_MAX))
                except queue.Empty:
                    is_held = False
                    yield Event()  # early in a silence, which lets held text be shown
                    continue
                if item is None:
                    break
                if isinstance(item, Exception):
                    raise faults.explain(item, self._model)
                is_held = True
                yield item
                if item.thinks:  # unseen, so only keep-alives come until it ends
                    silent_until = math.inf
                elif item.text.strip() or item.reasoning.strip() or silent_until == math.inf:
                    silent_until = time.monotonic() + self._model.timeout
        finally:
            self._inboxes.discard(inbox)
        if self._closed.is_set():
            raise stopped_error()

    def _read(self, call: Callable[[], Iterator[Event]], inbox: _Inbox) -> None:
        self._caller.is_wanted = lambda: inbox in self._inboxes
        try:
            for event in call():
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

        from beckmann_agent.models.engines.servers.hanging_up import watch

        if not (key := api_key(self._model)).isascii() or not key.isprintable():
            raise Fault("The model server's key has characters that no key has.", "Copy it again.", pause=2)
        try:
            options = client_options(self._model)
            options["http_client"].event_hooks["response"].append(partial(watch, self._caller))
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
