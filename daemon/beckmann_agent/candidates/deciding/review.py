"""Accepting, with edits, and rejecting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from beckmann_agent.candidates.drafting.coverage import Coverage
from beckmann_agent.candidates.finding.gaps import described
from beckmann_agent.candidates.keeping.ledger import Ledger
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Decision, Draft, Relation
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.graph.finding.paths import find_id
from beckmann_agent.graph.model import spelling_key
from beckmann_agent.language.words import key
from beckmann_agent.storage.markup import one_line


@dataclass(frozen=True)
class Edits:
    entity_id: str | None = None
    entity_type: str | None = None
    description: str | None = None
    predicate: str | None = None
    relations: Sequence[str] = ()  # `PREDICATE=NODE`; they replace the proposed ones


def accept(store: Store, ids: Sequence[str], edits: Edits, coverage: Coverage | None) -> list[str]:
    """All are accepted, or none."""
    if len(ids) > 1 and (edits.entity_id or edits.description):
        raise UsageError("An id or a description fits one candidate only.", "Accept them one at a time.")
    with store.locked() as ledger:
        accepted: dict[str, Candidate] = {}
        for candidate in (find(ledger, each) for each in ids):
            if candidate.closed_by:
                raise BeckmannError(
                    f"{candidate.id} is closed: {candidate.closed_by.title} covers it.", "There is nothing to add."
                )
            fitting = coverage if coverage and coverage.graph.starter == candidate.graph.starter else None
            draft = _edited(candidate.draft, edits, fitting)
            accepted[candidate.id] = candidate.but(draft=draft, decision="accepted", reason="")
            _refuse_namesakes(accepted[candidate.id], ledger.candidates | accepted)
        store.update(list(accepted.values()))
        return list(accepted)


def reject(store: Store, ids: Sequence[str], reason: str) -> list[str]:
    with store.locked() as ledger:
        found = {candidate.id: candidate for candidate in (find(ledger, each) for each in ids)}
        changes = {"decision": "rejected", "closed_by": None}
        store.update([each.but(**changes, reason=one_line(reason) or each.reason) for each in found.values()])
        return list(found)


def take_ticks(store: Store, decisions: Mapping[str, Decision]) -> None:
    """Only undecided candidates take a tick, so a stale copy of queue.md undoes nothing."""
    with store.locked() as ledger:
        found = ((ledger.current(each), decision) for each, decision in decisions.items())
        store.update([each.but(decision=decision) for each, decision in found if each and each.status == "open"])


def find(ledger: Ledger, given: str) -> Candidate:
    wanted = given.strip("[]` ").upper().removesuffix("-EXT") + "-EXT"
    if candidate := ledger.current(given) or ledger.current(wanted):
        return candidate
    near = get_close_matches(wanted, ledger.candidates, n=1, cutoff=0.8)
    guess = f"Did you mean {near[0]}? " if near else ""
    raise BeckmannError(f"There is no candidate {given[:60]!r}.", f"{guess}`beckmann candidates list` shows the ids.")


def _edited(draft: Draft, edits: Edits, coverage: Coverage | None) -> Draft:
    if not draft.entity_id and (edits.entity_id or edits.entity_type or edits.relations):
        raise UsageError("This candidate adds a relation and no node.", "Edit it with --predicate and --description.")
    if edits.entity_id is not None:
        name = _text(edits.entity_id, "id")
        if coverage and (existing := coverage.node(name)):
            raise UsageError(f"The graph already has the node {existing!r}.", "Choose another id, or reject it.")
        draft = draft.renamed(name)
    if edits.entity_type is not None:
        name = _text(edits.entity_type, "type")
        known = [each for each in (coverage.style.types if coverage else ()) if key(each) == key(name)]
        draft = draft.but(entity_type=name if name in known or not known else known[0])
    if edits.description is not None:
        draft = described(draft, _text(edits.description, "description"), "user")
    if edits.predicate is not None:
        predicate = _text(edits.predicate, "predicate")
        draft = draft.but(relations=tuple(each.but(predicate=predicate) for each in draft.relations))
    if edits.relations:
        relations = (_relation(draft.entity_id, each, coverage) for each in edits.relations)
        draft = draft.but(relations=tuple(dict.fromkeys(relations)))
    return draft


def _relation(subject: str, written: str, coverage: Coverage | None) -> Relation:
    predicate, _, name = (one_line(part) for part in written.partition("="))
    if not predicate or not name:
        raise UsageError(f"The relation {written[:80]!r} is not PREDICATE=NODE.", 'Write it like "leads to=Dream".')
    node = find_id(coverage.graph, name) if coverage else name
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
