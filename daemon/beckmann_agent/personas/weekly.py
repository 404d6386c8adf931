"""One persona's review: promote what has earned it, settle conflicts, and let the unused decay."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from beckmann_agent.errors import BeckmannError
from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.tiers import review, rules
from beckmann_agent.memory.tiers.policy import Shift
from beckmann_agent.personas import standing
from beckmann_agent.personas.blocks import BLOCK_LINES
from beckmann_agent.personas.draft import Draft
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.pattern import MemoryTier, Pattern
from beckmann_agent.personas.promotion import verdict


def run_review(draft: Draft, is_crisis: bool, *, dry_run: bool) -> Changes:
    tiers, now = draft.tiers, draft.now
    due, warnings = review.due(tiers, now, draft.flagged), tiers.unreadable()
    shifts = [shift for shift in due.shifts if shift.entry.kind != "pattern" and shift.tier != "hot"]
    for pattern in _each(draft):
        standing.decay_if_idle(draft, pattern)
    # Every pair is compared, so a file far over its cap gets only as many turns as could stay in it.
    for pattern in islice((p for p in _each(draft) if p.tier == MemoryTier.HOT), tiers.policy.limit // BLOCK_LINES + 1):
        standing.displace_rivals(draft, pattern)
    try:
        shifts += promotions(draft, is_crisis)
    except BeckmannError as error:
        warnings.append(f"Nothing was promoted. {error}")
    changes = tiers.apply_tiered(draft.plan("heartbeat", shifts), now, dry_run=dry_run)
    changes = replace(changes, warnings=[*changes.warnings, *warnings])
    return review.with_report(changes, tiers.policy, due.proposed, f"Persona {draft.folder.slug}")


def promotions(draft: Draft, is_crisis: bool) -> list[Shift]:
    """Promote the draft's patterns. Returns the promotions of plain entries, which pass the same gate."""
    weight = draft.get_current_weight(draft.folder.slug)
    for pattern in _each(draft):
        standing.promote_if_earned(draft, pattern, is_crisis)
    passed, justification = verdict(rules.PROMOTING_USES, weight, is_crisis)
    shifts = review.due(draft.tiers, draft.now, draft.flagged).shifts
    due = [shift for shift in shifts if shift.tier == "hot" and shift.entry.kind != "pattern"]
    for shift in () if passed else due:
        draft.keep(shift.entry.key, MemoryTier(draft.tiers.policy.tier_of(shift.source).upper()), justification)
    return [replace(shift, reason=justification) for shift in due if passed]


def _each(draft: Draft) -> Iterator[Pattern]:
    """Each as it stands when its turn comes: statements before habits, and the last said first."""
    patterns = draft.patterns()[::-1]
    patterns.sort(key=lambda p: (not is_habit(p.description), max(p.occurrences, default=p.updated_at)), reverse=True)
    return filter(None, (draft.get_pattern(draft.folder.slug, pattern.id) for pattern in patterns))
