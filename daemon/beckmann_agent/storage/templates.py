"""The prompts, page templates and tables that are packaged beside the code."""

import tomllib
from functools import cache
from importlib import resources
from string import Template
from typing import Any


@cache
def packaged(name: str) -> str:
    """The text of a file, named by its path in the package: `candidates/prompts/describe.txt`."""
    return resources.files("beckmann_agent").joinpath(name).read_text(encoding="utf-8")


def fill(name: str, /, **values: object) -> str:
    """A packaged template with its `$names` filled in. The values must already be safe where they will stand."""
    return Template(packaged(name)).substitute(values)


@cache
def table(name: str) -> dict[str, Any]:
    """A packaged TOML file. It is shared, so do not change it."""
    return tomllib.loads(packaged(name))
