"""Removes a text from the ledger, with what was drafted from it."""

from collections.abc import Callable
from functools import reduce

from beckmann_agent.candidates.drafting.style import spoken
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.journal import Line
from beckmann_agent.candidates.keeping.store import Store
from beckmann_agent.candidates.model import Candidate, Case, Sighting
from beckmann_agent.memory.forgetting import Needle
from beckmann_agent.storage.shared.file import edit_text

Holds = Callable[[str], bool]


def forget(store: Store, text: str, persona: str | None, *, dry_run: bool) -> list[str]:
    """Returns the ids of the candidates that held the text."""
    needle = Needle(text)

    def holds(value: str) -> bool:
        return needle(value) or needle(spoken(value))

    with store.locked() as ledger:
        if persona is not None:
            return _forget_privately(store, holds, persona, dry_run=dry_run)
        cases = [ledger.case(each) for each in ledger.candidates]
        hit = [case for case in cases if _in_candidate(case.candidate, holds) or _in_sightings(case, holds)]
        if dry_run:
            return [case.candidate.id for case in hit]
        left = {case.candidate.id: _what_is_left(case, holds) for case in hit}
        gone = [case.candidate for case in hit if left[case.candidate.id] is None]
        store.update([each for each in left.values() if each])
        if any(each.logged_as for each in gone) and store.corrections_file.exists():
            edit_text(store.corrections_file, lambda content: reduce(records.removed, gone, content))
        final: dict[str, Candidate | None] = {key: _last_name_only(each) for key, each in ledger.candidates.items()}
        final |= dict.fromkeys(each.id for each in gone)
        # Earlier drafts are in the file too, so it is rewritten even if no present one holds the text.
        ledger.rewrite(lambda line: _cleaned(line, final, holds), lambda raw: not holds(raw))
        if hit:
            store.database.execute("DELETE FROM vectors")
        return list(left)


def _forget_privately(store: Store, holds: Holds, persona: str, *, dry_run: bool) -> list[str]:
    """Nothing is ever drafted from a persona's questions, so only they need to go."""

    def goes(sighting: Sighting | None) -> bool:
        return sighting is not None and sighting.persona == persona and _in_sighting(sighting, holds)

    affected = list(dict.fromkeys(each.candidate for each in store.ledger.sightings.values() if goes(each)))
    if affected and not dry_run:
        store.ledger.rewrite(lambda line: None if goes(line.sighting) else line, lambda raw: not holds(raw))
        store.database.execute("DELETE FROM vectors")
    return affected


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
