"""The fixed words of answers and prompts, which live in files beside this one."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any

from beckmann_agent.storage.markup import code


@cache
def _read(path: str) -> str:
    return files("beckmann_agent.pipeline.analysis").joinpath(path).read_text(encoding="utf-8")


@cache
def table(path: str) -> dict[str, Any]:
    return tomllib.loads(_read(path))


def prompt_text(name: str, /, **values: object) -> str:
    return Template(_read(f"prompts/{name}.txt")).substitute(values).strip()


def phrase(key: str, /, **values: object) -> str:
    """The sentence `group.name` of the answer. The values must already be safe as Markdown."""
    group, name = key.split(".")
    return Template(table("templates/phrases.toml")[group][name]).substitute(values)


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def cited(ids: Iterable[str]) -> str:
    return listed(map(code, ids))
