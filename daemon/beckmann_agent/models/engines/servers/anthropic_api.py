"""Anthropic's messages."""

from collections.abc import Iterator
from typing import Any

import anthropic

from beckmann_agent.models.engines.servers.reply import Event
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.settings import ModelSettings

_PROMPT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicApi:
    def __init__(self, model: ModelSettings, options: dict[str, Any]) -> None:
        if not model.name:
            raise ModelUnavailableError("The `anthropic` back end has no default model.", "Set `model.name`.")
        self._client = anthropic.Anthropic(**options)
        self._name = model.name

    def stream(self, prompt: Prompt, _brief: bool = False) -> Iterator[Event]:
        # The SDK moves the limits that the API refuses, such as `maxLength`, into descriptions.
        form: Any = prompt.schema and {"type": "json_schema", "schema": anthropic.transform_schema(prompt.schema)}
        with self._client.messages.create(
            model=self._name,
            system=prompt.system or anthropic.omit,
            messages=[{"role": "user", "content": prompt.user}],
            max_tokens=prompt.max_tokens,
            output_config={"format": form} if form else anthropic.omit,
            stream=True,
        ) as events:
            if "application/json" in events.response.headers.get("content-type", ""):  # a gateway that cannot stream
                events.response.read()
                message = events.response.json()
                yield from map(_event, (*message["content"], message))
                return
            for event in events:
                fields: dict[str, Any] = event.to_dict(warnings=False)
                inner = fields.get("message") or fields.get("content_block") or fields.get("delta") or {}
                yield _event(fields | inner)


def _event(fields: dict[str, Any]) -> Event:
    usage = fields.get("usage") or {}
    return Event(
        text=fields.get("text") or "",
        reasoning=fields.get("thinking") or "",
        finish=fields.get("stop_reason") or "",
        prompt_tokens=sum(usage.get(name) or 0 for name in _PROMPT_COUNTS),
        completion_tokens=usage.get("output_tokens") or 0,
        thinks=fields.get("type") in ("thinking", "redacted_thinking"),
    )
