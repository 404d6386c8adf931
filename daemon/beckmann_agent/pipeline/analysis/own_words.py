"""What stands in for a model's prose: the graph's own text, joined by fixed sentences. All of it is Markdown."""

from beckmann_agent.graph.finding.roles import is_general
from beckmann_agent.graph.model import Edge
from beckmann_agent.pipeline.analysis.dossier import Dossier
from beckmann_agent.pipeline.analysis.graph_sections import link
from beckmann_agent.pipeline.analysis.wording import cited, listed, named, quoted, readable
from beckmann_agent.storage.markup import code

QUOTE = 520  # characters of a description that the answer rests on
MOST_LINKS = 4


def verdict(dossier: Dossier) -> str:
    if not (lead := dossier.lead):
        return dossier.phrase("own.nothing")
    if not lead.description:
        return dossier.phrase("own.bare", node=code(lead.id))
    key = "own.method" if dossier.coverage == "method" else "own.verdict"
    return dossier.phrase(key, node=code(lead.id), text=quoted(lead.description, QUOTE // 2, most=2))


def framing(dossier: Dossier) -> str:
    ids = [node.id for node in dossier.first(2)]
    return dossier.phrase("own.framing", nodes=cited(ids, dossier.tongue)) if ids else dossier.phrase("own.nothing")


def account(dossier: Dossier, most: int) -> list[str]:
    """The nearest nodes in full, and where the method starts."""
    nodes = [*dossier.first(most), *(dossier.nodes[name] for name in dossier.anchors if most > 1)]
    described = [node for node in dict.fromkeys(nodes) if node.description and node.id != dossier.analogy]
    return [f"{code(node.id)}: {quoted(node.description, QUOTE)}" for node in described]


def links(dossier: Dossier) -> list[str]:
    """What the graph says of the links between its most relevant nodes, in the order of the path."""
    described = [edge for edge in dossier.edges if edge.description and dossier.form != "forecast"]
    best = _by_relevance(described, dossier)[:MOST_LINKS]
    return [f"{link(edge)}: {quoted(edge.description, QUOTE // 2)}" for edge in described if edge in best]


def branches(dossier: Dossier) -> list[str]:
    if not (lead := dossier.lead):
        return []
    forks = [edge for edge in _by_relevance(dossier.edges, dossier) if edge.description][:2]
    found = [dossier.phrase("own.branch", link=link(edge), text=quoted(edge.description, QUOTE // 2)) for edge in forks]
    holds = dossier.phrase("own.holds", node=code(lead.id), text=quoted(lead.description or lead.label, QUOTE // 2))
    return (found or [holds]) + [dossier.phrase("own.reverses", node=code(lead.id))] * dossier.has_method


def onward(dossier: Dossier) -> list[str]:
    """Where the graph goes on from the page's nodes. Those beyond are named, not cited."""
    nodes = sorted(dossier.nodes.values(), key=is_general)
    for node in nodes:
        if beyond := dossier.beyond(node.id)[:2]:
            names = listed((named(readable(name)) for name in beyond), dossier.tongue)
            return [dossier.phrase("own.onward", node=code(node.id), nodes=names)]
    last = [node for node in nodes if all(edge.subject != node.id for edge in dossier.edges)] or nodes
    return [dossier.phrase("own.end", node=code(node.id)) for node in last[:1]]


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
