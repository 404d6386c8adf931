"""The subgraph as text for a prompt, as much of it as fits."""

from collections.abc import Iterable, Iterator

from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import Findings, is_figurative
from beckmann_agent.pipeline.analysis.wording import gist, phrase
from beckmann_agent.pipeline.notes.background import CountTokens
from beckmann_agent.storage.markup import code


def whole_subgraph(dossier: Dossier, count: CountTokens, budget: int) -> str:
    return _fit(([*_cited_lines(dossier, length)] for length in (2000, 900, 500, 300, 180, 100)), count, budget)


def findings(dossier: Dossier) -> list[str]:
    """What code found when it applied the method, for a writer to build on."""
    found = Findings(dossier)
    roles = {role: node.id for role, node in found.roles.items()} | dossier.steps
    lines = [f"{code(name)} stands for {phrase(f'role.{role}')}." for role, name in roles.items()]
    if dossier.coverage == "method":
        lines.append("The graph lacks this subject. Apply its method to the asker's case, in your own name.")
    if dossier.analogy:
        lines.append(f"{code(dossier.analogy)} is from another subject, and only an analogy.")
    lines += [f"{code(name)} is an anchor." for name in dossier.anchors]
    if found.suspicious:
        lines.append(phrase("limits.suspicious", node=code(found.suspicious.id)).replace("**", ""))
    if dossier.chains and all(is_figurative(chain, dossier) for chain in dossier.chains):
        lines.append("By the graph's own rating the path is only metaphor or philosophy.")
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
