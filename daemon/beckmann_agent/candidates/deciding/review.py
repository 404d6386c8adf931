"""Accepting, with edits, and rejecting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from beckmann_agent.candidates.drafting.style import Style
from beckmann_agent.candidates.finding.gaps import described
from beckmann_agent.candidates.keeping.book import CandidateBook
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, Relation
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.graph.finding.paths import find_id
from beckmann_agent.graph.model import Graph, spelling_key
from beckmann_agent.language.words import key
from beckmann_agent.storage.markup import one_line


@dataclass(frozen=True)
class Edits:
    entity_id: str | None = None
    entity_type: str | None = None
    description: str | None = None
    predicate: str | None = None
    relations: Sequence[str] = ()  # `PREDICATE=NODE`; they replace the proposed ones


def accept(store: Store, ids: Sequence[str], edits: Edits, graph: Graph | None) -> list[str]:
    """All are accepted, or none."""
    if len(ids) > 1 and (edits.entity_id or edits.description):
        raise UsageError("An id or a description fits one candidate only.", "Accept them one at a time.")
    with store.book.locked() as book:
        accepted: dict[str, Candidate] = {}
        for candidate in (_find(book, each) for each in ids):
            if candidate.closed_by:
                cause = f"{candidate.id} is closed: {candidate.closed_by.title} covers it."
                raise BeckmannError(cause, "There is nothing to add.")
            fitting = store.style(graph) if graph and graph.starter == candidate.graph.starter else None
            draft = _edited(candidate.draft, edits, fitting)
            accepted[candidate.id] = candidate.but(draft=draft, decision="accepted", reason="")
            _refuse_namesakes(accepted[candidate.id], book.candidates | accepted)
        store.update(list(accepted.values()))
        return list(accepted)


def reject(store: Store, ids: Sequence[str], reason: str) -> list[str]:
    with store.book.locked() as book:
        found = {candidate.id: candidate for candidate in (_find(book, each) for each in ids)}
        changes = {"decision": "rejected", "closed_by": None}
        store.update([each.but(**changes, reason=one_line(reason) or each.reason) for each in found.values()])
        return list(found)


def _find(book: CandidateBook, given: str) -> Candidate:
    wanted = given.strip("[]` ").upper().removesuffix("-EXT") + "-EXT"
    if candidate := book.current(given) or book.current(wanted):
        return candidate
    near = get_close_matches(wanted, book.candidates, n=1, cutoff=0.8)
    guess = f"Did you mean {near[0]}? " if near else ""
    raise BeckmannError(f"There is no candidate {given[:60]!r}.", f"{guess}`beckmann candidates list` shows the ids.")


def _edited(draft: Draft, edits: Edits, style: Style | None) -> Draft:
    if not draft.entity_id and (edits.entity_id or edits.entity_type or edits.relations):
        raise UsageError("This candidate adds a relation and no node.", "Edit it with --predicate and --description.")
    if edits.entity_id is not None:
        name = _text(edits.entity_id, "id")
        if style and (existing := style.graph.spelled(name)):
            raise UsageError(f"The graph already has the node {existing!r}.", "Choose another id, or reject it.")
        draft = draft.renamed(name)
    if edits.entity_type is not None:
        name = _text(edits.entity_type, "type")
        known = [each for each in (style.types if style else ()) if key(each) == key(name)]
        draft = draft.but(entity_type=name if name in known or not known else known[0])
    if edits.description is not None:
        draft = described(draft, _text(edits.description, "description"), "user")
    if edits.predicate is not None:
        predicate = _text(edits.predicate, "predicate")
        draft = draft.but(relations=tuple(each.but(predicate=predicate) for each in draft.relations))
    if edits.relations:
        relations = (_relation(draft.entity_id, each, style) for each in edits.relations)
        draft = draft.but(relations=tuple(dict.fromkeys(relations)))
    return draft


def _relation(subject: str, written: str, style: Style | None) -> Relation:
    predicate, _, name = (one_line(part) for part in written.partition("="))
    if not predicate or not name:
        raise UsageError(f"The relation {written[:80]!r} is not PREDICATE=NODE.", 'Write it like "leads to=Dream".')
    node = find_id(style.graph, name) if style else name
    return Relation(subject=subject, predicate=predicate, object=node)


def _refuse_namesakes(candidate: Candidate, others: Mapping[str, Candidate]) -> None:
    name = spelling_key(candidate.draft.entity_id)
    for other in others.values() if name else ():
        rival = other.id != candidate.id and other.status == "accepted"
        if rival and other.graph.starter == candidate.graph.starter and spelling_key(other.draft.entity_id) == name:
            raise UsageError(f"{other.id} is already accepted as {other.draft.entity_id!r}.", "Give another --id.")


def _text(value: str, what: str) -> str:
    if not (text := one_line(value)):
        raise UsageError(f"The {what} is empty.", "Give some text, or leave the option out to keep the draft's.")
    return text
