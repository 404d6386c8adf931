"""The weekly report on a scope, with the ticks by which the user lets other writers' entries decay."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from beckmann_agent.memory.changes.plans import Changes
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers.policy import Policy, Shift
from beckmann_agent.memory.tiers.tiers import Tiers, counted
from beckmann_agent.outbox.ticks import box, ticked
from beckmann_agent.storage import markup

LISTED = 100
_TICKET = re.compile(r"\(decay ([0-9a-f]{10})\)$")


def with_report(changes: Changes, policy: Policy, proposed: Sequence[Shift]) -> Changes:
    heading = f"Persona {policy.scope.persona}" if policy.scope.persona else "Memory"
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
    named = f"{policy.scope.persona or ''}\n{name}\n{entry.key}"
    return hashlib.blake2b(named.encode(errors="replace"), digest_size=5).hexdigest()
