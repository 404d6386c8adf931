"""The room's prompts and templates, and small turns of phrase."""

from beckmann_agent.candidates.model import Relation
from beckmann_agent.storage.markup import code, inline


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def arrow(relation: Relation) -> str:
    return f"{code(relation.subject)} → {inline(relation.predicate)} → {code(relation.object)}"
