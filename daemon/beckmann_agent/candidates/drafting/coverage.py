"""Whether a graph has what a candidate asks for, and how a draft made elsewhere fits onto it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from beckmann_agent.candidates.drafting.style import Style, name_key, spoken
from beckmann_agent.candidates.finding.gaps import attachments, written_part
from beckmann_agent.candidates.finding.matching import label
from beckmann_agent.candidates.model import Candidate, Draft, Kind
from beckmann_agent.graph.finding.retrieval import Retriever
from beckmann_agent.graph.finding.tracing import Network
from beckmann_agent.graph.model import Graph
from beckmann_agent.language.words import key, terms


@dataclass(frozen=True)
class Coverage:
    graph: Graph
    retriever: Retriever
    style: Style

    def covering(self, candidate: Candidate, questions: Sequence[str]) -> list[str]:
        """The nodes that fill the gap; empty while it is still one."""
        draft = candidate.draft
        if not draft.entity_id:
            return self._linked(candidate)
        node = self.graph.spelled(draft.entity_id)
        if candidate.kind == "new_type":
            return [node] if node and self.graph.nodes[node].type else []
        if node:
            return [node]
        if candidate.graph.content_hash == self.graph.content_hash:
            return []  # the very release in which the gap was met
        if candidate.cause == "uncovered" and questions:
            return self._answering(questions, candidate.category)
        if candidate.cause == "uncovered":
            return [] if candidate.private else self._treating(label(draft))
        naming = self.style.naming(candidate.concept or draft.entity_id)
        if candidate.cause == "concept":  # its questions were covered all along, so they prove nothing
            return naming[:1]
        return [node for node in naming if name_key(node) == name_key(draft.entity_id)][:1]

    def fitted(self, draft: Draft, kind: Kind) -> Draft:
        """With one of this graph's types, and relations that all end at its nodes."""
        relations = []
        for relation in draft.relations:
            ends = [end if end == draft.entity_id else self.graph.spelled(end) for end in relation.ends]
            if all(ends) and ends[0] != ends[1]:
                relations.append(relation.but(subject=ends[0], object=ends[1]))
        if not draft.entity_id:
            return draft.but(relations=tuple(relations))
        if not relations:
            text = f"{spoken(draft.entity_id)}. {written_part(draft.description)}"
            nearest = [node.id for node, _ in self.retriever.nearest(self.graph, text)]
            relations = list(attachments(draft.entity_id, self.style.predicate, nearest))
        return draft.but(entity_type=self.style.entity_type(kind, draft.entity_type), relations=tuple(relations))

    def _answering(self, questions: Sequence[str], category: str) -> list[str]:
        """The best nodes, if most phrasings are covered: one stray match is no reason to drop a gap."""
        found = (self.retriever.retrieve(self.graph, question, category) for question in questions)
        covered = [each for each in found if each.covered]
        enough = 2 * len(covered) > len(questions)
        return list(dict.fromkeys(each.nodes[0].id for each in covered if each.nodes)) if enough else []

    def _treating(self, topic: str) -> list[str]:
        """Key words match more loosely than a question does, so the node must also use most of them."""
        wanted = set(terms(topic))
        found = self.retriever.retrieve(self.graph, topic)
        used = ((node, wanted & set(terms(f"{node.label} {node.description}"))) for node in found.nodes[:3])
        return [node.id for node, shared in used if found.covered and 3 * len(shared) >= 2 * len(wanted)][:1]

    def _linked(self, candidate: Candidate) -> list[str]:
        relation = candidate.draft.relations[0]
        start, end = map(self.graph.spelled, relation.ends)
        if start is None or end is None or start == end:
            return []
        if candidate.cause == "unlinked":
            return [start, end] if self._network.links(start, end) else []
        edges = (edge for edge in self.graph.edges if (edge.subject, edge.object) == (start, end))
        wanted = key(relation.predicate)
        vague = wanted == key(self.style.predicate)
        return [start, end] if any(vague or key(edge.predicate) == wanted for edge in edges) else []

    @cached_property
    def _network(self) -> Network:
        return Network(self.graph)
