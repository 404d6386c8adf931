"""What memory holds, for `list`, `stats`, `history` and `export`."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from beckmann_agent.memory.changes.journal import Change
from beckmann_agent.memory.changes.plans import DISTIL
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.provenance import project_of
from beckmann_agent.memory.tiers import rules
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.scope import Scope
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
class Added:
    text: str
    name: str  # of its file, as it is cited
    file: str
    via: str = ""


@dataclass(frozen=True)
class Listed:
    text: str
    context: str
    file: str  # as it is named in an export
    line: int
    tier: str
    origin: str
    confirmed: bool
    superseded: bool
    uses: int
    project: str | None = None


@dataclass(frozen=True)
class PastChange:
    id: int
    at: datetime
    kind: str
    actions: list[str]
    undone: bool
    persona: str | None
    added: list[Added]  # the lines that were new to memory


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


def history(scopes: Sequence[Tiers], limit: int, since: datetime | None = None) -> list[PastChange]:
    changes = [
        (change, tiers)
        for tiers in scopes
        for change in tiers.journal.changes(tiers.scope.root, min(limit, 1_000_000))
        if since is None or change.at >= since
    ]
    return [
        PastChange(
            each.id, each.at, each.kind, each.actions, each.state == "undone", tiers.scope.persona, _added(each, tiers)
        )
        for each, tiers in sorted(changes, key=lambda pair: -pair[0].id)[:limit]
    ]


def _added(change: Change, tiers: Tiers) -> list[Added]:
    moves = (step.move for step in tiers.journal.steps(change.id) if step.move.source is None)
    lines = [(move.arriving, move.destination) for move in moves if not move.arriving.superseded]
    for path, _, patch in tiers.journal.patches(change.id) if change.kind == DISTIL else ():
        new = (line for line in patch.added.splitlines() if line.startswith("- ") and line not in patch.removed)
        lines += [(Entry(line), path) for line in new]
    return [Added(entry.text, tiers.scope.cite(path), str(path), entry.via) for entry, path in lines if path]


def listed(tiers: Tiers, now: datetime) -> list[Listed]:
    """The entries of the tiers."""
    filed, policy, projects = list(tiers.entries()), tiers.policy, tiers.scope.project_names()
    known = tiers.standings(entry for _, entry in filed)
    return [
        _listed(
            entry,
            policy.name_of(path),
            policy.tier_of(path),
            rules.standing_of(entry, known, now).uses,
            project_of(entry.text, f"From {policy.home(entry, path)}", ())
            or project_of(entry.text, entry.context, projects),
        )
        for path, entry in filed
    ]


def _listed(entry: Entry, file: str, tier: str, uses: int = 0, project: str | None = None) -> Listed:
    marks = entry.origin, entry.confirmed, entry.superseded
    return Listed(entry.text, entry.context, file, entry.line, tier, *marks, uses + entry.counter, project)


def exported(tiers: Tiers, kind: str, now: datetime) -> bytes:
    """`zip` holds the files byte for byte, `json` their entries; anything else is Markdown."""
    policy, own = tiers.policy, markdown_files(tiers.policy.root)
    noted = {path: tier for path, tier in _workspace_files(tiers.scope).items() if kind == "json" or path not in own}
    names = {path: policy.name_of(path) for path in own}
    names |= {path: f"workspace/{path.relative_to(tiers.scope.workspace)}" for path in noted if path not in names}
    if kind == "json":
        others = (
            _listed(entry, names[path], tier) for path, tier in noted.items() for entry in tiers.read(path).entries
        )
        entries = [*map(asdict, (*listed(tiers, now), *others))]
        return (
            json.dumps({"version": EXPORT_VERSION, "entries": entries}, indent=2, ensure_ascii=False) + "\n"
        ).encode()
    if kind != "zip":
        pages = (f"<!-- {markup.inline(name)} -->\n{tiers.read(path).text.rstrip()}\n" for path, name in names.items())
        return "\n".join(pages).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path, name in (names | {path: path.name for path in sorted(policy.root.glob("[!.]*.jsonl"))}).items():
            archive.write(path, name)
    return buffer.getvalue()


def _workspace_files(scope: Scope) -> dict[Path, str]:
    """With their tiers."""
    single = {scope.distilled: "long-term"} | ({} if scope.persona else {scope.user_file: "profile"})
    found = {
        path: tier
        for folder, tier in ((scope.daily, "daily"), (scope.notes, "notes"))
        for path in markdown_files(folder)
    }
    return found | {path: tier for path, tier in single.items() if path.is_file()}
