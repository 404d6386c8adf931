"""The node list, the path and its diagram. No model's text comes near them."""

import re

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.method import is_figurative, is_general, role_of
from beckmann_agent.pipeline.analysis.wording import phrase, quoted
from beckmann_agent.storage.markup import code, fenced, inline, one_line, shorten

GIST = 170  # characters of a description beside its node
_MERMAID_SYNTAX = re.compile(r"""["#<>&`\\|%;\[\]{}*$]""")


def node_list(dossier: Dossier) -> str:
    return "\n".join(_node_line(node, dossier) for node in dossier.nodes.values())


def reasoning_path(dossier: Dossier) -> str:
    if not dossier.chains:
        return phrase("path.none")
    lines = [f"{number}. {_chain_line(chain, dossier)}" for number, chain in enumerate(dossier.chains, 1)]
    return "\n".join([*lines, "", fenced(_diagram(dossier), "mermaid")])


def link(edge: Edge) -> str:
    """An edge as a clause."""
    return f"{code(edge.subject)} {predicate(edge)} {code(edge.object)}"


def predicate(edge: Edge) -> str:
    """As the graph spells it; in a code span if Markdown would read anything into it."""
    text = edge.predicate
    return text if inline(text) == text and not re.search(r"[`*#]|(?<!\w)_|__", text) else code(text)


def _node_line(node: Node, dossier: Dossier) -> str:
    status = f" (status: {inline(shorten(node.status, 60))})" if node.status else ""
    gist = f": {quoted(node.description, GIST)}" if node.description else "."
    return f"- {code(node.id)} — {_why(node, dossier)}{status}{gist}"


def _why(node: Node, dossier: Dossier) -> str:
    if node is dossier.lead:
        return phrase("why.lead")
    if node.id in dossier.anchors:
        return phrase("why.anchor" if dossier.category == "ai-safety" else "why.limit")
    if (role := role_of(node)) and not is_general(node):
        return phrase(f"why.{role}")
    if source := next((edge.subject for edge in dossier.edges if edge.object == node.id), None):
        return phrase("why.reached", node=code(source))
    if target := next((edge.object for edge in dossier.edges if edge.subject == node.id), None):
        return phrase("why.starts", node=code(target))
    return phrase("why.near")


def _chain_line(chain: list[Edge], dossier: Dossier) -> str:
    steps = [code(chain[0].subject), *(f"{predicate(edge)} → {code(edge.object)}" for edge in chain)]
    return " → ".join(steps) + (f" {phrase('path.figurative')}" if is_figurative(chain, dossier) else "")


def _diagram(dossier: Dossier) -> str:
    linked = [name for name in dossier.nodes if name in dossier.linked]
    keys = {name: f"n{number}" for number, name in enumerate(linked, 1)}
    boxes = [f"    {key}[{_label(name)}]" for name, key in keys.items()]
    arrows = [f"    {keys[e.subject]} -->|{_label(e.predicate)}| {keys[e.object]}" for e in dossier.edges]
    return "\n".join(["flowchart TD", *boxes, *arrows])


def _label(text: str) -> str:
    return '"' + _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", one_line(text) or " ") + '"'
