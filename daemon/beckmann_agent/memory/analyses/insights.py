"""The one-line `#beckmann` entry of an analysis: filed as unverified, then validated by use, or withdrawn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from beckmann_agent.memory import conflicts
from beckmann_agent.memory.changes.plans import Edit, Move, Plan
from beckmann_agent.memory.corrections import Corrections, Record, with_status
from beckmann_agent.memory.learning import fits_hot, new_move
from beckmann_agent.memory.markdown.entries import UNVERIFIED, Entry, bullet, key_of
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.storage import markup

VALIDATED = "Analysis validated by reuse"
BROAD_HOME = "domains/epistemology.md"


def key_for(bkm_id: str) -> str:
    return key_of(f"{bkm_id} #beckmann")


def find(tiers: Tiers, bkm_id: str) -> tuple[Path, Entry] | None:
    key = key_for(bkm_id)
    for path in tiers.policy.files():
        if key in (document := tiers.read(path)).keys:
            for part in document.parts:
                if part.key == key and not part.superseded:
                    return path, part
    return None


def file(tiers: Tiers, bkm_id: str, insight: str, analysis_file: str, home: str, now: datetime) -> Path:
    """A tentative line enters hot memory only where there is room: it never pushes another out."""
    with tiers.lock:
        tiers.reconcile(now)
        if known := find(tiers, bkm_id):
            return known[0]
        text = f"{UNVERIFIED} {bkm_id}: {markup.shorten(insight, 500)} (see {analysis_file}) #beckmann"
        entry = Entry(bullet(markup.one_line(text), "model", now.date()))
        move = new_move(tiers, entry, home)
        if move.destination == tiers.policy.hot and not fits_hot(tiers, move, now):
            move = new_move(tiers, entry, BROAD_HOME)
        assert move.destination is not None
        tiers.apply(Plan("insight", [f"Filed {bkm_id} in {tiers.policy.name_of(move.destination)}."], [move]), now)
        return move.destination


def withdraw(tiers: Tiers, bkm_id: str, now: datetime) -> None:
    with tiers.lock:
        tiers.reconcile(now)
        if known := find(tiers, bkm_id):
            move = conflicts.retirement(tiers.policy, *known, "withdrawn as wrong", now)
            tiers.apply(Plan("withdraw", [f"Withdrew {bkm_id}, which was marked wrong."], [move]), now)


def earned(tiers: Tiers, corrections: Corrections, now: datetime) -> list[Record]:
    """The tentative records whose insight has been used three times within a week."""
    tentative = {
        key_for(record.id): record
        for record in corrections.records()
        if record.fields.get("Status", "").lower().startswith("tentative") and not record.id.endswith("-EXT")
    }
    known = tiers.ledger.standings(tiers.policy.root, tentative)
    return [tentative[key] for key, standing in known.items() if rules.promotes(standing, now, tiers.policy.hot_days)]


def lines_for(tiers: Tiers, records: Sequence[Record], now: datetime) -> list[Move]:
    """Another agent's record has no line of its own yet. Ours have a file, and a missing line was deleted."""
    moves = []
    for record in records:
        insight = record.fields.get("Key insight")
        if insight and not (tiers.policy.root / "analyses" / f"{record.id}.md").exists() and not find(tiers, record.id):
            text = f"{VALIDATED} {record.id}: {markup.shorten(insight, 500)} (see corrections.md) #beckmann"
            moves.append(new_move(tiers, Entry(bullet(text, "model", now.date())), ""))
    return moves


def validated(plan: Plan, tiers: Tiers, corrections: Corrections, records: Sequence[Record], now: datetime) -> Plan:
    """The plan, with these insights no longer marked as unverified: in their line, their record and their file."""
    ids = [record.id for record in records]
    if not ids:
        return plan
    moves = [replace(m, arriving=replace(m.arriving, raw=_upgraded(ids, m.arriving.raw))) for m in plan.moves]
    holders = {found[0] for bkm_id in ids if (found := find(tiers, bkm_id))}
    edits = [Edit(path, partial(_upgraded, ids)) for path in sorted(holders)]
    status = f"validated, promoted to hot memory on {now:%Y-%m-%d} after 3 uses in 7 days"
    for bkm_id in ids:
        edits.append(Edit(corrections.path, partial(with_status, bkm_id=bkm_id, status=status)))
        edits.append(Edit(tiers.policy.root / "analyses" / f"{bkm_id}.md", _with_validated_status))
    actions = [f"Promoted {bkm_id} from tentative to validated (3 uses within 7 days)." for bkm_id in ids]
    return replace(
        plan,
        actions=[*actions, *plan.actions],
        moves=moves,
        edits=[*edits, *plan.edits, *tiers.policy.log_lines(actions, now)],
    )


def _upgraded(ids: Sequence[str], text: str) -> str:
    for bkm_id in ids:
        text = text.replace(f"{UNVERIFIED} {bkm_id}:", f"{VALIDATED} {bkm_id}:")
    return text


def _with_validated_status(text: str) -> str:
    return re.sub(r"""(?m)^status: ["']?tentative.*$""", "status: validated", text, count=1)
