"""A JSON schema as servers enforce it: an object at the root, and every object closed, with all its keys required."""

import json
from contextlib import suppress
from typing import Any

from beckmann_agent.models.forms import Schema

_WRAPPER = "value"


def strict(schema: Schema) -> Schema | None:
    """None for a schema that cannot be said so, such as an object with free keys."""
    if schema.get("type") != "object":
        inner = {key: part for key, part in schema.items() if key != "$defs"}
        shared = {key: part for key, part in schema.items() if key == "$defs"}
        schema = {"type": "object", "properties": {_WRAPPER: inner}, "required": [_WRAPPER], **shared}
    try:
        return _closed(schema)
    except ValueError:
        return None


def unwrapped(text: str, schema: Schema) -> str:
    """The reply to `strict(schema)` as one to `schema`. A server that ignored the request has wrapped nothing."""
    if schema.get("type") != "object":
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return json.dumps(json.loads(text)[_WRAPPER], ensure_ascii=False)
    return text


def _closed(schema: Any) -> Schema:
    if not isinstance(schema, dict) or not schema.keys() & {"type", "enum", "const", "anyOf", "oneOf", "$ref"}:
        raise ValueError("any value")
    closed = {"anyOf" if key == "oneOf" else key: part for key, part in schema.items() if key != "default"}
    types = schema.get("type", ())  # a name, or a list of names
    if "array" in types:
        closed["items"] = _closed(schema.get("items"))
    if "anyOf" in closed:
        closed["anyOf"] = [*map(_closed, closed["anyOf"])]
    if "$defs" in closed:
        closed["$defs"] = {name: _closed(part) for name, part in closed["$defs"].items()}
    if "object" in types:
        if "properties" not in schema or schema.get("additionalProperties"):
            raise ValueError("free keys")
        properties = {
            name: _closed(part if name in schema.get("required", ()) else {"anyOf": [part, {"type": "null"}]})
            for name, part in schema["properties"].items()
        }
        closed |= {"properties": properties, "required": [*properties], "additionalProperties": False}
    return closed
