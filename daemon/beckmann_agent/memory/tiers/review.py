"""The weekly review: what is promoted, what decays, and what the user is asked about first."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.policy import Policy, Shift
from beckmann_agent.memory.tiers.tiers import Tiers, counted
from beckmann_agent.outbox.ticks import box, ticked
from beckmann_agent.storage import markup

LISTED = 100
_TICKET = re.compile(r"\(decay ([0-9a-f]{10})\)$")


@dataclass(frozen=True)
class Due:
    shifts: list[Shift] = field(default_factory=list)
    proposed: list[Shift] = field(default_factory=list)  # other writers' entries, which wait for a tick


def due(tiers: Tiers, now: datetime, flagged: Callable[[str], bool]) -> Due:
    """Flagged text is not promoted until it is cleared: other agents obey hot memory."""
    policy, found = tiers.policy, Due()
    filed = [(path, entry) for path, entry in tiers.entries() if not entry.superseded]
    known = tiers.standings(entry for _, entry in filed)
    in_hot = {entry.key for path, entry in filed if path == policy.hot and entry.is_hot}
    for path, entry in filed:
        standing, tier = rules.standing_of(entry, known, now), policy.tier_of(path)
        tier = "warm" if tier == "hot" and not entry.is_hot else tier
        if entry.key not in in_hot and rules.promotes(standing, now, policy.hot_days) and not flagged(entry.text):
            found.shifts.append(Shift(entry, path, "hot", "3 uses within 7 days"))
            in_hot.add(entry.key)
        elif tier != "cold" and rules.decays(
            entry, standing, now, policy.hot_days if tier == "hot" else policy.warm_days
        ):
            reason = policy.decay_reason(rules.idle_days(standing, now), tier)
            shift = Shift(entry, path, "warm" if tier == "hot" else "cold", reason)
            (found.shifts if policy.decays_unasked(entry) else found.proposed).append(shift)
    return found


def with_report(changes: Changes, policy: Policy, proposed: Sequence[Shift], heading: str = "Memory") -> Changes:
    listed = [f"- {markup.inline(action)}" for action in changes.actions[:LISTED]]
    listed += [f"- … and {len(changes.actions) - LISTED} more."] if len(changes.actions) > LISTED else []
    parts = [f"## {heading}", "\n".join(listed) or "Nothing needed to move."]
    parts += [f"**Note:** {markup.inline(warning)}" for warning in changes.warnings]
    if proposed:
        more = f" The first {LISTED} are listed." if len(proposed) > LISTED else ""
        parts += [
            "### Unused entries",
            f"No answer here has used {counted(len(proposed))} that others wrote, though their agents may still read "
            f"them. Tick those that may move; nothing is deleted.{more}",
            "\n".join(box(_label(policy, shift)) for shift in proposed[:LISTED]),
        ]
    return replace(changes, report="\n\n".join(parts) + "\n")


def tickets(report: str) -> set[str]:
    return {found[1] for label in ticked(report) if (found := _TICKET.search(label))}


def ticked_shifts(tiers: Tiers, wanted: set[str]) -> list[Shift]:
    policy = tiers.policy
    return [
        Shift(entry, path, "warm" if path == policy.hot else "cold", "unused, and you ticked it")
        for path, entry in tiers.entries()
        if _ticket(policy, policy.name_of(path), entry) in wanted
    ]


def without_tickets(report: str, done: set[str]) -> str:
    """A tick is used once: the entry may come back, by promotion or undo."""

    def closed(line: str) -> str:
        labels = ticked(line)
        found = _TICKET.search(labels[0]) if labels else None
        return f"- Done: {labels[0][: found.start()].rstrip()}" if found and found[1] in done else line

    return "\n".join(map(closed, report.split("\n")))


def _label(policy: Policy, shift: Shift) -> str:
    name, target = policy.name_of(shift.source), "warm" if shift.tier == "warm" else "the archive"
    text = f"{markup.shorten(shift.entry.text, 160)} ({name} → {target}, {shift.reason})"
    return f"{markup.inline(text)} (decay {_ticket(policy, name, shift.entry)})"


def _ticket(policy: Policy, name: str, entry: Entry) -> str:
    return hashlib.blake2b(f"{policy.slug}\n{name}\n{entry.key}".encode(errors="replace"), digest_size=5).hexdigest()
