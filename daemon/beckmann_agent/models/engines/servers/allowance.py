"""Tokens for a model's reasoning, which counts against the limit of a reply whether or not it is shown."""

import re

from beckmann_agent.models.profile import is_nearby, is_official, server_url
from beckmann_agent.models.protocol import Prompt
from beckmann_agent.models.replies import estimate_tokens
from beckmann_agent.settings import ModelSettings

SMALL, LARGE = 2048, 16_384  # for a server of one's own, where they cost time; for a hosted model
_TEMPLATE_TOKENS = 64
_WINDOW = re.compile(r"(?:context (?:length|window|size)|max_model_len)\D{0,24}(\d{3,})", re.IGNORECASE)
_ABOUT_SIZE = re.compile(r"token|context", re.IGNORECASE)
_ABOUT_OUTPUT = re.compile(r"max_(?:completion_)?tokens")


class Allowance:
    def __init__(self, model: ModelSettings) -> None:
        own = model.backend == "openai" and is_nearby(server_url(model))
        self._most = SMALL if own else LARGE
        self._window = model.window if own else 0  # a hosted model's is often more than the setting says
        # Claude thinks by default. OpenAI's rate limits count even unused tokens, so others must show the need.
        thinks = model.backend == "anthropic" and (is_official(model) or "claude" in model.name.lower())
        self._tokens = LARGE if thinks else 0
        self.spares_thought = False  # ask the server to leave reasoning out
        self._own = own

    def for_prompt(self, prompt: Prompt) -> int:
        needed = estimate_tokens(prompt.system + prompt.user) + prompt.max_tokens + _TEMPLATE_TOKENS
        return max(0, min(self._tokens, self._window - needed)) if self._window else self._tokens

    def grant(self) -> None:
        """After a reply that ran out of tokens while reasoning."""
        self._tokens, self.spares_thought = self._most, self._own

    def after_refusal(self, prompt: Prompt, sent: int, message: str) -> int | None:
        """What to try in place of the tokens that were `sent`; None if the refusal is not of them."""
        if not sent or not _ABOUT_SIZE.search(message):
            return None
        if named := _WINDOW.search(message):
            self._window = int(named[1])
        elif sent > SMALL and _ABOUT_OUTPUT.search(message) and "context" not in message:  # more than it may write
            self._tokens = self._most = SMALL
        return fewer if (fewer := self.for_prompt(prompt)) < sent else 0
