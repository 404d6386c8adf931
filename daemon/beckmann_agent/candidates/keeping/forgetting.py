"""Removes a text from the book, with what was drafted from it."""

from collections.abc import Callable
from functools import reduce

from beckmann_agent.candidates.drafting.style import spoken
from beckmann_agent.candidates.finding import gaps
from beckmann_agent.candidates.keeping import records
from beckmann_agent.candidates.keeping.book import Line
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

    with store.book.locked() as book:
        seen = (each for each in book.sightings.values() if scope.persona in (None, each.persona))
        erased = {each.key for each in seen if _in_sighting(each, holds)}
        if scope.persona:  # nothing is ever drafted from a persona's questions, so only they need to go
            book.rewrite(scope, lambda line: None if line.sighting and line.sighting.key in erased else line, holds)
            return bool(erased)
        named = {each.id for each in book.candidates.values() if _in_candidate(each, holds)}
        named |= {book.sightings[key].candidate for key in erased}
        left = {each: _what_is_left(book.case(each), holds) for each in book.candidates if each in named}
        gone = [book.candidates[each] for each in left if left[each] is None]
        store.update([each for each in left.values() if each])
        if any(each.logged_as for each in gone) and store.corrections.path.exists():
            edit_text(store.corrections.path, lambda content: reduce(records.removed, gone, content))
        final = {key: each for key, each in book.candidates.items() if left.get(key, each)}
        # Earlier drafts are in the file too, so it is rewritten even if no present one holds the text.
        book.rewrite(scope, lambda line: _cleaned(line, final, holds), holds)
        return bool(left)


def _in_candidate(candidate: Candidate, holds: Holds) -> bool:
    draft = candidate.draft
    texts = [draft.entity_id, draft.entity_type, draft.description, draft.evidence, candidate.concept, candidate.reason]
    return any(map(holds, [*texts, *(each.description for each in draft.relations)]))


def _in_sighting(sighting: Sighting, holds: Holds) -> bool:
    named = sighting.key if sighting.key.startswith("record:") else sighting.asker or ""
    return any(map(holds, [*sighting.questions, sighting.topic, named]))


def _what_is_left(case: Case, holds: Holds) -> Candidate | None:
    """Others' sightings and the decision stay, unless the candidate is named after the text."""
    candidate, draft = case.candidate, case.candidate.draft
    is_named = any(map(holds, (draft.entity_id, candidate.concept, draft.evidence)))
    if is_named or all(_in_sighting(each, holds) for each in case.sightings):
        return None
    from_questions = draft.described_by in ("nobody", "model") and candidate.status != "accepted"
    if holds(draft.description) or from_questions:
        draft = gaps.described(draft, gaps.unwritten(candidate.kind, []), "nobody")
    relations = tuple(each.but(description="") if holds(each.description) else each for each in draft.relations)
    draft = draft.but(relations=relations, entity_type="" if holds(draft.entity_type) else draft.entity_type)
    return candidate.but(draft=draft, model_tried=False, reason="" if holds(candidate.reason) else candidate.reason)


def _cleaned(line: Line, final: dict[str, Candidate], holds: Holds) -> Line | None:
    if line.sighting and (line.sighting.candidate not in final or _in_sighting(line.sighting, holds)):
        return None
    if line.candidate and (kept := final.get(line.candidate.id)):
        return line.but(candidate=records.logged(kept.but(logged_as=())) if kept.logged_as else kept)
    return None if line.candidate else line
