"""The shared tier rules applied to a draft's patterns, with what is a persona's own: the gate, and rivals."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from beckmann_agent.meaning.statements import contradicts
from beckmann_agent.memory.tiers import rules
from beckmann_agent.models.lexical import LexicalEmbedder
from beckmann_agent.personas.draft import NO_ROOM, Draft
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.pattern import MemoryTier, Pattern
from beckmann_agent.personas.promotion import busiest_week, decay_pattern, precedence, promote_counted

HOT_HABITS = 3


def promote_if_earned(draft: Draft, pattern: Pattern, is_crisis: bool) -> None:
    if pattern.tier == MemoryTier.HOT or (count := _uses_in_a_week(draft, pattern)) < rules.PROMOTING_USES:
        return
    if obstacle := _obstacle(draft, pattern):
        draft.keep(pattern.id, pattern.tier, obstacle)
    elif promote_counted(pattern, draft, count, is_crisis, draft.now):
        displace_rivals(draft, pattern)


def decay_if_idle(draft: Draft, pattern: Pattern) -> None:
    policy, block, hot = draft.tiers.policy, draft.block(pattern), pattern.tier == MemoryTier.HOT
    standing = rules.standing_of(block, draft.tiers.standings([block]), draft.now)
    days = policy.hot_days if hot else policy.warm_days
    if pattern.tier != MemoryTier.COLD and rules.decays(block, standing, draft.now, days):
        reason = policy.decay_reason(days, "hot" if hot else "warm")
        decay_pattern(pattern, MemoryTier.WARM if hot else MemoryTier.COLD, reason, draft, draft.now)


def displace_rivals(draft: Draft, pattern: Pattern) -> None:
    """Hot patterns that lose a conflict with this one go to the warm tier, unless they are pinned."""
    for rival in rivals(draft, pattern, [MemoryTier.HOT]):
        won, justification = _contest(pattern, rival)
        if won and not draft.block(rival).confirmed:
            decay_pattern(rival, MemoryTier.WARM, justification, draft, draft.now)


def rivals(draft: Draft, pattern: Pattern, tiers: Collection[MemoryTier] = tuple(MemoryTier)) -> list[Pattern]:
    """The statements that contradict this one. A flagged text neither wins nor loses."""
    if is_habit(pattern.description) or draft.flagged(pattern.description):
        return []
    words = LexicalEmbedder()
    others = (other for other in draft.patterns() if other.tier in tiers and other.id != pattern.id)
    opposed = (other for other in others if contradicts(other.description, pattern.description, words))
    return [replace(p) for p in opposed if not is_habit(p.description) and not draft.flagged(p.description)]


def _uses_in_a_week(draft: Draft, pattern: Pattern) -> int:
    """Its occurrences and the answers that relied on it, since it was last moved; none while an undo holds it."""
    block, now, days = draft.block(pattern), draft.now, draft.tiers.policy.hot_days
    known = draft.tiers.standings([block]).get(block.key) or rules.Standing(now.timestamp())
    if known.held > now.timestamp():
        return 0
    answers = [datetime.fromtimestamp(moment, UTC) for moment in (known.use_before, known.last_use)]
    count = busiest_week([at for at in (*pattern.occurrences, *answers) if at.timestamp() > known.moved], now, days)
    return max(count, rules.PROMOTING_USES) if now.timestamp() - known.earned < days * rules.DAY else count


def _obstacle(draft: Draft, pattern: Pattern) -> str:
    if draft.flagged(pattern.description):
        return "Flagged by the audit, and not cleared"
    if is_habit(pattern.description):
        hot = sum(other.tier == MemoryTier.HOT and is_habit(other.description) for other in draft.patterns())
        return NO_ROOM if hot >= HOT_HABITS else ""
    contests = (_contest(pattern, rival) for rival in rivals(draft, pattern, [MemoryTier.HOT, MemoryTier.WARM]))
    return next((justification for won, justification in contests if not won), "")


def _contest(pattern: Pattern, rival: Pattern) -> tuple[bool, str]:
    """Recency is when each was last said: a move also sets `updated_at`, and must not make a loser the newer."""
    first, second = (replace(p, updated_at=max(p.occurrences, default=p.updated_at)) for p in (pattern, rival))
    winner, criterion = precedence(first, second)
    return winner is first, f"Conflict: pattern:{winner.id} wins by {criterion}"
