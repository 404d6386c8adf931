"""One heartbeat over the main memory, recorded in the upstream skill's own state files."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory import upstream
from beckmann_agent.memory.analyses import insights
from beckmann_agent.memory.changes import plans
from beckmann_agent.memory.changes.plans import Changes, Edit, Plan
from beckmann_agent.memory.corrections import Corrections
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.memory.tiers import review
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.text import UndecodableError


def run_review(
    tiers: Tiers, corrections: Corrections, flagged: Callable[[str], bool], now: datetime, *, dry_run: bool
) -> Changes:
    with tiers.lock:
        tiers.reconcile(now, repair=not dry_run)
        due = review.due(tiers, now, flagged)
        plan = _plan(tiers, corrections, due, flagged, now)
        state, index = tiers.policy.root / "heartbeat-state.md", tiers.policy.root / "index.md"
        warnings = tiers.unreadable(state, index)
        started, ended = _state_edits(state, plan, bool(warnings), now) if _is_readable(state) else ([], [])
        if dry_run:
            changes = tiers.apply_tiered(plan, now, dry_run=True)
        elif plan.moves or plan.edits:
            changes = tiers.apply_tiered(replace(plan, first=started, edits=[*plan.edits, *ended]), now)
        else:  # nothing that anyone would want to undo
            changes = Changes()
            tiers.before_write(now)
            recount = [Edit(index, partial(upstream.with_counts, sizes=tiers.sizes()))] if _is_readable(index) else []
            for edit in (*started, *recount, *ended):
                edit_text(edit.path, edit.change)
        if not dry_run and tiers.over_cap():
            changes += tiers.tidy(now)
    changes = replace(changes, warnings=list(dict.fromkeys([*changes.warnings, *warnings])))
    return review.with_report(changes, tiers.policy, due.proposed)


def _state_edits(state: Path, plan: Plan, troubled: bool, now: datetime) -> tuple[list[Edit], list[Edit]]:
    """The start time is written first, and the reviewed time only after a clean review."""
    moment = now.isoformat(timespec="seconds")
    values = {"last_heartbeat_result": f"{len(plan.actions)} change(s)" if plan.actions else "HEARTBEAT_OK"}
    values |= (
        {"last_heartbeat_result": "some files could not be read"} if troubled else {"last_reviewed_change_at": moment}
    )
    summary = _summary(list(plan.actions))
    return (
        [Edit(state, partial(upstream.with_keys, values={"last_heartbeat_started_at": moment}))],
        [Edit(state, lambda text: upstream.with_actions(upstream.with_keys(text, values), summary, now))],
    )


def _is_readable(path: Path) -> bool:
    try:
        load(path)
    except (UndecodableError, OSError):
        return False
    return True


def _plan(
    tiers: Tiers, corrections: Corrections, due: review.Due, flagged: Callable[[str], bool], now: datetime
) -> Plan:
    records = insights.earned(tiers, corrections, now)
    lines = [move for move in insights.lines_for(tiers, records, now) if not flagged(move.arriving.text)]
    plan = tiers.plan("heartbeat", due.shifts, now, lines)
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
