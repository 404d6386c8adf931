"""What memory holds, for `stats`, `history` and `export`."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.storage import markup
from beckmann_agent.storage.listing import markdown_files

EXPORT_VERSION = 1


@dataclass(frozen=True)
class TierSize:
    entries: int
    lines: int
    files: int


@dataclass(frozen=True)
class Statistics:
    folder: Path
    hot_limit: int
    tiers: dict[str, TierSize]
    origins: dict[str, int]
    confirmed: int
    analyses: int
    warnings: list[str]


@dataclass(frozen=True)
class PastChange:
    id: int
    at: datetime
    kind: str
    actions: list[str]
    undone: bool
    persona: str | None


def statistics(tiers: Tiers) -> Statistics:
    policy = tiers.policy
    live = [(policy.tier_of(path), entry) for path, entry in tiers.entries() if not entry.superseded]
    entries, origins = Counter[str](tier for tier, _ in live), Counter[str](entry.origin for _, entry in live)
    sizes = {
        name.lower(): TierSize(entries[name.lower()], sum(files.values()), len(files))
        for name, files in tiers.sizes().items()
    }
    return Statistics(
        policy.root,
        policy.limit,
        sizes,
        {origin: origins[origin] for origin in ("user", "model", "other")},
        sum(entry.confirmed for _, entry in live),
        len(markdown_files(tiers.scope.analyses)),
        tiers.unreadable(),
    )


def history(scopes: Sequence[Tiers], limit: int) -> list[PastChange]:
    changes = [
        PastChange(change.id, change.at, change.kind, change.actions, change.state == "undone", tiers.scope.persona)
        for tiers in scopes
        for change in tiers.journal.changes(tiers.scope.root, min(limit, 1_000_000))
    ]
    return sorted(changes, key=lambda change: -change.id)[:limit]


def exported(tiers: Tiers, kind: str, now: datetime) -> bytes:
    """`zip` holds the files byte for byte, `json` the entries of the tiers; anything else is Markdown."""
    policy = tiers.policy
    if kind == "json":
        return _as_json(tiers, now).encode()
    files = markdown_files(policy.root)
    if kind != "zip":
        pages = (
            f"<!-- {markup.inline(policy.name_of(path))} -->\n{tiers.read(path).text.rstrip()}\n" for path in files
        )
        return "\n".join(pages).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in [*files, *sorted(policy.root.glob("[!.]*.jsonl"))]:
            archive.write(path, policy.name_of(path))
    return buffer.getvalue()


def _as_json(tiers: Tiers, now: datetime) -> str:
    filed = list(tiers.entries())
    known = tiers.standings(entry for _, entry in filed)
    entries = [
        {
            "text": entry.text,
            "context": entry.context,
            "file": tiers.policy.name_of(path),
            "line": entry.line,
            "tier": tiers.policy.tier_of(path),
            "origin": entry.origin,
            "confirmed": entry.confirmed,
            "superseded": entry.superseded,
            "uses": rules.standing_of(entry, known, now).uses + entry.counter,
        }
        for path, entry in filed
    ]
    return json.dumps({"version": EXPORT_VERSION, "entries": entries}, indent=2, ensure_ascii=False) + "\n"
