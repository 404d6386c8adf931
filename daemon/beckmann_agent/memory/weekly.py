"""One heartbeat over the main memory, recorded in the upstream skill's own state files."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory import insights, plans, review, upstream
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.plans import Changes, Plan
from beckmann_agent.memory.shared_file import edit_text
from beckmann_agent.memory.tiers import Tiers
from beckmann_agent.storage.text import UndecodableError


def run_review(tiers: Tiers, corrections: Corrections, now: datetime, *, dry_run: bool) -> Changes:
    root, moment = tiers.policy.root, now.isoformat(timespec="seconds")
    warnings: list[str] = []

    def record(path: Path, change: Callable[[str], str]) -> None:
        try:
            if not dry_run:
                tiers.before_write(now)
                edit_text(path, change)
        except UndecodableError as error:
            warnings.append(f"{path} was left alone. {error}")

    with tiers.lock:
        record(root / "heartbeat-state.md", partial(upstream.with_keys, values={"last_heartbeat_started_at": moment}))
        tiers.reconcile(now, repair=not dry_run)
        due = review.due(tiers, now)
        changes = tiers.apply_tiered(_plan(tiers, corrections, due, now), now, dry_run=dry_run)
        if not dry_run and tiers.over_cap():
            changes += tiers.tidy(now)
        record(
            root / "index.md",
            partial(upstream.with_counts, sizes=tiers.sizes(), compacted=now if changes.diff else None),
        )
        unreadable = tiers.unreadable()
        values = {"last_heartbeat_result": f"{len(changes.actions)} change(s)" if changes.actions else "HEARTBEAT_OK"}
        if unreadable:
            values["last_heartbeat_result"] = f"{len(unreadable)} file(s) could not be read"
        else:
            values["last_reviewed_change_at"] = moment
        summary = _summary(changes.actions)
        record(
            root / "heartbeat-state.md",
            lambda text: upstream.with_actions(upstream.with_keys(text, values), summary, now),
        )
    changes = replace(changes, warnings=list(dict.fromkeys([*changes.warnings, *unreadable, *warnings])))
    return review.with_report(changes, tiers.policy, due.proposed)


def _plan(tiers: Tiers, corrections: Corrections, due: review.Due, now: datetime) -> Plan:
    records = insights.earned(tiers, corrections, now)
    plan = tiers.plan("heartbeat", due.shifts, now, insights.lines_for(tiers, records, now))
    hot = tiers.read(tiers.policy.hot).keys - {move.entry.key for move in plan.moves}
    hot |= {move.arriving.key for move in plans.by_destination(plan.moves).get(tiers.policy.hot, [])}
    records = [record for record in records if insights.key_for(record.id) in hot]
    return insights.validated(plan, tiers, corrections, records, now)


def _summary(actions: list[str]) -> list[str]:
    """Counts only: the texts are in `corrections.md`, and one copy is enough."""
    kinds = {
        "Promoted": "promotion(s)",
        "Demoted": "demotion(s) to warm",
        "Archived": "archived",
        "Moved": "move(s) for the cap",
    }
    counts = {noun: sum(action.startswith(verb) for action in actions) for verb, noun in kinds.items()}
    return [", ".join(f"{count} {noun}" for noun, count in counts.items() if count)] if any(counts.values()) else []
