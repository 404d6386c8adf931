"""The fixed words of answers and prompts, which live in files beside this one."""

from collections.abc import Iterable
from string import Template

from beckmann_agent.storage.markup import code
from beckmann_agent.storage.templates import fill, table

PROMPTS = "pipeline/analysis/prompts"


def prompt_text(name: str, /, **values: object) -> str:
    return fill(f"{PROMPTS}/{name}.txt", **values).strip()


def phrase(key: str, /, **values: object) -> str:
    """The sentence `group.name` of the answer. The values must already be safe as Markdown."""
    group, name = key.split(".")
    return Template(table("pipeline/analysis/templates/phrases.toml")[group][name]).substitute(values)


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def cited(ids: Iterable[str]) -> str:
    return listed(map(code, ids))
