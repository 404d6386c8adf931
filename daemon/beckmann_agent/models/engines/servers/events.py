"""What the two APIs have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from beckmann_agent.models.protocol import Prompt


@dataclass(frozen=True)
class Event:
    """One step of a streamed reply."""

    text: str = ""
    reasoning: str = ""
    finish: str = ""  # why the reply ended; "length" if `max_tokens` ended it
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Api(Protocol):
    def stream(self, prompt: Prompt) -> Iterator[Event]:
        """One request, with no retry. Raises what the SDK raises."""

    def close(self) -> None: ...
