"""One template for every picture. All outside text travels as JSON, and the page's script only ever sets it as text."""

import base64
import hashlib
import html
import json
from collections.abc import Mapping, Sequence
from functools import cache

from beckmann_agent.graph.model import Graph
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.templates import fill, packaged

# In the order that they need each other.
_LIBRARIES = {
    "cytoscape": "cytoscape.min.js",
    "layout-base": "layout-base.js",
    "cose-base": "cose-base.js",
    "cytoscape-fcose": "cytoscape-fcose.js",
}
_VENDOR = "graph/view/vendor"
_SCRIPTS = (
    *("model", "search"),
    *("layout", "diagram", "scenes", "style", "map", "boxes", "labels", "overlay"),
    *("elements", "commands", "panel"),
    *("history", "keys", "theme", "main"),
)
_LONGEST_TITLE = 120
Fields = Mapping[str, object]


def render_page(
    graph: Graph,
    *,
    heading: str = "",
    trail: Fields | None = None,
    proposals: Sequence[Fields] = (),
    remarks: Sequence[str] = (),
) -> str:
    """`trail` has an answer's question, nodes and path, and any `ids` that it is known by.

    Each proposal is drawn where it would attach. `remarks` say what the page leaves out.
    """
    heading = heading or graph.name
    question = shorten(str(trail["question"]), _LONGEST_TITLE) if trail else ""
    data = {
        "heading": heading,
        "graph": {"name": graph.name, "version": graph.version, "starter": graph.starter},
        "nodes": [[node.id, node.type, node.description, node.status, node.notes] for node in graph.nodes.values()],
        "edges": [[*edge.triple, edge.description, edge.status] for edge in graph.edges],
        "trail": trail,
        "proposals": proposals,
        "remarks": remarks,
    }
    script, digest = _script()
    return fill(
        "graph/view/templates/page.html",
        title=html.escape(question or heading),
        heading=html.escape(heading),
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
    script = ";\n".join([*parts, *(packaged(f"graph/view/templates/{name}.js") for name in _SCRIPTS)])
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
