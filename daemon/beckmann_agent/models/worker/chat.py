"""Finds the markers that a model expects around a system message and a question."""

import re
from typing import Any, NoReturn

from jinja2.sandbox import ImmutableSandboxedEnvironment

_SLOT = "BECKMANN{}SLOT"


def chat_frame(tokenizer_config: dict[str, Any]) -> list[str]:
    """The text before the system message, between it and the question, and before the reply.

    The template is filled once, with placeholders. Users' text is later tokenised apart from these three pieces, so
    nothing in it can pass for a marker.
    """
    template = tokenizer_config.get("chat_template")
    if not isinstance(template, str):
        raise ValueError("it has no chat template, so it is not an instruction model")
    tokens = {
        name: value["content"] if isinstance(value, dict) else value
        for name, value in tokenizer_config.items()
        if name.endswith("_token") and isinstance(value, dict | str)
    }
    messages = [{"role": role, "content": _SLOT.format(role)} for role in ("system", "user")]
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    template = re.sub(r"\{%-? *(?:end)?generation *-?%\}", "", template)  # a tag for training
    options = {"add_generation_prompt": True, "enable_thinking": False, "raise_exception": _refuse}
    # The frame is kept for good, so it must hold no date.
    text = environment.from_string(template).render(
        messages=messages, strftime_now=lambda _: "unknown", **options, **tokens
    )
    frame = re.split(_SLOT.format("(?:system|user)"), text)
    if len(frame) != 3:
        _refuse("a system message must come once")
    return frame


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"its chat template does not fit: {reason}")
