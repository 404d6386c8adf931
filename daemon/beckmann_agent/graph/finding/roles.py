"""The steps of the graph author's method, and which of them a node stands for."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from beckmann_agent.graph.model import Graph, Node
from beckmann_agent.language.words import terms

if TYPE_CHECKING:
    from beckmann_agent.graph.finding.word_index import WordIndex

Role = Literal["shortcut", "solution", "reversal", "expectation", "assumption", "check", "level"]
BY_METHOD = ("strategic", "forecast")  # the categories that the method can take on any subject

# What a node should say to stand for a step on any subject.
_STEPS: dict[Role, str] = {
    "reversal": "reversal effect: a dominant expectation turns into its opposite",
    "expectation": "dominant expectation about the future",
    "assumption": "unsolvable problems are solved by analysis, questioning their hidden assumptions",
    "shortcut": "low-complexity solution",
    "check": "external check or verification",
}
# As graphs name them in a node's id or type. The first match wins.
_ROLES: dict[Role, str] = {
    "shortcut": r"\blow[- ]?complex|\bquick fix|\btempting",
    "solution": r"\bhigh(?:ly)?[- ]?complex(?:ity)? solution",
    "reversal": r"\brevers(?:al|e effect)|\binversion|\bbackfir",
    "expectation": r"(?<!non-)(?<!non )\bdominant (?:future )?expectation",
    "assumption": r"assumption|presumption|presupposition|preconception",
    "check": r"\bexternal (?:check|test|audit|pruefung|validation|examination)|\btest strong|\bstrong test",
    "level": r"\bnew (?:actual|problem|ist?) level",
}
_GENERAL = re.compile(
    r"(?:hidden )?assumption|(?:non-)?dominant (?:future )?expectation|reversal effect|external check"
    r"|new \w+ level|(?:low|high|highly)[- ]complex\w* solution(?: level)?",
    re.IGNORECASE,
)
_COINED = re.compile(
    r"(?:low|high|highly)[- ]?complex\w* solution|dominant (?:future )?expectation|reversal effect", re.IGNORECASE
)


def role_of(node: Node) -> Role | None:
    return role_in(f"{node.label} / {node.type}")


def role_in(text: str) -> Role | None:
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, text.casefold())), None)


def is_general(node: Node) -> bool:
    """Whether it only names a step, as `Reversal effect` does, and is no instance of it."""
    return bool(_GENERAL.fullmatch(node.label))


def names_the_steps(graph: Graph) -> bool:
    """Whether a graph speaks in the method's terms at all. An assumption or an inversion may be in any graph."""
    return any(_COINED.search(f"{node.label} / {node.type}") for node in graph.nodes.values())


def steps_of(graph: Graph, method: Collection[str], words: "WordIndex") -> dict[Role, str]:
    """The node that best stands for each step. Empty for a graph that has too few to make a method of."""
    steps: dict[Role, str] = {}
    for role, statement in _STEPS.items():
        fit = dict(zip(graph.nodes, words.match(terms(statement)).tolist(), strict=True))
        ends = ({edge.subject, edge.object} for edge in graph.edges)
        linked = {name for pair in ends if not pair.isdisjoint(steps.values()) for name in pair}
        ranks = [
            (general := is_general(graph.nodes[name]), general and name in linked, fit[name], name)
            for name in method
            if role_of(graph.nodes[name]) == role
        ]
        if ranks:
            steps[role] = max(ranks)[-1]
    return steps if len(steps) > 1 else {}
