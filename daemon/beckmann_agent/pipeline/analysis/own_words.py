"""What stands in for a model's prose: the graph's own text, joined by fixed sentences. All of it is Markdown."""

from collections.abc import Iterator

from beckmann_agent.graph.model import Edge, Node
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.method import Findings
from beckmann_agent.pipeline.analysis.text import named, quoted
from beckmann_agent.pipeline.analysis.wording import cited, phrase
from beckmann_agent.storage.markup import code

QUOTE = 520  # characters of a description that the answer rests on


def framing(dossier: Dossier, findings: Findings) -> str:
    said = []
    if lead := dossier.lead:
        key = "start_typed" if lead.type else "start"
        said.append(phrase(f"framing.{key}", node=code(lead.id), type=named(lead.type)))
    for role in ("expectation", "assumption"):
        if (node := findings.roles.get(role)) and node is not lead:
            said.append(phrase(f"framing.{role}", node=code(node.id)))
    return " ".join([*said, phrase(f"assumes.{dossier.category}")])


def account(dossier: Dossier) -> str:
    """The nearest nodes in full, then what the graph says of each link."""
    if not dossier.lead:
        return phrase("own.nothing")
    described = [node for node in dossier.first(2) if node.description]
    paragraphs = [*map(_describe, described or [dossier.lead])]
    links = [f"- {link(e)}: {quoted(e.description, QUOTE // 2)}" for e in dossier.edges if e.description][:5]
    return "\n\n".join([*paragraphs, phrase("own.links"), "\n".join(links)] if links else paragraphs)


def by_role(dossier: Dossier, findings: Findings, *roles: str) -> str:
    """The nodes that play these parts of the method, unless `account` has quoted them."""
    nodes = [findings.roles[role] for role in roles if role in findings.roles]
    return " ".join(_describe(node) for node in nodes if node.description and node not in dossier.first(2))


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
    courses = dict.fromkeys((chain[0].subject, chain[-1].object) for chain in dossier.chains)
    found = [phrase("own.branch", start=code(start), end=code(end)) for start, end in courses][:3]
    if not found and dossier.lead:
        found = [phrase("own.branch_holds", node=code(dossier.lead.id))]
    return [*found, phrase("own.branch_reverses"), phrase("own.branch_outside")]


def questions(dossier: Dossier) -> Iterator[str]:
    if not dossier.lead:
        return
    lead = code(dossier.lead.id)
    if edge := key_link(dossier):
        yield phrase("ask.link", link=link(edge))
    else:
        yield phrase("ask.bare", node=lead)
    yield from (phrase("ask.missing", concept=named(name), node=lead) for name in dossier.missing_concepts[:1])
    yield from (phrase("ask.apart", pair=cited(pair)) for pair in dossier.unlinked[:1])
    yield from (phrase("ask.beyond", node=code(chain[-1].object)) for chain in dossier.chains[:1])


def key_link(dossier: Dossier) -> Edge | None:
    """The edge between the most relevant nodes."""
    rank = {name: place for place, name in enumerate(dossier.nodes)}
    return min(dossier.edges, key=lambda edge: sorted((rank[edge.subject], rank[edge.object])), default=None)


def _describe(node: Node) -> str:
    if not node.description:
        return phrase("own.bare", node=code(node.id))
    return phrase("own.node", node=code(node.id), text=quoted(node.description, QUOTE))


def _paradox(dossier: Dossier) -> str:
    if not dossier.chains:
        return phrase("own.paradox_unlinked")
    chain = dossier.chains[0]
    return phrase("own.paradox", start=code(chain[0].subject), end=code(chain[-1].object))
