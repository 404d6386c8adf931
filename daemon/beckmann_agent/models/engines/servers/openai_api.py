"""OpenAI's chat completions, as OpenAI, Ollama, llama.cpp, vLLM and LM Studio each speak it."""

import re
from collections.abc import Iterator
from typing import Any

import openai

from beckmann_agent.models.engines.servers.reply import Event
from beckmann_agent.models.profile import is_official
from beckmann_agent.models.protocol import ModelUnavailableError, Prompt
from beckmann_agent.settings import ModelSettings

_OPTIONS = {"stream_options": {"include_usage": True}, "temperature": 0.2}
_EFFORT = "reasoning_effort"  # Ollama has a model reason unless this is "none"
_NAMED_BY = {"stream_options": "stream_options", "temperature": "temperature", _EFFORT: "reasoning|think"}
_NOT_FOR_CHAT = re.compile(r"embed|rerank|whisper", re.IGNORECASE)  # LM Studio comes with an embedding model


class OpenAiApi:
    def __init__(self, model: ModelSettings, options: dict[str, Any]) -> None:
        self._client = openai.OpenAI(**options)
        self._name = model.name
        # OpenAI's reasoning models refuse `max_tokens`; Ollama ignores its successor without a word.
        self._refused = frozenset({"max_tokens"} if is_official(model) else ())

    def stream(self, prompt: Prompt, brief: bool = False) -> Iterator[Event]:
        with self._request(prompt, brief) as chunks:
            if "application/json" in chunks.response.headers.get("content-type", ""):  # a server that cannot stream
                chunks.response.read()
                yield _event(chunks.response.json(), whole=True)
            else:
                yield from (_event(chunk.to_dict(warnings=False), whole=False) for chunk in chunks)

    def _request(self, prompt: Prompt, brief: bool) -> Any:
        """Leave out, from now on, each optional parameter that the server names in a refusal."""
        self._name = self._name or self._only_model()
        roles = {"system": prompt.system, "user": prompt.user}
        messages: Any = [{"role": role, "content": text} for role, text in roles.items() if text or role == "user"]
        wanted = _OPTIONS | ({_EFFORT: "none"} if brief else {})
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            options: Any = {name: value for name, value in wanted.items() if name not in self._refused}
            options[limit] = prompt.max_tokens
            if prompt.schema:
                form = {"name": "reply", "strict": True, "schema": prompt.schema}
                options["response_format"] = {"type": "json_schema", "json_schema": form}
            try:
                return self._client.chat.completions.create(model=self._name, messages=messages, stream=True, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = {name for name in wanted if name in options and re.search(_NAMED_BY[name], error.message)}
                # vLLM names both spellings when the number is too large.
                if (
                    limit == "max_tokens"
                    and "max_completion_tokens" in error.message
                    and "too large" not in error.message
                ):
                    named.add(limit)
                if not named:
                    raise
                self._refused |= named

    def _only_model(self) -> str:
        try:
            names = [model.id for model in self._client.models.list().data or ()]
        except (openai.NotFoundError, AttributeError):
            return "default"
        names = [name for name in names if not _NOT_FOR_CHAT.search(name)]
        if len(names) > 1:
            cause = f"The server has several models, such as {', '.join(names[:5])}."
            raise ModelUnavailableError(cause, "Set `model.name` to one.")
        return names[0] if names else "default"


def _event(chunk: dict[str, Any], *, whole: bool) -> Event:
    if chunk.get("error"):
        raise ValueError(chunk["error"])
    choice = (chunk.get("choices") or [{}])[0]
    message = choice.get("message" if whole else "delta") or {}
    content = message.get("content") or ""
    usage = chunk.get("usage") or {}
    return Event(
        text=content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
        reasoning=str(message.get("reasoning") or message.get("reasoning_content") or ""),
        finish="refusal" if message.get("refusal") else str(choice.get("finish_reason") or ("stop" if whole else "")),
        prompt_tokens=int(usage.get("prompt_tokens") or 0),
        completion_tokens=int(usage.get("completion_tokens") or 0),
        thinks=bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
    )
