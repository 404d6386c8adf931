"""The checks of the graph author's method that code can make on a subgraph."""

import re
from typing import Literal

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier, ends_of

# The parts of the method, as graphs name them in a node's id or type. The first match wins.
_ROLES = {
    "shortcut": r"\blow[- ]?complex|\bquick fix|\btempting",
    "solution": r"\bhigh(?:ly)?[- ]?complex(?:ity)? solution",
    "reversal": r"\brevers(?:al|e effect)|\binversion|\bbackfir",
    "expectation": r"(?<!non-)(?<!non )\bdominant (?:future )?expectation",
    "assumption": r"assumption|presumption|presupposition|preconception",
    "check": r"\bexternal (?:check|test|audit|pruefung|validation|examination)|\btest strong|\bstrong test",
    "level": r"\bnew (?:actual|problem|ist?) level",
}
_GENERAL = re.compile(
    r"(?:hidden )?assumption|dominant (?:future )?expectation|reversal effect|external check|new \w+ level"
    r"|(?:low|high|highly)[- ]complex\w* solution(?: level)?",
    re.IGNORECASE,
)
_REVERSES = re.compile(r"revers|invert|backfire|turns into (?:its|the) opposite", re.IGNORECASE)
_MANIPULATION = re.compile(r"manipulat|propaganda|disinformation|artificial.dominance", re.IGNORECASE)
_FIGURATIVE = re.compile(r"metaphor|philosoph|non-existent", re.IGNORECASE)


class Findings:
    def __init__(self, dossier: Dossier) -> None:
        nodes = dossier.nodes.values()
        # For each part of the method the most relevant node, and an instance before a mere name.
        instances_first = sorted(nodes, key=is_general)
        self.roles = {role: node for node in reversed(instances_first) if (role := role_of(node))}
        self.reversal = _reversal(dossier)
        self.suspicious = _suspicious(dossier)
        self.complex = self.reversal is not None or len(dossier.edges) >= 3
        self.support = _support(dossier)
        self.manipulation = any(_MANIPULATION.search(f"{node.id} {node.type} {node.description}") for node in nodes)


def role_of(node: Node) -> str | None:
    name = f"{node.label} / {node.type}".casefold()
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, name)), None)


def is_general(node: Node) -> bool:
    """Whether it only names a part of the method, as `Reversal effect` does, and is no instance of it."""
    return bool(_GENERAL.fullmatch(node.label))


def is_figurative(chain: list[Edge], dossier: Dossier) -> bool:
    """Whether all that the graph rates on this chain is metaphor or philosophy."""
    rated = [status for status in _statuses(chain, dossier) if status]
    return bool(rated) and all(_FIGURATIVE.search(status) for status in rated)


def _statuses(edges: list[Edge], dossier: Dossier) -> list[str]:
    return [*(dossier.nodes[end].status for end in ends_of(edges)), *(edge.status for edge in edges if edge.status)]


def _support(dossier: Dossier) -> Literal["unlinked", "unrated", "established", "mixed", "figurative"]:
    if not dossier.chains:
        return "unlinked"
    statuses = {status.casefold() for status in _statuses(dossier.edges, dossier)}
    if not any(statuses):
        return "unrated"
    if all(is_figurative(chain, dossier) for chain in dossier.chains):
        return "figurative"
    return "established" if statuses == {"established"} else "mixed"


def _reversal(dossier: Dossier) -> Edge | None:
    by_predicate = [edge for edge in dossier.edges if _REVERSES.search(edge.predicate)]
    into = [edge for edge in dossier.edges if role_of(dossier.nodes[edge.object]) == "reversal"]
    out_of = [edge for edge in dossier.edges if role_of(dossier.nodes[edge.subject]) == "reversal"]
    return next(iter([*by_predicate, *into, *out_of]), None)


def _suspicious(dossier: Dossier) -> Node | None:
    """A low-complexity solution that a chain arrives at and never leaves."""
    left = {edge.subject for edge in dossier.edges}
    for edge in dossier.edges:
        target = dossier.nodes[edge.object]
        reverses = _REVERSES.search(edge.predicate) or role_of(dossier.nodes[edge.subject]) == "reversal"
        if role_of(target) == "shortcut" and (reverses or target.id not in left):
            return target
    return None
