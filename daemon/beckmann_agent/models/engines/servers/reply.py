"""Gathers a streamed reply, and decides how much of it may be shown."""

import time
from dataclasses import dataclass

from beckmann_agent.models.engines.servers.faults import Fault
from beckmann_agent.models.engines.servers.strict import unwrapped
from beckmann_agent.models.forms import Schema
from beckmann_agent.models.protocol import Completion, Prompt
from beckmann_agent.models.replies import estimate_tokens, loop_start, visible, was_cut

_RUNAWAY_CHARACTERS = 20  # for each token allowed
_RUNAWAY_ALLOWANCE = 20_000
# Servers have many words for a reply that is whole, and these for one that is not.
_ENDINGS = {
    "length": "length max_tokens model_length model_context_window_exceeded repetition",
    "refusal": "refusal content_filter safety recitation sensitive prohibited_content guardrail_intervened",
    "broken": "abort aborted cancelled error pause_turn insufficient_system_resource",
}
_ENDING_OF = {word: ending for ending, words in _ENDINGS.items() for word in words.split()}


@dataclass(frozen=True)
class Event:
    """One step of a streamed reply, from either API."""

    text: str = ""
    reasoning: str = ""
    finish: str = ""  # why the reply ended, in the server's word
    prompt_tokens: int = 0
    completion_tokens: int = 0
    thinks: bool = False  # the model reasons, whether or not that is sent


class Reply:
    def __init__(self, prompt: Prompt, form: Schema | None) -> None:
        """`prompt` is as it is sent; `form` is the caller's schema, whether or not the server enforces it."""
        self.content = ""
        self.finish = ""
        self.shown = ""
        self.prompt = prompt
        self.loop_start: int | None = None
        self.started = time.monotonic()
        self._form = form
        self._thinks = False
        self._reasoning = 0
        self._prompt_tokens = 0
        self._completion_tokens = 0

    def add(self, event: Event) -> None:
        self.content += event.text
        self._reasoning += len(event.reasoning)
        self._thinks |= event.thinks
        if event.finish and self.finish != "refusal":
            self.finish = _ENDING_OF.get(event.finish.lower(), "stop")
        self._prompt_tokens = event.prompt_tokens or self._prompt_tokens
        self._completion_tokens = event.completion_tokens or self._completion_tokens
        if event.text and self._form is None:  # a form may well hold the same value many times
            self.loop_start = loop_start(self.text(finished=False))
        if self.loop_start is not None:
            self.finish = "loop"
        elif self.runaway:
            self.finish = "length"

    @property
    def runaway(self) -> bool:
        """The server is ignoring the limit on tokens."""
        limit = self.prompt.max_tokens * _RUNAWAY_CHARACTERS + _RUNAWAY_ALLOWANCE
        return len(self.content) + self._reasoning > limit

    @property
    def reasoned(self) -> bool:
        return self._thinks or bool(self._reasoning) or "think>" in self.content

    @property
    def ran_out_reasoning(self) -> bool:
        return self.finish == "length" and (self.reasoned or not self.text())

    def text(self, *, finished: bool = True) -> str:
        text = visible(self.content, self.prompt.opening, finished=finished)
        if self.loop_start is not None:  # what was shown cannot be taken back
            return text[: max(self.loop_start, len(self.shown))].rstrip()
        return unwrapped(text, self._form) if self._form and self.prompt.schema else text

    def news(self, *, finished: bool) -> str:
        """The text that has not been handed out yet."""
        text = self.text(finished=finished)
        if not text.startswith(self.shown):
            raise Fault("The model's reasoning was not marked as such until it ended.", "Ask again.")
        news, self.shown = text[len(self.shown) :], text
        return news

    def completion(self) -> Completion:
        sent = f"{self.prompt.system} {self.prompt.user}"
        return Completion(
            self.text(),
            self._prompt_tokens or estimate_tokens(sent),
            self._completion_tokens or estimate_tokens(self.content),
            cut_off=self.finish in ("length", "loop"),
            prompt_cut=was_cut(sent, self._prompt_tokens),
        )
