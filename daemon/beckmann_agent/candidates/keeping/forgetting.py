"""Removes a text from the ledger, with what was drafted from it."""

from collections.abc import Callable
from functools import reduce

from beckmann_agent.candidates.drafting.style import spoken
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.ledger import Line
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Case, Sighting
from beckmann_agent.language.needle import Needle
from beckmann_agent.scope import Scope
from beckmann_agent.storage.shared.file import edit_text

Holds = Callable[[str], bool]


def forget(store: Store, scope: Scope, needle: Needle) -> bool:
    """Whether any candidate held the text."""

    def holds(value: str) -> bool:
        return needle(value) or needle(spoken(value))

    def unheld(raw: str) -> bool:
        return not holds(raw)

    with store.locked() as ledger:
        if scope.persona:  # nothing is ever drafted from a persona's questions, so only they need to go
            own = (each for each in ledger.sightings.values() if each.persona == scope.persona)
            gone_keys = {each.key for each in own if _in_sighting(each, holds)}
            ledger.rewrite(
                scope, lambda line: None if line.sighting and line.sighting.key in gone_keys else line, unheld
            )
            return bool(gone_keys)
        cases = [ledger.case(each) for each in ledger.candidates]
        hit = [case for case in cases if _in_candidate(case.candidate, holds) or _in_sightings(case, holds)]
        left = {case.candidate.id: _what_is_left(case, holds) for case in hit}
        gone = [case.candidate for case in hit if left[case.candidate.id] is None]
        store.update([each for each in left.values() if each])
        if any(each.logged_as for each in gone) and store.corrections_file.exists():
            edit_text(store.corrections_file, lambda content: reduce(records.removed, gone, content))
        final: dict[str, Candidate | None] = {key: _last_name_only(each) for key, each in ledger.candidates.items()}
        final |= dict.fromkeys(each.id for each in gone)
        # Earlier drafts are in the file too, so it is rewritten even if no present one holds the text.
        ledger.rewrite(scope, lambda line: _cleaned(line, final, holds), unheld)
        return bool(hit)


def _in_candidate(candidate: Candidate, holds: Holds) -> bool:
    draft = candidate.draft
    texts = [draft.entity_id, draft.entity_type, draft.description, candidate.concept, candidate.reason]
    return any(map(holds, [*texts, *(each.description for each in draft.relations)]))


def _in_sighting(sighting: Sighting, holds: Holds) -> bool:
    named = sighting.key if sighting.key.startswith("record:") else sighting.asker or ""
    return any(map(holds, [*sighting.questions, sighting.topic, named]))


def _in_sightings(case: Case, holds: Holds) -> bool:
    return any(_in_sighting(each, holds) for each in case.sightings)


def _what_is_left(case: Case, holds: Holds) -> Candidate | None:
    """Others' sightings and the decision stay, unless the candidate is named after the text."""
    candidate, draft = case.candidate, case.candidate.draft
    if holds(draft.entity_id) or holds(candidate.concept) or all(_in_sighting(each, holds) for each in case.sightings):
        return None
    from_questions = draft.described_by in ("nobody", "model") and candidate.status != "accepted"
    if holds(draft.description) or from_questions:
        draft = gaps.described(draft, gaps.unwritten(candidate.kind, []), "nobody")
    relations = tuple(each.but(description="") if holds(each.description) else each for each in draft.relations)
    draft = draft.but(relations=relations, entity_type="" if holds(draft.entity_type) else draft.entity_type)
    return candidate.but(draft=draft, model_tried=False, reason="" if holds(candidate.reason) else candidate.reason)


def _last_name_only(candidate: Candidate) -> Candidate:
    return candidate.but(logged_as=(records.logged_name(candidate),)) if candidate.logged_as else candidate


def _cleaned(line: Line, final: dict[str, Candidate | None], holds: Holds) -> Line | None:
    if line.candidate:
        return line.but(candidate=kept) if (kept := final.get(line.candidate.id)) else None
    if line.sighting and (final.get(line.sighting.candidate) is None or _in_sighting(line.sighting, holds)):
        return None
    return line
