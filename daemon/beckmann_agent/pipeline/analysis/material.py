"""The subgraph as text for a prompt, as much of it as fits."""

from collections.abc import Iterable, Iterator

from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import Findings, is_general
from beckmann_agent.pipeline.analysis.wording import gist, phrase, readable
from beckmann_agent.pipeline.notes.background import CountTokens
from beckmann_agent.storage.markup import code


def whole_subgraph(dossier: Dossier, count: CountTokens, budget: int) -> str:
    return _fit(([*_cited_lines(dossier, length)] for length in (2000, 900, 500, 300, 180, 100)), count, budget)


def few_facts(dossier: Dossier, count: CountTokens, budget: int) -> str:
    """The nearest nodes and their links as plain statements, which is what a small model can use."""
    return _fit(([*_plain_lines(dossier, length)] for length in (480, 330, 220)), count, budget)


def findings(dossier: Dossier) -> list[str]:
    """What code found when it applied the method, for a writer to build on."""
    found = Findings(dossier)
    lines = [f"{code(n.id)} is {phrase(f'why.{role}')}." for role, n in found.roles.items() if not is_general(n)]
    lines += [f"{code(name)} is an anchor." for name in dossier.anchors]
    if found.suspicious:
        lines.append(phrase("limits.suspicious", node=code(found.suspicious.id)).replace("**", ""))
    if found.support == "figurative":
        lines.append(phrase("limits.figurative").replace("**", ""))
    return lines


def _fit(versions: Iterable[list[str]], count: CountTokens, budget: int) -> str:
    """The first that fits, or else the start of the last: descriptions are shortened before anything is dropped."""
    for lines in versions:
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
    """A link without a description is left out: a small model reads its predicate as a typing error."""
    lines = [f"- {n.label}: {gist(n.description, length)}" for n in dossier.core if n.description]
    names = {node.id for node in dossier.core}
    links = [
        f"- {readable(' '.join(edge.triple))}. {gist(edge.description, length // 2)}"
        for edge in dossier.edges
        if edge.description and len({edge.subject, edge.object} & names) == 2
    ]
    yield from [*lines[:3], *links[:2], *lines[3:]] or (f"- {readable(' '.join(e.triple))}." for e in dossier.edges)
