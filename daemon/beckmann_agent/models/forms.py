"""Replies held to a JSON schema, so that no caller parses free text."""

import json
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, NoReturn

from beckmann_agent.models.protocol import Completion, LanguageModel, ModelUnavailableError, Prompt
from beckmann_agent.storage.templates import fill

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]

_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL)
_BRACKETED = re.compile(r"\{.*\}|\[.*\]", re.DOTALL)
_WRAPPING_TOKENS = 16  # quotes, and the object that a server wants around a bare value


class MisfitError(ModelUnavailableError):
    def __init__(self, fault: str) -> None:
        super().__init__("The model's reply did not fit the form that was asked for.", "Try a larger model.")
        self.fault = fault  # it may quote the reply, so it is only for the model


def filled(model: LanguageModel, prompt: Prompt, schema: Schema) -> Any:
    """A value that fits the schema, or ModelUnavailableError."""
    return _parsed(model.complete(replace(prompt, schema=schema, opening="", max_sentences=0)).text, schema)


def leaning(model: LanguageModel, prompt: Prompt, yes: str, no: str) -> float:
    """The log odds of `yes`. A small model agrees too readily, but less keenly when wrong. A server's word is sure."""
    needed = max(max(map(model.count_tokens, (yes, no))) + _WRAPPING_TOKENS, prompt.max_tokens)
    schema: Schema = {"type": "string", "enum": [yes, no]}
    reply = model.complete(replace(prompt, max_tokens=needed, schema=schema, opening="", max_sentences=0))
    return (math.inf if reply.lead is None else reply.lead) * (1 if _parsed(reply.text, schema) == yes else -1)


def held(complete: Callable[[Prompt], Completion], prompt: Prompt, schema: Schema) -> Completion:
    """A reply whose text is JSON that fits, in at most two tries.

    The prompt always shows the schema: enforcing one does not tell the model of it, and some servers ignore it.
    It ends the system message, so that the embedded model reads it only once.
    """

    def attempt(asked: Prompt) -> Completion:
        reply = complete(asked)
        if reply.cut_off:  # the start of a number would pass for a number
            raise MisfitError("it was too long")
        return replace(reply, text=json.dumps(_parsed(reply.text, schema), ensure_ascii=False))

    form = fill("models/prompts/form.txt", schema=json.dumps(schema, ensure_ascii=False))
    prompt = replace(prompt, system=f"{prompt.system}\n\n{form}".strip())
    try:
        return attempt(prompt)
    except MisfitError as misfit:
        again = fill("models/prompts/form_retry.txt", fault=misfit.fault)
        return attempt(replace(prompt, user=prompt.user + again, max_tokens=prompt.max_tokens * 2))


def _parsed(text: str, schema: Schema) -> Any:
    from jsonschema import Draft202012Validator  # a tenth of a second, which `status` does without

    validator, value = Draft202012Validator(schema), _value(text, schema.get("enum", ()))
    _drop_nulls(list(validator.iter_errors(value)), value)
    if error := next(validator.iter_errors(value), None):
        raise MisfitError(f"at {error.json_path}, {error.message[-200:]}")
    return value


def _value(text: str, options: Iterable[object]) -> Any:
    """A model that is only asked puts its JSON in a fence or a sentence, and a choice in no quotes."""
    bare = text.strip("\"'`*. \n").casefold()
    if len(meant := [each for each in options if isinstance(each, str) and each.casefold() == bare]) == 1:
        return meant[0]
    for candidate in (text, *_FENCED.findall(text), *_BRACKETED.findall(text)):
        with suppress(ValueError, RecursionError):
            return json.loads(candidate, parse_constant=_no_number)
    raise MisfitError("it was not JSON")


def _no_number(name: str) -> NoReturn:
    raise ValueError(name)


def _drop_nulls(errors: Iterable["ValidationError"], value: Any) -> None:
    """Null where none is allowed means "left out": a server's strict mode has no other way to say it."""
    for error in errors:
        if error.instance is not None:
            _drop_nulls(error.context or (), value)
        elif error.absolute_path and isinstance(error.absolute_path[-1], str):
            *path, name = error.absolute_path
            reduce(getitem, path, value).pop(name, None)
