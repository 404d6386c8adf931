"""The room's prompts and templates, and small turns of phrase."""

from functools import cache
from importlib import resources
from string import Template

from beckmann_agent.candidates.model import Relation
from beckmann_agent.storage.markup import code, inline


@cache
def packaged(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def fill(name: str, /, **values: object) -> str:
    return Template(packaged(name)).substitute(values)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def arrow(relation: Relation) -> str:
    return f"{code(relation.subject)} → {inline(relation.predicate)} → {code(relation.object)}"
