"""What stands in for a model's prose: the graph's own text, joined by fixed sentences. All of it is Markdown."""

from collections.abc import Iterator

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import Findings, is_general
from beckmann_agent.pipeline.analysis.wording import cited, named, phrase, quoted
from beckmann_agent.storage.markup import code

QUOTE = 520  # characters of a description that the answer rests on
MOST_LINKS = 4


def framing(dossier: Dossier, findings: Findings) -> str:
    said = []
    if lead := dossier.lead:
        key = "start_typed" if lead.type else "start"
        said.append(phrase(f"framing.{key}", node=code(lead.id), type=named(lead.type)))
    for role in ("expectation", "assumption"):
        if (node := findings.roles.get(role)) and node is not lead and not is_general(node):
            said.append(phrase(f"framing.{role}", node=code(node.id)))
    assumed = findings.roles.get("assumption")
    edge = next((edge for edge in dossier.edges if assumed and edge.object == assumed.id and edge.description), None)
    if edge:
        said.append(phrase("framing.assumed", node=code(edge.subject), text=quoted(edge.description, QUOTE)))
    else:
        said.append(phrase(f"assumes.{dossier.category}"))
    return " ".join(said)


def account(dossier: Dossier) -> str:
    """The nearest nodes in full."""
    if not dossier.lead:
        return phrase("own.nothing")
    described = [node for node in dossier.first(2) if node.description]
    return "\n\n".join(map(_describe, described or [dossier.lead]))


def links(dossier: Dossier) -> list[str]:
    """What the graph says of the links between its most relevant nodes, in the order of the path."""
    forks = [chain[0] for chain in dossier.onward] if dossier.category == "forecast" else []  # `branches` has these
    described = [edge for edge in dossier.edges if edge.description and edge not in forks]
    best = _by_relevance(described, dossier)[:MOST_LINKS]
    return [f"{link(edge)}: {quoted(edge.description, QUOTE // 2)}" for edge in described if edge in best]


def by_role(dossier: Dossier, findings: Findings, role: str) -> str:
    """The node that plays this part of the method, if it adds to what `account` quotes."""
    node = findings.roles.get(role)
    return _describe(node) if node and node.description and not (node in dossier.first(2) or is_general(node)) else ""


def way(dossier: Dossier, findings: Findings) -> str:
    solution = by_role(dossier, findings, "solution")
    anchors = " ".join(_describe(dossier.nodes[name]) for name in dossier.anchors)
    if dossier.category == "paradox":
        return f"{_paradox(dossier)} {solution}".strip()
    if not anchors:
        return solution
    if dossier.category == "ai-safety":
        return f"{phrase('own.anchors', nodes=anchors)} {solution}".strip()
    met = [dossier.nodes[name] for name in dossier.anchors if name in dossier.linked]
    if met:
        return phrase("own.meets", nodes=" ".join(map(_describe, met)))
    return phrase("own.misses", ids=cited(dossier.anchors), nodes=anchors)


def branches(dossier: Dossier) -> list[str]:
    found = [_branch(chain) for chain in {chain[0]: chain for chain in dossier.onward}.values()][:3]
    if not found and dossier.lead:
        found = [phrase("own.branch_holds", node=code(dossier.lead.id))]
    if len(found) < 2:
        found.append(phrase("own.branch_reverses"))
    return [*found, phrase("own.branch_outside")]


def _branch(chain: list[Edge]) -> str:
    first, *rest = chain
    bare = phrase("own.branch_bare", node=code(first.object))
    outcome = quoted(first.description, QUOTE // 2) if first.description else bare
    said = [phrase("own.branch", link=link(first), outcome=outcome)]
    if rest:
        said.append(phrase("own.branch_then", nodes=", then ".join(code(edge.object) for edge in rest)))
    return " ".join(said)


def questions(dossier: Dossier) -> Iterator[str]:
    if not dossier.lead:
        return
    lead = code(dossier.lead.id)
    edge = key_link(dossier)
    yield phrase("ask.link", link=link(edge)) if edge else phrase("ask.bare", node=lead)
    yield from (phrase("ask.missing", concept=named(name), node=lead) for name in dossier.missing_concepts[:1])
    yield from (phrase("ask.apart", pair=cited(pair)) for pair in dossier.unlinked[:1])
    if edge:
        yield phrase("ask.beyond", node=code(edge.object))


def key_link(dossier: Dossier) -> Edge | None:
    """The edge between the most relevant nodes."""
    return next(iter(_by_relevance(dossier.edges, dossier)), None)


def _by_relevance(edges: list[Edge], dossier: Dossier) -> list[Edge]:
    rank = {name: place for place, name in enumerate(dossier.nodes)}

    def distance(edge: Edge) -> tuple[int, float]:
        start, end = rank[edge.subject], rank[edge.object]
        # What follows from a node says more about it than what leads to it.
        return (start, end) if start < end else (end, start + 1.5)

    return sorted(edges, key=distance)


def _describe(node: Node) -> str:
    if not node.description:
        return phrase("own.bare", node=code(node.id))
    return phrase("own.node", node=code(node.id), text=quoted(node.description, QUOTE))


def _paradox(dossier: Dossier) -> str:
    if not dossier.chains:
        return phrase("own.paradox_unlinked")
    chain = dossier.onward[0]
    return phrase("own.paradox", start=code(chain[0].subject), end=code(chain[-1].object))
