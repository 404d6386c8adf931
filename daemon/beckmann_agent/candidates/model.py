"""What the desk keeps: candidates, and each time that one's gap was met."""

from typing import Literal, NamedTuple, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from beckmann_agent.graph.model import Graph, release_name

GapKind = Literal["new_entity", "new_relation", "new_paradox", "new_case_study"]
Kind = Literal[GapKind, "new_type"]  # only a suggestion from notes gives a type to a node that the graph has
# How the gap showed itself, which decides what closes it. `reported`: an agent's record, or a suggestion.
Cause = Literal["uncovered", "concept", "unlinked", "reported"]
Decision = Literal["open", "accepted", "rejected"]
Status = Literal["open", "accepted", "rejected", "closed"]
Author = Literal["nobody", "model", "agent", "sender", "user"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Relation(Frozen):
    """A proposed relation, with both ends spelled as in the graph."""

    subject: str
    predicate: str
    object: str
    description: str = ""

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.subject, self.predicate, self.object

    @property
    def ends(self) -> tuple[str, str]:
        return self.subject, self.object


class GraphStamp(Frozen):
    """One release of one graph."""

    name: str
    version: str
    content_hash: str
    starter: bool = Field(description="Whether it is the starter graph that comes with beckmann-agent.")

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(name=graph.name, version=graph.version, content_hash=graph.content_hash, starter=graph.starter)

    @property
    def title(self) -> str:
        return release_name(self.name, self.version)


class Draft(Frozen):
    """The proposed addition: a node with its relations or, without `entity_id`, relations alone.

    For the kind `new_type`, the node is one that the graph has.
    """

    entity_id: str = ""
    entity_type: str = ""
    description: str
    relations: tuple[Relation, ...] = ()
    described_by: Author = "nobody"
    evidence: str = ""  # the sentence of a note that a model read it from

    @property
    def title(self) -> str:
        return self.entity_id or " → ".join(self.relations[0].ends)

    def renamed(self, entity_id: str) -> Self:
        def end(node: str) -> str:
            return entity_id if node == self.entity_id else node

        relations = tuple(each.but(subject=end(each.subject), object=end(each.object)) for each in self.relations)
        return self.but(entity_id=entity_id, relations=relations)


class Candidate(Frozen):
    id: str
    kind: Kind
    cause: Cause
    category: str
    draft: Draft
    graph: GraphStamp
    concept: str = ""  # what a covered question needed, for the cause `concept`
    private: bool = False  # met under personas only, so the draft holds none of their words
    decision: Decision = "open"
    reason: str = ""
    checked: str = ""  # the content hash of the last other release found not to cover it
    closed_by: GraphStamp | None = None
    logged_as: tuple[str, ...] = ()  # each Suggested-Entity-ID that our record in corrections.md has had
    model_tried: bool = False
    merged_into: str = ""  # a later phrasing showed this to be the same gap as that candidate
    position: int = 0  # of a `new_type`'s node among the graph's entities

    @property
    def status(self) -> Status:
        return "closed" if self.closed_by else self.decision

    @property
    def new_node(self) -> str:
        """The id of the node that it would add, if any."""
        return "" if self.kind == "new_type" else self.draft.entity_id

    @property
    def wants_description(self) -> bool:
        return self.status == "open" and self.draft.described_by == "nobody"


class Sighting(Frozen):
    """A question, another agent's record or one entry of a bundle. A later one with the same key replaces it."""

    key: str
    candidate: str
    at: AwareDatetime
    count: int = 1
    questions: tuple[str, ...] = ()
    asker: str | None = None
    persona: str | None = None
    sender: str = ""  # empty for this installation
    topic: str = ""  # a sender's key words, which stand in for questions that were not sent
    answered: bool = False  # retrieval took this phrasing for covered, so its being covered proves nothing


class Case(NamedTuple):
    """A candidate with its sightings, oldest first."""

    candidate: Candidate
    sightings: tuple[Sighting, ...]

    def questions(self, persona: str | None = None) -> list[str]:
        """The distinct questions that may be shown: everyone's, and that one persona's."""
        shown = (each for each in self.sightings if each.persona in (None, persona))
        return list(dict.fromkeys(question for each in shown for question in each.questions))
