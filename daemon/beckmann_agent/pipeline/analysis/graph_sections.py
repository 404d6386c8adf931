"""What code alone writes: the node list, the path and its diagram, and the limits."""

import re
from collections.abc import Iterator, Sequence

from beckmann_agent.graph.finding.roles import is_general, role_of
from beckmann_agent.graph.model import UNKNOWN_VERSION, Edge, Node
from beckmann_agent.language.sentences import sentences
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.method import Findings, is_figurative
from beckmann_agent.pipeline.analysis.wording import cited, listed, named, plain, quoted
from beckmann_agent.storage.markup import code, fenced, inline, one_line, shorten

GIST = 220  # characters of a description beside its node
_MERMAID_SYNTAX = re.compile(r"""["#<>&`\\|%;\[\]{}*$]""")


def node_list(dossier: Dossier, reasons: Sequence[str]) -> str:
    """Each of `reasons` starts with its node's id. A node that has none is described in the graph's words."""
    return "\n".join(_node_line(node, dossier, reasons) for node in dossier.nodes.values())


def reasoning_path(dossier: Dossier) -> str:
    if not dossier.nodes:
        return dossier.phrase("own.nothing")
    if not dossier.chains:
        key = "own.unlinked" if len(dossier.nodes) > 1 else "own.alone"
        return dossier.phrase(key, nodes=cited(dossier.nodes, dossier.tongue))
    lines = [f"{number}. {_chain_line(chain, dossier)}" for number, chain in enumerate(dossier.chains, 1)]
    return "\n".join([*lines, "", fenced(_diagram(dossier), "mermaid")])


def link(edge: Edge) -> str:
    """An edge as a clause."""
    return f"{code(edge.subject)} {predicate(edge)} {code(edge.object)}"


def predicate(edge: Edge) -> str:
    """As the graph spells it; in a code span if Markdown would read anything into it."""
    text = edge.predicate
    return text if inline(text) == text and not re.search(r"[`*#]|(?<!\w)_|__", text) else code(text)


def _node_line(node: Node, dossier: Dossier, reasons: Sequence[str]) -> str:
    name = code(node.id)
    why = next((inline(each.removeprefix(name).lstrip(":：—–- ")) for each in reasons if each.startswith(name)), "")
    text = quoted(node.description, GIST) if node.description else dossier.phrase("own.bare", node=name)
    if not why and dossier.has_method and is_general(node) and (role := role_of(node)):
        why = f"{dossier.phrase(f'role.{role}')}: {text}"
    elif not why or dossier.coverage == "subject":
        why = f"{why} {text}".strip()
    if node.id == dossier.analogy:
        why = f"*{dossier.phrase('label.analogy')}:* {why}"
    return f"- {name} — {why}" + (f" (status: {inline(shorten(node.status, 60))})" if node.status else "")


def _chain_line(chain: list[Edge], dossier: Dossier) -> str:
    steps = [code(chain[0].subject), *(f"{predicate(edge)} → {code(edge.object)}" for edge in chain)]
    return " → ".join(steps) + (f" {dossier.phrase('own.figurative')}" if is_figurative(chain, dossier) else "")


def _diagram(dossier: Dossier) -> str:
    linked = [name for name in dossier.nodes if name in dossier.linked]
    keys = {name: f"n{number}" for number, name in enumerate(linked, 1)}
    boxes = [f"    {key}[{_label(name)}]" for name, key in keys.items()]
    arrows = [f"    {keys[e.subject]} -->|{_label(e.predicate)}| {keys[e.object]}" for e in dossier.edges]
    return "\n".join(["flowchart TD", *boxes, *arrows])


def _label(text: str) -> str:
    return '"' + _MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", one_line(text) or " ") + '"'


def limits(dossier: Dossier) -> Iterator[str]:
    """Only what is true of this answer and not of every other, and then the source."""
    found, phrase, graph = Findings(dossier), dossier.phrase, dossier.graph
    if found.suspicious:
        yield phrase("limits.suspicious", node=code(found.suspicious.id))
    elif shortcut := found.roles.get("shortcut"):
        yield phrase("limits.shortcut", node=code(shortcut.id))
    if found.weakest:
        yield phrase("limits.weakest", node=code(found.weakest.id), status=named(found.weakest.status))
    if dossier.missing_concepts and len(sentences(dossier.question)) == 1:  # in a story, they are its setting
        yield phrase("limits.missing", concepts=listed(map(named, dossier.missing_concepts[:3]), dossier.tongue))
    yield from (phrase("limits.apart", nodes=cited(pair, dossier.tongue)) for pair in dossier.unlinked[:1])
    if found.manipulation:
        yield phrase("limits.manipulation", node=code(found.manipulation.id))
    if dossier.coverage == "method":
        queued = dossier.case.queued
        yield f"{phrase('limits.method')} {queued and phrase('limits.queued', id=queued)}".strip()
    name, version = (inline(shorten(plain(text), 60)) for text in (graph.name, graph.version))
    source = "starter" if graph.starter else "unversioned" if graph.version == UNKNOWN_VERSION else "source"
    yield phrase(f"limits.{source}", name=name, version=version)
