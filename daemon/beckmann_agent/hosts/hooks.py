"""One event of a host, from its input to the hook's output."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from beckmann_agent.clock import Clock
from beckmann_agent.faults import Faults
from beckmann_agent.hosts.capture import Capture
from beckmann_agent.hosts.conversations import OWED, Conversations
from beckmann_agent.hosts.events import TITLES, Event, read_event, reply
from beckmann_agent.hosts.recall import Recall
from beckmann_agent.proactive.context.projects import Projects, is_switched_off

Later = Callable[[Callable[[], None]], object]  # is handed the work that the host need not wait for
_CAPTURE_WAIT = 4.0  # seconds


@dataclass(frozen=True)
class Hooks:
    projects: Projects
    recall: Recall
    capture: Capture
    conversations: Conversations
    faults: Faults
    now: Clock
    _capturing: threading.Lock = field(default_factory=threading.Lock)
    _pending: list[tuple[str, str | None]] = field(default_factory=list)  # of captures: conversation and project
    _changed: threading.Condition = field(default_factory=threading.Condition)

    def answer(self, host: str, data: str, folder: str, later: Later, prepare: Later | None = None) -> str:
        """With `prepare`, a start also gets the encoders ready for the prompts that will follow."""
        with self.faults.tolerated(f"run the hook of {TITLES.get(host, 'a host')}"):
            event = read_event(host, data, folder)
            if is_off := event.folder and is_switched_off(event.folder):
                self.capture.skip(event, self.now())
            if is_off or event.kind == "other":
                return reply(event, "")
            project = self.projects.of(event.folder) if event.folder else None
            if event.kind == "start" and prepare:
                prepare(partial(self.recall.prepare, project, self.now().date()))
            self._await_captures(event, project)
            try:
                return reply(event, self._context(event, project))
            finally:  # after the recall, or a prompt would be given its own words
                if event.kind == "prompt":
                    self._pending.append((event.conversation, project))
                    later(partial(self._take_late, event, project))
                elif event.kind != "start":
                    self.take(event, project)
        return "{}\n" if host == "gemini" else ""

    def take(self, event: Event, project: str | None) -> None:
        with self.faults.tolerated(f"note what was said in {TITLES[event.host]}"), self._capturing:
            self.capture.take(event, project, self.now())

    def _take_late(self, event: Event, project: str | None) -> None:
        try:
            self.take(event, project)
        finally:
            with self._changed:
                self._pending.remove((event.conversation, project))
                self._changed.notify_all()

    def _await_captures(self, event: Event, project: str | None) -> None:
        """What one agent was just told is for the next prompt of another. A prompt need not wait for its own."""

        def is_awaited(conversation: str, its_project: str | None) -> bool:
            return its_project in (project, None) and (event.kind != "prompt" or conversation != event.conversation)

        with self._changed:
            self._changed.wait_for(lambda: not any(is_awaited(*each) for each in self._pending), _CAPTURE_WAIT)

    def _context(self, event: Event, project: str | None) -> str:
        name, now, conversations = event.conversation, self.now(), self.conversations
        if event.kind == "compressed":
            conversations.mark(name, "state", [OWED], now)
        if event.kind == "start":
            conversations.prune(now)
            if event.source in ("resume", "fork"):
                self.capture.pass_over(event, now)
            elif event.source in ("compact", "clear"):
                conversations.lose_context(name)
            return self.recall.briefing(name, project, now)
        if event.kind != "prompt":
            return ""
        if OWED in conversations.marked(name, "state"):
            conversations.lose_context(name)
            return self.recall.briefing(name, project, now)
        return self.recall.for_prompt(name, event.prompt, project, now)
