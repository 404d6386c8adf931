"""Accepting, with edits, rejecting and merging."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce

from beckmann_agent.candidates.drafting.style import Style
from beckmann_agent.candidates.finding.gaps import UNVERIFIED, described
from beckmann_agent.candidates.keeping.book import CandidateBook
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Draft, Relation
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.graph.finding.paths import find_id
from beckmann_agent.graph.model import Graph, spelling_key
from beckmann_agent.language.words import key
from beckmann_agent.storage.markup import one_line

_AUTHORITY = {"nobody": 0, "user": 2}  # of a description; any other author's is between


@dataclass(frozen=True)
class Edits:
    entity_id: str | None = None
    entity_type: str | None = None
    description: str | None = None
    predicate: str | None = None
    relations: Sequence[str] = ()  # `PREDICATE=NODE`; they replace the proposed ones
    relation_descriptions: Sequence[str] = ()  # `NODE=TEXT`, or the text alone for an only relation


def accept(store: Store, ids: Sequence[str], edits: Edits, graph: Graph | None) -> list[str]:
    """All are accepted, or none."""
    if len(ids) > 1 and (edits.entity_id or edits.description or edits.relation_descriptions):
        raise UsageError("An id or a description fits one candidate only.", "Accept them one at a time.")
    with store.book.locked() as book:
        accepted: dict[str, Candidate] = {}
        for candidate in (_find(book, each) for each in ids):
            if candidate.closed_by:
                cause = f"{candidate.id} is closed: {candidate.closed_by.title} covers it."
                raise BeckmannError(cause, "There is nothing to add.")
            if candidate.kind == "new_type" and edits != Edits(entity_type=edits.entity_type):
                raise UsageError(f"{candidate.id} only gives a type to a node.", "Edit it with --type.")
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


def merge(store: Store, into: str, ids: Sequence[str]) -> str:
    """The first keeps its id, name and decision. It gains the others' questions, and what their drafts add."""
    with store.book.locked() as book:
        kept = _find(book, into)
        others = {each.id: each for each in (_find(book, given) for given in ids) if each.id != kept.id}
        if not others:
            raise UsageError(f"These are all one candidate already: {kept.id}.", "Name two different ones.")
        for other in others.values():
            _refuse_unlike(kept, other)
            kept = _joined(kept, other)
        store.merge(kept, list(others.values()))
        return kept.id


def _refuse_unlike(kept: Candidate, other: Candidate) -> None:
    for each in (kept, other):
        if each.closed_by:
            raise BeckmannError(f"{each.id} is closed: {each.closed_by.title} covers it.", "Reject the other one.")
        if each.kind == "new_type":
            raise UsageError(f"{each.id} only gives a type to a node.", "Accept or reject it.")
    if bool(kept.draft.entity_id) != bool(other.draft.entity_id):
        raise UsageError(f"Of {kept.id} and {other.id}, only one adds a node.", "Reject the one that you do not need.")
    if kept.graph.starter != other.graph.starter:
        raise UsageError(f"Of {kept.id} and {other.id}, only one is for the starter graph.", "Decide on each.")
    if other.status != "accepted":
        return
    if kept.status != "accepted":
        cause = f"{other.id} is accepted and {kept.id} is {kept.status}, so the acceptance would be lost."
        raise UsageError(cause, f"Swap the order: beckmann candidates merge {other.id} {kept.id}")
    if not kept.new_node and _triples(other.draft) - _triples(kept.draft):
        cause = f"{other.id} is accepted as another relation than {kept.id}, and would be lost."
        raise UsageError(cause, "Keep both, or reject the one that you do not need.")


def _triples(draft: Draft) -> set[tuple[str, ...]]:
    return {(each.subject, spelling_key(each.predicate), each.object) for each in draft.relations}


def _joined(kept: Candidate, other: Candidate) -> Candidate:
    """What a person wrote or accepted is never dropped for what was only drafted."""
    if kept.private and kept.wants_description and not other.private:
        return kept.but(draft=other.draft, private=False)
    draft, offered = kept.draft, other.draft
    if not kept.new_node and set(draft.relations[0].ends) != set(offered.relations[0].ends):
        return kept  # the other's description is of other nodes
    if offered.described_by == draft.described_by == "user" and key(offered.description) not in key(draft.description):
        draft = described(draft, f"{draft.description} {offered.description}", "user")
    elif _AUTHORITY.get(offered.described_by, 1) > _AUTHORITY.get(draft.described_by, 1):
        draft = described(draft, offered.description, offered.described_by)
    if draft.entity_id and other.status == "accepted":
        own = {each.triple: each for each in draft.relations}
        for each in offered.renamed(draft.entity_id).relations:
            if each.triple not in own or own[each.triple].description in ("", UNVERIFIED):
                own[each.triple] = each
        draft = draft.but(relations=tuple(own.values()))
    return kept.but(draft=draft)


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
        written = {each.triple: each for each in draft.relations if each.description != UNVERIFIED}
        draft = draft.but(relations=tuple(dict.fromkeys(written.get(each.triple, each) for each in relations)))
    return reduce(_with_relation_described, edits.relation_descriptions, draft)


def _with_relation_described(draft: Draft, written: str) -> Draft:
    """An id or a text may have `=` in it, so each is tried as the one that parts them."""
    ends = {spelling_key(end): end for each in draft.relations for end in each.ends if end != draft.entity_id}
    cuts = ((written[: sign.start()], written[sign.end() :]) for sign in re.finditer("=", written))
    node, text = next(
        ((ends[spelling_key(name)], text) for name, text in cuts if spelling_key(name) in ends), ("", written)
    )
    if not node and (len(draft.relations) != 1 or re.match(r"[^=.,;:]*[^=\s]=\S", written)):
        known = ", ".join(map(repr, ends.values())) or "no node yet; add one with --relation"
        raise UsageError(f"{written[:80]!r} is not NODE=TEXT for one of its relations.", f"They lead to {known}.")
    text = _text(text, "relation's description")
    if not draft.entity_id:
        return described(draft, text, "user")
    relations = (each.but(description=text) if not node or node in each.ends else each for each in draft.relations)
    return draft.but(relations=tuple(relations))


def _relation(subject: str, written: str, style: Style | None) -> Relation:
    predicate, _, name = (one_line(part) for part in written.partition("="))
    if not predicate or not name:
        raise UsageError(f"The relation {written[:80]!r} is not PREDICATE=NODE.", 'Write it like "leads to=Dream".')
    node = find_id(style.graph, name) if style else name
    return Relation(subject=subject, predicate=predicate, object=node)


def _refuse_namesakes(candidate: Candidate, others: Mapping[str, Candidate]) -> None:
    name = spelling_key(candidate.new_node)
    for other in others.values() if name else ():
        rival = other.id != candidate.id and other.status == "accepted"
        if rival and other.graph.starter == candidate.graph.starter and spelling_key(other.new_node) == name:
            raise UsageError(f"{other.id} is already accepted as {other.draft.entity_id!r}.", "Give another --id.")


def _text(value: str, what: str) -> str:
    if not (text := one_line(value)):
        raise UsageError(f"The {what} is empty.", "Give some text, or leave the option out to keep the draft's.")
    return text
