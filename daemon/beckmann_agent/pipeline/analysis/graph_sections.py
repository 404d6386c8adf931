"""What code alone writes: the node list, the path and its diagram, the problem level and the limits."""

import re
from collections.abc import Iterator

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.method import Findings, is_figurative, is_general, role_of
from beckmann_agent.pipeline.analysis.wording import cited, listed, named, phrase, plain, quoted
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


def problem_level(dossier: Dossier, findings: Findings) -> str:
    count = len(dossier.edges)
    key = "high_reversal" if findings.reversal else "high" if findings.complex else "low"
    links = f"{count or 'no'} link{'' if count == 1 else 's'}"
    return phrase(f"framing.{key}", kind=phrase(f"kind.{dossier.category}"), links=links)


def limits(dossier: Dossier, findings: Findings, unseen: str = "") -> Iterator[str]:
    graph = dossier.graph
    name, version = (inline(shorten(plain(text), 60)) for text in (graph.name, graph.version))
    yield phrase("limits.starter" if graph.starter else "limits.source", name=name, version=version)
    if not dossier.covered:
        yield phrase("limits.uncovered")
    yield phrase(f"limits.{findings.support}", weakest=_weakest(dossier))
    yield phrase("limits.reversal", link=link(findings.reversal)) if findings.reversal else phrase("limits.no_reversal")
    yield _red_flag(findings)
    if gaps := " ".join([*_gaps(dossier), unseen]).strip():
        yield phrase("limits.unseen", gaps=gaps)
    if findings.manipulation:
        yield phrase("limits.manipulation")


def _weakest(dossier: Dossier) -> str:
    for node in dossier.nodes.values():
        if node.id in dossier.linked and node.status.casefold() not in ("", "established"):
            return phrase("limits.weakest", node=code(node.id), status=named(node.status))
    return ""


def _red_flag(findings: Findings) -> str:
    if findings.suspicious:
        return phrase("limits.suspicious", node=code(findings.suspicious.id))
    if shortcut := findings.roles.get("shortcut"):
        return phrase("limits.shortcut", node=code(shortcut.id))
    return phrase("limits.no_flag")


def _gaps(dossier: Dossier) -> Iterator[str]:
    if dossier.missing_concepts:
        yield phrase("limits.missing", concepts=listed(map(named, dossier.missing_concepts[:3])))
    yield from (phrase("limits.apart", pair=cited(pair)) for pair in dossier.unlinked[:1])
    if dossier.lead:
        yield phrase("limits.blind", node=code(dossier.lead.id))
