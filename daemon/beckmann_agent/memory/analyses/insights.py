"""An analysis's line, record and file: filed as unverified, then validated by use, or withdrawn."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory.analyses import stored
from beckmann_agent.memory.analyses.stored import Status, StoredAnalysis, title_and_status
from beckmann_agent.memory.changes.plans import Edit, Move, Plan, arrived
from beckmann_agent.memory.corrections import Record, with_status
from beckmann_agent.memory.learning import new_move
from beckmann_agent.memory.markdown.entries import UNVERIFIED, Entry, bullet, key_of
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.memory.tiers.uses import stamp_text
from beckmann_agent.scope import ANALYSES, DOMAINS, Scope
from beckmann_agent.storage import markup
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.shared.file import edit_text
from beckmann_agent.storage.stamps import stamp

VALIDATED = "Analysis validated by reuse"
BROAD_HOME = f"{DOMAINS}/epistemology.md"


def key_for(bkm_id: str) -> str:
    return key_of(f"{bkm_id} #beckmann")


def file_of(scope: Scope, bkm_id: str) -> Path:
    return scope.analyses / f"{Path(bkm_id).name}.md"  # an id may come from a file that someone has edited


def find(tiers: Tiers, bkm_id: str) -> tuple[Path, Entry] | None:
    key = key_for(bkm_id)
    holders = (path for path in tiers.policy.files() if key in tiers.read(path).keys)
    parts = ((path, part) for path in holders for part in tiers.read(path).parts)
    return next(((path, part) for path, part in parts if part.key == key and not part.superseded), None)


def file(tiers: Tiers, bkm_id: str, insight: str, home: str, now: datetime) -> Path:
    """A tentative line enters hot memory only where there is room: it never pushes another out."""
    with tiers.lock:
        tiers.reconcile(now)
        if known := find(tiers, bkm_id):
            return known[0]
        text = f"{UNVERIFIED} {bkm_id}: {markup.shorten(insight, 500)} (see {ANALYSES}/{bkm_id}.md) #beckmann"
        entry = Entry(bullet(markup.one_line(text), "model", now.date()))
        move, hot = new_move(tiers, entry, home), tiers.policy.hot
        if move.destination == hot and (
            tiers.policy.gated or len(arrived(tiers.read(hot), [move]).lines) > tiers.limit(now)
        ):
            move = new_move(tiers, entry, BROAD_HOME)
        assert move.destination is not None
        tiers.apply(Plan("insight", [f"Filed {bkm_id} in {tiers.policy.name_of(move.destination)}."], [move]), now)
        return move.destination


def withdraw(tiers: Tiers, bkm_id: str, status: str, now: datetime) -> None:
    """Stop an analysis from being reused or found, and take its line out of memory. Its file stays."""
    path = file_of(tiers.scope, bkm_id)
    with tiers.lock:
        tiers.reconcile(now)
        if path.exists() and not title_and_status(path)[1].withdrawn:
            edit_text(path, partial(stored.with_status, status))
        if known := find(tiers, bkm_id):
            move = tiers.policy.retirement(*known, status, now)
            tiers.apply(Plan("withdraw", [f"Withdrew {bkm_id} ({status})."], [move]), now)
        tiers.corrections.set_status(bkm_id, status)


def follow_statuses(tiers: Tiers, now: datetime) -> None:
    """An analysis that someone has marked as wrong in its file is withdrawn everywhere."""
    seen = tiers.uses.seen(tiers.scope.analyses)
    for path in markdown_files(tiers.scope.analyses, deep=False):
        version = stamp(path)
        if version and seen.get(str(path)) != stamp_text(version):
            if (status := title_and_status(path)[1]).withdrawn and _is_live(tiers, path.stem):
                withdraw(tiers, path.stem, f"withdrawn — its file says {status}", now)
            tiers.uses.note(path, seen=stamp_text(version) if version.settled() else "?")


def is_reusable(tiers: Tiers, analysis: StoredAnalysis) -> bool:
    """Someone may have marked its file or its record."""
    records = (record for record in tiers.corrections.records() if record.id == analysis.id)
    return analysis.status.vouched_for and not any(_status(record).withdrawn for record in records)


def earned(tiers: Tiers, now: datetime) -> list[Record]:
    """The tentative records whose insight has been used three times within a week."""
    records = [each for each in tiers.corrections.records() if _status(each).tentative and not each.id.endswith("-EXT")]
    lines = [Entry(f"{record.id} #beckmann") for record in records]
    known, days = tiers.standings(lines), tiers.policy.hot_days
    return [record for record, line in zip(records, lines, strict=True) if rules.promotes(line, known, now, days)]


def lines_for(tiers: Tiers, records: Sequence[Record], now: datetime) -> list[Move]:
    """Another agent's record has no line of its own yet. Ours have a file, and a missing line was deleted."""
    moves = []
    for record in records:
        insight = record.fields.get("Key insight")
        if insight and not file_of(tiers.scope, record.id).exists() and not find(tiers, record.id):
            text = f"{VALIDATED} {record.id}: {markup.shorten(insight, 500)} (see corrections.md) #beckmann"
            moves += [] if tiers.flagged(text) else [new_move(tiers, Entry(bullet(text, "model", now.date())), "")]
    return moves


def validated(plan: Plan, tiers: Tiers, records: Sequence[Record], now: datetime) -> Plan:
    """The plan, with those of these insights that it leaves hot no longer unverified: in line, record and file."""
    hot = tiers.read(tiers.policy.hot).keys - {move.entry.key for move in plan.moves}
    hot |= {move.arriving.key for move in plan.moves if move.destination == tiers.policy.hot}
    ids = [record.id for record in records if key_for(record.id) in hot]
    if not ids:
        return plan
    moves = [replace(m, arriving=replace(m.arriving, raw=_upgraded(ids, m.arriving.raw))) for m in plan.moves]
    holders = {found[0] for bkm_id in ids if (found := find(tiers, bkm_id))}
    edits = [Edit(path, partial(_upgraded, ids)) for path in sorted(holders)]
    status = f"validated, promoted to hot memory on {now:%Y-%m-%d} after 3 uses in 7 days"
    for bkm_id in ids:
        edits.append(Edit(tiers.corrections.path, partial(with_status, bkm_id=bkm_id, status=status)))
        if title_and_status(path := file_of(tiers.scope, bkm_id))[1].tentative:
            edits.append(Edit(path, partial(stored.with_status, "validated")))
    actions = [f"Promoted {bkm_id} from tentative to validated (3 uses within 7 days)." for bkm_id in ids]
    edits += [*plan.edits, *tiers.corrections.logging(actions, now)]
    return replace(plan, actions=[*actions, *plan.actions], moves=moves, edits=edits)


def _status(record: Record) -> Status:
    return Status(record.fields.get("Status", ""))


def _is_live(tiers: Tiers, bkm_id: str) -> bool:
    """By its record: a line that an undo has brought back stays."""
    return any(record.id == bkm_id and not _status(record).withdrawn for record in tiers.corrections.records())


def _upgraded(ids: Sequence[str], text: str) -> str:
    for bkm_id in ids:
        text = text.replace(f"{UNVERIFIED} {bkm_id}:", f"{VALIDATED} {bkm_id}:")
    return text
