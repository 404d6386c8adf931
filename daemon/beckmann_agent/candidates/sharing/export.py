"""What leaves the machine, when the user sends it: accepted candidates only."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from beckmann_agent.candidates.deciding.queue import Entry, entries
from beckmann_agent.candidates.model import Case, GraphStamp
from beckmann_agent.graph.authoring.patch import additions_patch, type_patch
from beckmann_agent.graph.model import Edge, Graph, Node, spelling_key
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import counted, fenced, inline
from beckmann_agent.storage.templates import fill


@dataclass(frozen=True)
class Export:
    entries: list[Entry]
    gaps: list[Entry]  # those that a bundle can carry: all but types for existing nodes
    patch: list[dict[str, object]]
    graph: str  # the title of the release that it is meant for
    notes: list[str]  # what was left out, for the user and not the recipient
    undecided: list[Entry]  # what could still be accepted and sent

    @property
    def patch_text(self) -> str:
        return json.dumps(self.patch, indent=2, ensure_ascii=False) + "\n"

    @property
    def report(self) -> str:
        numbered = (f"## {n}. {inline(entry.title)}\n\n{entry.details()}" for n, entry in enumerate(self.entries, 1))
        return fill(
            "candidates/templates/report.md",
            graph=inline(self.graph),
            additions=counted(len(self.entries), "addition"),
            details="\n\n".join(numbered) or "Nothing has been accepted yet.",
            patch=fenced(self.patch_text, "json"),
        )


def prepare(cases: Sequence[Case], graph: Graph, *, starter: bool | None, with_questions: bool) -> Export:
    """`starter` chooses the starter graph's gaps or the others; by default, those of the graph in use."""
    accepted = entries([case for case in cases if case.candidate.status == "accepted"])
    if starter is None:
        starter = graph.starter and {entry.graph.starter for entry in accepted} != {False}
    chosen = [entry for entry in accepted if entry.graph.starter == starter]
    chosen = chosen if with_questions else [entry.but(questions=[]) for entry in chosen]
    target = graph if graph.starter == starter else None
    notes = []
    if apart := len(accepted) - len(chosen):
        side, flag = ("another", "--no-starter") if starter else ("the starter", "--starter")
        notes.append(f"Left out {counted(apart, 'accepted candidate')} for {side} graph; see {flag}.")
    if target and (foreign := [each for each in chosen if each.evidence and not _is_about(each, target)]):
        chosen = [each for each in chosen if each not in foreign]
        notes += [f"Left out {each.id}, from {each.graph.name}: it does not fit the graph in use." for each in foreign]
    title = GraphStamp.of(target).title if target else chosen[0].graph.title if chosen else "the graph"
    gaps, types = _parted(chosen)
    patch, skipped = _patch(gaps, target)
    positions, type_key = {each.id: each.position for each, _ in cases}, target.type_key if target else "type"
    for entry in types:
        patch += type_patch(entry.entity_id or "", positions[entry.id], entry.entity_type or "", type_key)
    undecided, _ = _parted(entries([case for case in cases if case.candidate.status == "open"]))
    return Export(chosen, gaps, patch, title, notes + skipped, undecided)


def _parted(queue: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The gaps, and the types for existing nodes."""
    is_type = grouped(queue, lambda each: int(each.kind == "new_type"))
    return is_type.get(0, []), is_type.get(1, [])


def _is_about(suggestion: Entry, graph: Graph) -> bool:
    """By its nodes, since the notes may have been moved to a folder of another name."""
    if node_id := suggestion.entity_id:
        return node_id in graph.nodes and not graph.nodes[node_id].type
    return all(each in graph.nodes for each in suggestion.relations[0].ends)


def _patch(chosen: Sequence[Entry], graph: Graph | None) -> tuple[list[dict[str, object]], list[str]]:
    """Additions that apply to the graph as it is now. For a graph that is not at hand, they are taken on trust."""
    ids = dict(graph.spellings) if graph else {}
    node_status = "open question" if graph and any(node.status for node in graph.nodes.values()) else ""
    edge_status = "hypothesis" if graph and any(edge.status for edge in graph.edges) else ""
    nodes, edges, notes = [], [], []
    for entry in chosen:
        if entry.entity_id and (existing := ids.get(spelling_key(entry.entity_id))):
            notes.append(f"Left out {entry.id}: there is already a node {existing!r}.")
            continue
        if entry.entity_id:
            ids[spelling_key(entry.entity_id)] = entry.entity_id
            nodes.append(Node(entry.entity_id, entry.entity_type or "concept", entry.description, node_status))
        for relation in entry.relations:
            ends = relation.ends
            subject, target = (end if not graph or end in graph.nodes else ids.get(spelling_key(end)) for end in ends)
            if subject is None or target is None:
                notes.append(f"Left out a relation of {entry.id}: the graph has no node {ends[subject is not None]!r}.")
            else:
                edges.append(Edge(subject, relation.predicate, target, relation.description, edge_status))
    novel = {tuple(map(spelling_key, edge.triple)): edge for edge in edges}
    for edge in graph.edges if graph else ():
        novel.pop(tuple(map(spelling_key, edge.triple)), None)
    return additions_patch(nodes, list(novel.values()), graph.type_key if graph else "type"), notes
