"""The former names of `language.statements`, for the rooms that still pass an embedder."""

from beckmann_agent.language import statements
from beckmann_agent.models.protocol import Embedder


def same_statement(a: str, b: str, embedder: Embedder) -> bool:
    return statements.repeats(a, b)


def contradicts(a: str, b: str, embedder: Embedder) -> bool:
    return statements.contradicts(a, b)
