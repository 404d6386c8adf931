"""The weekly review of a scope, and its report, in which a tick lets another writer's entry decay."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.memory import upstream
from beckmann_agent.memory.analyses import insights
from beckmann_agent.memory.changes.plans import Changes, Edit, Plan
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.tiers.policy import Policy, Shift
from beckmann_agent.memory.tiers.tiers import Tiers, counted, why_left_alone
from beckmann_agent.outbox.ticks import box, ticked, unread
from beckmann_agent.outbox.unread import unread_marks
from beckmann_agent.storage import markup
from beckmann_agent.storage.shared.file import edit_text

LISTED = 100
_TICKET = re.compile(r"\(decay ([0-9a-f]{10})\)$")
_LABEL = re.compile(r".*\(decay [0-9a-f]{10}\)")
_COUNTED = {
    "Promoted": "promotion(s)",
    "Demoted": "demotion(s) to warm",
    "Archived": "archived",
    "Moved": "move(s) for the cap",
}


def review(tiers: Tiers, now: datetime, *, dry_run: bool) -> Changes:
    """That of the main memory is recorded in the upstream skill's own state files."""
    scope, reviewer = tiers.scope, tiers.policy.reviewer(tiers, now)
    state = scope.root / "heartbeat-state.md"
    records = [] if scope.persona else [state, scope.index]
    with tiers.lock:
        tiers.reconcile(now, repair=not dry_run)
        earned = insights.earned(tiers, now)
        plan, due = reviewer(insights.lines_for(tiers, earned, now))
        plan = insights.validated(plan, tiers, earned, now)
        unreadable, records = tiers.unreadable(*records), [path for path in records if not why_left_alone(path)]
        started, ended = _state_edits(state, plan, bool(unreadable), now) if state in records else ([], [])
        if dry_run:
            changes = tiers.apply(plan, now, dry_run=True)
        elif plan.moves or plan.edits:
            changes = tiers.apply(replace(plan, first=started, edits=[*plan.edits, *ended]), now)
        else:  # nothing that anyone would want to undo
            changes = Changes()
            tiers.before_write(now)
            recount = Edit(scope.index, partial(upstream.with_counts, sizes=tiers.sizes()))
            for edit in (*started, *([recount] if scope.index in records else []), *ended):
                edit_text(edit.path, edit.change)
        if not dry_run and tiers.over_cap():
            changes += tiers.tidy(now)
    changes = replace(changes, warnings=list(dict.fromkeys([*changes.warnings, *unreadable, *due.warnings])))
    return replace(changes, report=_report(changes, tiers.policy, due.proposed))


def tickets(report: str) -> set[str]:
    return {found[1] for label in ticked(report) if (found := _TICKET.search(label))}


def doubt(report: str) -> UsageError | None:
    return unread_marks(lines) if (lines := unread(report, _LABEL)) else None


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


def _state_edits(state: Path, plan: Plan, troubled: bool, now: datetime) -> tuple[list[Edit], list[Edit]]:
    """The start time is written first, and the reviewed time only after a clean review."""
    moment, result = now.isoformat(timespec="seconds"), f"{len(plan.actions)} change(s)"
    values = {"last_heartbeat_result": result if plan.actions else "HEARTBEAT_OK", "last_reviewed_change_at": moment}
    if troubled:
        values = {"last_heartbeat_result": "some files could not be read"}
    # Counts only: the texts are in `corrections.md`.
    counts = {noun: sum(action.startswith(verb) for action in plan.actions) for verb, noun in _COUNTED.items()}
    summary = ", ".join(f"{count} {noun}" for noun, count in counts.items() if count)
    return (
        [Edit(state, partial(upstream.with_keys, values={"last_heartbeat_started_at": moment}))],
        [Edit(state, lambda text: upstream.with_action(upstream.with_keys(text, values), summary, now))],
    )


def _report(changes: Changes, policy: Policy, proposed: Sequence[Shift]) -> str:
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
    return "\n\n".join(parts) + "\n"


def _label(policy: Policy, shift: Shift) -> str:
    name, target = policy.name_of(shift.source), "warm" if shift.tier == "warm" else "the archive"
    text = f"{markup.shorten(shift.entry.text, 160)} ({name} → {target}, {shift.reason})"
    return f"{markup.inline(text)} (decay {_ticket(policy, name, shift.entry)})"


def _ticket(policy: Policy, name: str, entry: Entry) -> str:
    named = f"{policy.scope.persona or ''}\n{name}\n{entry.key}"
    return hashlib.blake2b(named.encode(errors="replace"), digest_size=5).hexdigest()
