"""A reply as its tokens come, and where it ends."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tokenizers import CompiledTokenizer

from beckmann_agent.models.protocol import Prompt
from beckmann_agent.models.replies import end_of_sentences, loop_start
from beckmann_agent.models.running.wire import Message


@dataclass
class Reply:
    prompt: Prompt
    most: int  # tokens
    prefix: list[int]  # of the prompt: the part that calls share
    rest: list[int]
    prompt_cut: bool
    tokenizer: CompiledTokenizer
    ends: Collection[int]

    def __post_init__(self) -> None:
        self.read = self.prefix + self.rest
        self.complete = False
        self._opening = self._text = self.prompt.opening.rstrip(" ")
        self._count = 0
        # It holds back half a character.
        self._stream = self.tokenizer.decode_stream(ids=self.rest[-4:], skip_special_tokens=True)

    @property
    def goes_on(self) -> bool:
        return not self.complete and self._count < self.most

    def add(self, token: int) -> str:
        """Returns the text that is new."""
        text = self._stream.step(token) or ""
        end = None if self.prompt.schema else self._end(self._text + text)
        text = text if end is None else text[: max(0, end - len(self._text))]
        self._text += text
        self._count += 1
        self.complete = end is not None or token in self.ends
        return text

    def record(self) -> Message:
        return {
            "written": self._text.removeprefix(self._opening),
            "prompt_tokens": len(self.read),
            "completion_tokens": self._count,
            "cut_off": not self.complete,
            "prompt_cut": self.prompt_cut,
        }

    def _end(self, text: str) -> int | None:
        if self.prompt.stop and re.search(self.prompt.stop, text):
            return len(text)
        enough = end_of_sentences(text, self.prompt.max_sentences, after=len(self.prompt.opening))
        return loop_start(text) if enough is None else enough
