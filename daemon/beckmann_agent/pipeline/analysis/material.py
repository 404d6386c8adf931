"""The subgraph as text for a prompt, as much of it as fits."""

from collections.abc import Callable, Iterator

from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import examine
from beckmann_agent.pipeline.analysis.text import gist, readable
from beckmann_agent.pipeline.analysis.wording import phrase
from beckmann_agent.pipeline.background import CountTokens
from beckmann_agent.storage.markup import code

_LENGTHS = (2000, 900, 500, 300, 180, 100)  # characters of a description, tried in turn


def whole_subgraph(dossier: Dossier, count_tokens: CountTokens, budget: int) -> str:
    """Every node and link, with the descriptions shortened before anything is dropped."""
    return _fit(lambda length: list(_cited_lines(dossier, length)), _LENGTHS, count_tokens, budget)


def few_facts(dossier: Dossier, count_tokens: CountTokens, budget: int) -> str:
    """The nearest nodes and their links as plain statements, which is what a small model can use."""
    return _fit(lambda length: list(_plain_lines(dossier, length)), (330, 220), count_tokens, budget)


def findings(dossier: Dossier) -> list[str]:
    """What code found when it applied the method, for a writer to build on."""
    found = examine(dossier)
    lines = [f"{code(node.id)} is {phrase(f'why.{role}')}." for role, node in found.roles.items()]
    lines += [f"{code(name)} is an anchor." for name in dossier.anchors]
    if found.suspicious:
        lines.append(phrase("limits.suspicious", node=code(found.suspicious.id)).replace("**", ""))
    if found.support == "figurative":
        lines.append(phrase("limits.figurative").replace("**", ""))
    return lines


def _fit(lines_at: Callable[[int], list[str]], lengths: tuple[int, ...], count: CountTokens, budget: int) -> str:
    for length in lengths:
        lines = lines_at(length)
        if count("\n".join(lines)) <= budget:
            break
    while lines and count("\n".join(lines)) > budget:
        lines.pop()
    return "\n".join(lines)


def _cited_lines(dossier: Dossier, length: int) -> Iterator[str]:
    nodes = []
    for node in dossier.nodes.values():
        traits = "; ".join(gist(trait, 80).rstrip(".") for trait in (node.type, node.status) if trait)
        nodes.append(f"Node {code(node.id)}{f' ({traits})' if traits else ''}: {gist(node.description, length)}")
    yield from nodes[:3]
    for edge in dossier.edges:
        status = f" ({gist(edge.status, 80).rstrip('.')})" if edge.status else ""
        yield f"Link {link(edge)}{status}: {gist(edge.description, length)}"
    yield from findings(dossier)
    yield from nodes[3:]


def _plain_lines(dossier: Dossier, length: int) -> Iterator[str]:
    nodes = [node for node in dossier.nodes.values() if node.description][:4]
    names = {node.id for node in nodes}
    edges = sorted(dossier.edges, key=lambda edge: -len({edge.subject, edge.object} & names))[:3]
    described = [f"- {node.label}: {gist(node.description, length)}" for node in nodes]
    yield from described[:3]
    for edge in edges:
        claim = f"{readable(edge.subject)} {readable(edge.predicate)} {readable(edge.object)}"
        yield f"- {claim}. {gist(edge.description, length // 2)}".rstrip()
    yield from described[3:]
