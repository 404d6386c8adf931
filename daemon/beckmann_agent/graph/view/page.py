"""One template for every picture. All outside text travels as JSON, and the page's script only ever sets it as text."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache

from beckmann_agent.graph.model import Graph
from beckmann_agent.storage.templates import fill, packaged

# In the order that they need each other.
_LIBRARIES = {
    "cytoscape": "cytoscape.min.js",
    "layout-base": "layout-base.js",
    "cose-base": "cose-base.js",
    "cytoscape-fcose": "cytoscape-fcose.js",
}
_VENDOR = "graph/view/vendor"
_SCRIPTS = ("map.js", "labels.js", "panel.js", "main.js")


@dataclass(frozen=True)
class Proposal:
    """An addition, drawn where it would attach. Without `node` it is a relation between two existing nodes."""

    id: str
    title: str
    node: str
    type: str
    description: str
    kind: str
    status: str
    count: int
    senders: int
    relations: Sequence[tuple[str, str, str]]
    questions: Sequence[str]


@dataclass(frozen=True)
class Trail:
    """What an answer used."""

    question: str
    nodes: Sequence[str]
    path: Sequence[Sequence[str]]


def render_page(
    graph: Graph, *, heading: str = "", trail: Trail | None = None, proposals: Sequence[Proposal] = ()
) -> str:
    heading = heading or graph.name
    data = {
        "heading": heading,
        "graph": {"name": graph.name, "version": graph.version, "starter": graph.starter},
        "nodes": [[node.id, node.type, node.description, node.status] for node in graph.nodes.values()],
        "edges": [[*edge.triple, edge.description, edge.status] for edge in graph.edges],
        "trail": trail and asdict(trail),
        "proposals": [asdict(proposal) for proposal in proposals],
    }
    script, digest = _script()
    return fill(
        "graph/view/templates/page.html",
        title=html.escape(heading),
        style=packaged("graph/view/templates/page.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_digest=digest,
    )


@cache
def _script() -> tuple[str, str]:
    """The libraries with their licences, then ours; and the digest by which the page allows no other script."""
    parts = [
        f"/* {name}\n\n{packaged(f'{_VENDOR}/{name}/LICENSE')}*/\n{packaged(f'{_VENDOR}/{name}/{file}')}"
        for name, file in _LIBRARIES.items()
    ]
    script = ";\n".join([*parts, *(packaged(f"graph/view/templates/{name}") for name in _SCRIPTS)])
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
