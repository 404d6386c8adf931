"""A loaded knowledge graph, whichever release it came from."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

TypeKey = Literal["typ", "type"]
SKILL_NAME = "beckmann-knowledge-graph"
STARTER_NAME = "beckmann-starter-graph"
PLAIN_LINK = "relates to"  # the predicate of a link that names none
UNKNOWN_VERSION = "unknown"


@dataclass(frozen=True)
class Node:
    """An entity. The records of a repeated id are one node that has the text of them all."""

    id: str
    type: str = ""
    description: str = ""
    status: str = ""
    notes: str = ""  # text under other keys, and the further types of a repeated id

    @property
    def label(self) -> str:
        """The id as words, for matching and prose. Citations use the id."""
        return " ".join(self.id.replace("_", " ").split())


@dataclass(frozen=True)
class Edge:
    subject: str
    predicate: str
    object: str
    description: str = ""
    status: str = ""

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.subject, self.predicate, self.object


@dataclass(frozen=True)
class Graph:
    """Both ends of every edge are in `nodes`, and no triple occurs twice."""

    name: str
    version: str
    content_hash: str
    starter: bool
    location: str  # a path, or a URL without its credentials and query
    nodes: dict[str, Node] = field(repr=False)
    edges: list[Edge] = field(repr=False)
    type_key: TypeKey = "type"
    left_out: int = 0  # records that cannot be cited: no id, or a relation with an unknown end
    of_notes: bool = False  # read from a folder that its user edits

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The first id of each `spelling_key`."""
        return {spelling_key(node_id): node_id for node_id in reversed(self.nodes)}

    def spelled(self, name: str) -> str | None:
        """The graph's own spelling of an id."""
        return name if name in self.nodes else self.spellings.get(spelling_key(name))


def spelling_key(text: str) -> str:
    """Equal for spellings that differ only in case or in what parts the words: `leads to`, `Leads_To`."""
    return re.sub(r"[\s_,-]+", "", text.casefold()) or text


def release_name(name: str, version: str) -> str:
    """`NAME v1.0.0`, or the name alone for a graph that gives no version."""
    return f"{name} v{version}" if version[:1].isdigit() else name
