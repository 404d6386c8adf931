"""The weekly review of a scope. That of the main memory is recorded in the upstream skill's own state files."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory import upstream
from beckmann_agent.memory.analyses import insights
from beckmann_agent.memory.changes.plans import Changes, Edit, Plan
from beckmann_agent.memory.markdown.parser import load
from beckmann_agent.memory.tiers.report import with_report
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.text import UndecodableError


def review(tiers: Tiers, now: datetime, *, dry_run: bool) -> Changes:
    scope, reviewer = tiers.scope, tiers.policy.reviewer(tiers, now)
    state = scope.root / "heartbeat-state.md"
    records = [] if scope.persona else [state, scope.index]
    with tiers.lock:
        tiers.reconcile(now, repair=not dry_run)
        earned = insights.earned(tiers, now)
        plan, due = reviewer(insights.lines_for(tiers, earned, now))
        plan = insights.validated(plan, tiers, earned, now)
        unreadable, records = tiers.unreadable(*records), list(filter(_is_readable, records))
        started, ended = _state_edits(state, plan, bool(unreadable), now) if state in records else ([], [])
        if dry_run:
            changes = tiers.apply_tiered(plan, now, dry_run=True)
        elif plan.moves or plan.edits:
            changes = tiers.apply_tiered(replace(plan, first=started, edits=[*plan.edits, *ended]), now)
        else:  # nothing that anyone would want to undo
            changes = Changes()
            tiers.before_write(now)
            recount = Edit(scope.index, partial(upstream.with_counts, sizes=tiers.sizes()))
            for edit in (*started, *([recount] if scope.index in records else []), *ended):
                edit_text(edit.path, edit.change)
        if not dry_run and tiers.over_cap():
            changes += tiers.tidy(now)
    changes = replace(changes, warnings=list(dict.fromkeys([*changes.warnings, *unreadable, *due.warnings])))
    return with_report(changes, tiers.policy, due.proposed)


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
