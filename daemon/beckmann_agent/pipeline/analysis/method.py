"""The checks of the graph author's method that code can make on a subgraph."""

import re

from beckmann_agent.graph.finding.roles import is_general, role_of
from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier, ends_of

_REVERSES = re.compile(r"revers|invert|backfire|turns into (?:its|the) opposite", re.IGNORECASE)
_MANIPULATION = re.compile(r"manipulat|propaganda|disinformation|artificial.dominance", re.IGNORECASE)
_FIGURATIVE = re.compile(r"metaphor|philosoph|non-existent", re.IGNORECASE)


class Findings:
    def __init__(self, dossier: Dossier) -> None:
        nodes = [node for node in dossier.nodes.values() if node.id != dossier.analogy]
        instances = (node for node in reversed(nodes) if dossier.has_method and not is_general(node))
        self.roles = {role: node for node in instances if (role := role_of(node))}  # the most relevant of each
        self.suspicious = _suspicious(dossier) if dossier.has_method else None
        self.weakest = next((node for node in nodes if node.status.casefold() not in ("", "established")), None)
        texts = {node: f"{node.id} {node.type} {node.description}" for node in dossier.nodes.values()}
        self.manipulation = next((node for node, text in texts.items() if _MANIPULATION.search(text)), None)


def is_figurative(chain: list[Edge], dossier: Dossier) -> bool:
    """Whether all that the graph rates on this chain is metaphor or philosophy."""
    statuses = [*(dossier.nodes[end].status for end in ends_of(chain)), *(edge.status for edge in chain)]
    rated = [status for status in statuses if status]
    return bool(rated) and all(_FIGURATIVE.search(status) for status in rated)


def _suspicious(dossier: Dossier) -> Node | None:
    """A low-complexity solution that a chain arrives at and never leaves."""
    left = {edge.subject for edge in dossier.edges}
    for edge in dossier.edges:
        target = dossier.nodes[edge.object]
        reverses = _REVERSES.search(edge.predicate) or role_of(dossier.nodes[edge.subject]) == "reversal"
        if role_of(target) == "shortcut" and (reverses or target.id not in left):
            return target
    return None
