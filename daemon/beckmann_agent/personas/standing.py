"""What the tier rules come to for a draft's patterns, given what is a persona's own: the gate, and rivals."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from loguru import logger

from beckmann_agent.errors import BeckmannError
from beckmann_agent.language.statements import contradicts
from beckmann_agent.memory.markdown.entries import key_of
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.policy import Shift
from beckmann_agent.personas.draft import NO_ROOM, Draft
from beckmann_agent.personas.habits import is_habit
from beckmann_agent.personas.layout import BLOCK_LINES
from beckmann_agent.personas.promotion import MemoryTier, Pattern, decay_pattern, precedence, promote_counted, verdict

HOT_HABITS = 3


def occurred(draft: Draft, pattern_id: str | None, text: str) -> Pattern:
    """One more occurrence of a pattern, or the first of a new one."""
    known = draft.get_pattern(draft.slug, pattern_id) if pattern_id else None
    pattern = known or Pattern(_new_id(draft, text), draft.slug, text, updated_at=draft.now)
    pattern = replace(pattern, occurrences=[*pattern.occurrences, draft.now], updated_at=draft.now)
    with suppress(BeckmannError):
        pattern.persona_weight = draft.get_current_weight(draft.slug)
    draft.save_pattern(pattern)
    _displace_rivals(draft, pattern)
    try:
        _promote_if_earned(draft, pattern)
    except BeckmannError as error:  # a broken USER.md must not cost the statement
        logger.warning("Remembered, but not promoted: {}", error)
    return pattern


def decays(draft: Draft, due: Sequence[Shift]) -> list[Shift]:
    """Let the patterns decay that are due to, or have lost a conflict. Returns the decays of plain entries."""
    cooling = [shift for shift in due if shift.tier != "hot"]
    for shift in cooling:
        if pattern := draft.get_pattern(draft.slug, shift.entry.pattern_id):
            decay_pattern(pattern, MemoryTier(shift.tier.upper()), shift.reason, draft, draft.now)
    # Every pair is compared, so a file far over its cap gets only as many turns as could stay in it.
    turns = draft.tiers.policy.limit // BLOCK_LINES + 1
    for pattern in islice((each for each in _in_turn(draft) if each.tier == MemoryTier.HOT), turns):
        _displace_rivals(draft, pattern)
    return [shift for shift in cooling if shift.entry.kind != "pattern"]


def promotions(draft: Draft, due: Sequence[Shift], outdated: Collection[tuple[Path, str]]) -> list[Shift]:
    """Promote the draft's patterns. Returns the promotions of plain entries, which pass the same gate."""
    passed, justification = passes_gate(draft)
    for pattern in _in_turn(draft):
        if (draft.file_of(pattern.id), draft.block(pattern).key) not in outdated:
            _promote_if_earned(draft, pattern)
    earned = [shift for shift in due if shift.tier == "hot" and shift.entry.kind != "pattern"]
    for shift in () if passed else earned:
        draft.keep(shift.entry.key, MemoryTier(draft.tiers.policy.tier_of(shift.source).upper()), justification)
    return [replace(shift, reason=justification) for shift in earned if passed]


def passes_gate(draft: Draft) -> tuple[bool, str]:
    return verdict(rules.PROMOTING_USES, draft.get_current_weight(draft.slug), draft.in_crisis)


def _new_id(draft: Draft, text: str) -> str:
    """It holds none of the text's words, because the history keeps it after the text is forgotten."""
    name = f"note-{key_of(text)[:8]}"
    while draft.get_pattern(draft.slug, name):  # its description has been edited since
        name = f"note-{key_of(name)[:8]}"
    return name


def _in_turn(draft: Draft) -> Iterator[Pattern]:
    """Each as it stands when its turn comes: statements before habits, and the last said first."""
    patterns = draft.patterns()[::-1]
    patterns.sort(key=lambda p: (not is_habit(p.description), max(p.occurrences, default=p.updated_at)), reverse=True)
    return filter(None, (draft.get_pattern(draft.slug, pattern.id) for pattern in patterns))


def _promote_if_earned(draft: Draft, pattern: Pattern) -> None:
    if pattern.tier == MemoryTier.HOT:
        return
    block = draft.block(pattern)
    count = rules.weekly_uses(block, draft.tiers.standings([block]), draft.now, draft.tiers.policy.hot_days)
    if count < rules.PROMOTING_USES:
        return
    if obstacle := _obstacle(draft, pattern):
        draft.keep(pattern.id, pattern.tier, obstacle)
    elif promote_counted(pattern, draft, count, draft.in_crisis, draft.now):
        _displace_rivals(draft, pattern)


def _displace_rivals(draft: Draft, pattern: Pattern) -> None:
    """Hot patterns that lose a conflict with this one go to the warm tier, unless they are pinned."""
    for rival in _rivals(draft, pattern, [MemoryTier.HOT]):
        won, justification = _contest(pattern, rival)
        if won and not draft.block(rival).confirmed:
            decay_pattern(rival, MemoryTier.WARM, justification, draft, draft.now)


def _rivals(draft: Draft, pattern: Pattern, tiers: Collection[MemoryTier]) -> list[Pattern]:
    """The statements that contradict this one. A flagged text neither wins nor loses."""
    if is_habit(pattern.description) or draft.tiers.flagged(pattern.description):
        return []
    others = (other for other in draft.patterns() if other.tier in tiers and other.id != pattern.id)
    opposed = (other for other in others if contradicts(other.description, pattern.description))
    return [replace(p) for p in opposed if not is_habit(p.description) and not draft.tiers.flagged(p.description)]


def _obstacle(draft: Draft, pattern: Pattern) -> str:
    if draft.tiers.flagged(pattern.description):
        return "Flagged by the audit, and not cleared"
    if is_habit(pattern.description):
        hot = sum(other.tier == MemoryTier.HOT and is_habit(other.description) for other in draft.patterns())
        return NO_ROOM if hot >= HOT_HABITS else ""
    contests = (_contest(pattern, rival) for rival in _rivals(draft, pattern, [MemoryTier.HOT, MemoryTier.WARM]))
    return next((justification for won, justification in contests if not won), "")


def _contest(pattern: Pattern, rival: Pattern) -> tuple[bool, str]:
    """Recency is when each was last said: a move also sets `updated_at`, and must not make a loser the newer."""
    first, second = (replace(p, updated_at=max(p.occurrences, default=p.updated_at)) for p in (pattern, rival))
    winner, criterion = precedence(first, second)
    return winner is first, f"Conflict: pattern:{winner.id} wins by {criterion}"
