"""Which gaps a retrieval shows, and the first draft for each. Pure rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from beckmann_agent.candidates.model import Author, Cause, Draft, Kind, Relation
from beckmann_agent.graph.finding.retrieval import Retrieval

LEFT_TO_WRITE = "Left to write:"
UNVERIFIED = "Proposed as one of the nearest existing nodes; not verified."
_TO_WRITE: dict[Kind, str] = {
    "new_entity": "what it is and how it works.",
    "new_paradox": "the claims that clash and their hidden assumption.",
    "new_case_study": "what was expected, what happened and the lesson.",
    "new_relation": "how one bears on the other.",
}
_CENTRAL_NODES = 3
_ATTACHMENTS = 2
_HEAD_NOUNS = "paradox|problem|effect|law|theorem|theory|principle|hypothesis|conjecture|experiment|dilemma|argument"
_PARADOX = re.compile(r"paradox|contradict|悖论|парадокс", re.IGNORECASE)
_CASE = re.compile(r"\bcase stud|\blessons? (?:of|from)\b|\blearn(?:ed|t)? from\b|\bwent wrong\b", re.IGNORECASE)
_PAST = re.compile(r"\b(?:did|didn't|was|were|happened|caused|led|failed|collapsed|fell)\b", re.IGNORECASE)
_NAME_OR_YEAR = re.compile(
    r"(?<=[a-z,] )(?!Earth|Sun|Moon|Mars\b|Martian|Venus|Big Bang|Universe)[A-Z][A-Za-z]{2,}|\b(?:1\d|20)\d\ds?\b"
)


@dataclass(frozen=True)
class Gap:
    cause: Cause
    kind: Kind
    concept: str = ""
    pair: tuple[str, str] | None = None


def find_gaps(question: str, category: str, retrieval: Retrieval) -> list[Gap]:
    """A covered question gives at most one concept and one relation, the latter only between its best nodes."""
    if not retrieval.covered:
        return [Gap("uncovered", _kind(question, category))]
    concepts = [_whole_name(each, question) for each in retrieval.missing_concepts[:1]]
    gaps = [Gap("concept", _concept_kind(each, question), concept=each) for each in concepts]
    central = {node.id for node in retrieval.nodes[:_CENTRAL_NODES]}
    pairs = [pair for pair in retrieval.unlinked if set(pair) <= central and pair[0] != pair[1]]
    return gaps + [Gap("unlinked", "new_relation", pair=pair) for pair in pairs[:1]]


def unwritten(kind: Kind, keywords: Sequence[str]) -> str:
    """A description that names the topic, so that the node can be found, and says what it lacks."""
    topic = ", ".join(keywords)
    return f"{f'{topic[0].upper()}{topic[1:]}. ' if topic else ''}{LEFT_TO_WRITE} {_TO_WRITE[kind]}"


def written_part(description: str) -> str:
    return description.partition(LEFT_TO_WRITE)[0].strip()


def attachments(entity_id: str, predicate: str, nearest: Sequence[str]) -> tuple[Relation, ...]:
    others = [node for node in nearest if node != entity_id][:_ATTACHMENTS]
    return tuple(
        Relation(subject=entity_id, predicate=predicate, object=each, description=UNVERIFIED) for each in others
    )


def described(draft: Draft, description: str, author: Author) -> Draft:
    """The draft with a new description, which for a relation is that relation's own."""
    relations = draft.relations
    if not draft.entity_id:
        relations = tuple(each.but(description=description) for each in relations)
    return draft.but(description=description, described_by=author, relations=relations)


def _kind(question: str, category: str) -> Kind:
    if category == "paradox" or _PARADOX.search(question):
        return "new_paradox"
    if _CASE.search(question) or (_PAST.search(question) and _NAME_OR_YEAR.search(question)):
        return "new_case_study"
    return "new_entity"


def _whole_name(concept: str, question: str) -> str:
    """A graph that has paradoxes lacks only the words `Banach Tarski`, but the node is the Banach-Tarski paradox."""
    words = r"\W+".join(map(re.escape, re.findall(r"\w+", concept)))
    found = words and re.search(rf"\b{words}(?:['’]s)? (?:{_HEAD_NOUNS})\b", question, re.IGNORECASE)
    return found[0] if found else concept


def _concept_kind(concept: str, question: str) -> Kind:
    if _PARADOX.search(concept):
        return "new_paradox"
    named = _NAME_OR_YEAR.search(f"of {concept}")
    return "new_case_study" if named and _kind(question, "none") == "new_case_study" else "new_entity"
