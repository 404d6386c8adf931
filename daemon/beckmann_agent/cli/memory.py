"""`beckmann memory`: add, find, list, tidy, undo, forget and export."""

import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from beckmann_agent.cli.common import (
    JsonFlag,
    PersonaOption,
    ProjectOption,
    open_agent,
    print_json,
    report,
    standard_input,
    wired,
)
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import counted, one_line, shorten
from beckmann_agent.storage.terminal import unguarded

if TYPE_CHECKING:
    from beckmann_agent.memory.changes.plans import Changes
    from beckmann_agent.search.records import Hit

app = typer.Typer(help="Add to, search and look after the memory folder.", no_args_is_help=True)

Words = Annotated[list[str], typer.Argument(metavar="TEXT", show_default=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
ChangeId = Annotated[int | None, typer.Argument(metavar="[ID]", max=2**62, help="From `history`; else the latest.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="The most to list.")]


@app.command(epilog='Example: beckmann memory add "I use pnpm, not npm"')
def add(words: Words, project: ProjectOption = None, persona: PersonaOption = None, as_json: JsonFlag = False) -> None:
    """Remember a preference or fact. A repeat counts as a use; `-` reads standard input."""
    text = standard_input("text") if words == ["-"] else " ".join(words)
    with open_agent() as agent:
        kept = agent.remember(text, persona=persona, project=project)
        flagged = agent.flagged(kept.text)
    lines = [f"Already in {kept.file}; counted as a use." if kept.repeat else f"Remembered in {kept.file}."]
    lines += [f"It replaces: {shorten(old, 100)}" for old in kept.superseded]
    if kept.conflict:
        lines.append(f"It disagrees with another entry. Both are kept; choose in {kept.conflict}.")
    report(kept, as_json, *lines)
    if flagged:
        _warn(["It looks like a secret or an injected instruction, so no prompt will hold it. See `beckmann audit`."])


@app.command(epilog='Example: beckmann memory search "package manager"')
def search(
    words: Words,
    limit: Limit = 10,
    rerank: Annotated[bool, typer.Option("--rerank", help="Order the hits with the reranker; slower.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Also find what corrections have retired.")] = False,
    project: ProjectOption = None,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Search every tier, the daily notes, the analyses and your note folders."""
    with wired() as parts:
        parts.models.warm()  # the embedder starts while the rest is imported
        hits = parts.search(" ".join(words), limit, persona, rerank=rerank, project=project, history=history)
        if behind := parts.index.put_off():
            _warn([f"The daemon is still indexing {counted(behind, 'file')}, which this search did not see."])
    relevant = [hit for hit in hits if hit.relevant]
    lines = [] if relevant else ["No close match. The nearest entries:" if hits else "No match."]
    report(hits, as_json, *lines, *map(_shown, relevant or hits))


def _shown(hit: "Hit") -> str:
    day = str(hit.date) if hit.dated else f"first seen {hit.date}"
    place = f":{hit.line}" if hit.place.startswith("line") else f", {hit.place}"
    marks = (day, hit.project and f"project {hit.project}", "superseded" if hit.superseded else "")
    lines = [
        f"{hit.file}{place} [{hit.tier}] {', '.join(filter(None, marks))}",
        shorten(hit.part or hit.text, 520 if hit.part else 300),
    ]
    lines += [f"It replaced: {shorten(old.text, 100)}{f' ({old.date})' if old.date else ''}" for old in hit.supersedes]
    return "\n  ".join(lines)


@app.command("list", epilog="Example: beckmann memory list --tier hot")
def list_entries(
    tier: Annotated[Literal["hot", "warm", "cold"] | None, typer.Option("--tier", help="Only this tier.")] = None,
    project: ProjectOption = None,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List the entries of the tiers, file by file."""
    with open_agent() as agent:
        entries = [each for each in agent.entries(persona) if tier in (None, each.tier) and not each.superseded]
    entries = [each for each in entries if not project or (each.project or "").casefold() == project.casefold()]
    lines = [] if entries else ["No entries."]
    for file, own in grouped(entries, lambda each: each.file).items():
        lines += [f"{one_line(file)} [{own[0].tier}]", *(f"{each.line:>6}  {shorten(each.text, 400)}" for each in own)]
    report(entries, as_json, *lines)


@app.command(epilog="Example: beckmann memory stats --json")
def stats(persona: PersonaOption = None, as_json: JsonFlag = False) -> None:
    """Count the entries and lines of each tier, and name the notes that could not be read."""
    with open_agent() as agent:
        found, notes = agent.statistics(persona), agent.census()
    if as_json:
        print_json(asdict(found) | {"notes": notes})
        return
    print(found.folder)
    for name, tier in found.tiers.items():
        cap = f" (cap {found.hot_limit})" if name == "hot" else ""
        print(f"  {name:<5} entries: {tier.entries:<6} files: {tier.files:<4} lines: {tier.lines}{cap}")
    origins = found.origins
    print(f"  From you: {origins['user']}, from a model: {origins['model']}, from other writers: {origins['other']}")
    print(f"  Confirmed or pinned: {found.confirmed}, analyses: {found.analyses}")
    if notes.folders or notes.read or notes.other_types:
        print(f"Note folders and other subfolders: {notes.summary()}")
    if left_out := notes.left_out():
        print(f"  Left out: {one_line(left_out)}")
    for each in notes.unread:
        print(f"  Not searched, or only in part: {one_line(each.file)}. {each.reason}")
    _warn(found.warnings)


@app.command(epilog="Example: beckmann memory tidy --dry-run")
def tidy(
    dry_run: DryRun = False,
    force: Annotated[bool, typer.Option("--force", help="Tidy even though a tidy was undone.")] = False,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Bring hot memory within its cap now, by moving the least valuable entries to the warm tier."""
    with open_agent() as agent:
        changes = agent.tidy(persona, dry_run=dry_run, force=force)
    if dry_run and not as_json and changes.actions:
        print(changes.diff + "Dry run: nothing was changed. A tidy would do this:")
    _print_changes(changes, as_json, "Nothing was moved." if changes.warnings else "Hot memory is within its cap.")


@app.command(epilog="Example: beckmann memory history --since 7d")
def history(
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="The most to list; 20 without --since.")
    ] = None,
    since: Annotated[
        str | None, typer.Option("--since", metavar="WHEN", help="A day, `yesterday`, or a time such as 7d.")
    ] = None,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """List our changes to memory, newest first, with the ids that `undo` takes."""
    with open_agent() as agent:
        changes = agent.history(
            limit or (sys.maxsize if since else 20), persona, _moment(since, agent.now()) if since else None
        )
    lines = [] if changes else [f"No changes {'in that time' if since else 'yet'}."]
    for change in changes:
        notes = "".join(f" ({note})" for note in (change.persona, change.undone and "undone") if note)
        lines.append(f"{change.id:>4}  {change.at:%Y-%m-%d %H:%M}  {change.kind}{notes}")
        lines += [f"      {action}" for action in change.actions]
        said = " ".join(change.actions)
        lines += [f"      + {shorten(each.text, 400)}" for each in change.added if one_line(each.text) not in said]
    report(changes, as_json, *lines)


@app.command(epilog="Example: beckmann memory undo 12")
def undo(change: ChangeId = None, persona: PersonaOption = None, as_json: JsonFlag = False) -> None:
    """Take back a change of ours. Edits that others have made since are kept."""
    with open_agent() as agent:
        changes = agent.undo(change, persona)
    _print_changes(changes, as_json, "Undone.")


@app.command(epilog='Example: beckmann memory forget "old address" --yes')
def forget(
    words: Words,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    dry_run: DryRun = False,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Remove the entries that hold a text, and our other copies of it. This cannot be undone."""
    text = " ".join(words)
    with open_agent() as agent:
        found = agent.forget(text, persona, dry_run=True)
        entries = [f"{copy.file}:{copy.line}: {shorten(copy.text, 120)}" for copy in found.copies]
        listing = "\n".join([*entries, *map(str, found.records)])
        if not yes and not dry_run:
            _confirm(listing or "No memory file holds that text.")
        elif listing and not as_json:
            print(listing)
        if not dry_run:
            found = agent.forget(text, persona)
    if as_json:
        print_json(found)
        return
    if dry_run:
        print(f"Dry run: memory holds it in {counted(len(found.copies), 'place')}.")
    elif not found.copies:
        print("No memory file holds it." + " The index, journal and snapshots are clear of it too." * (not found.left))
    else:
        print(f"Forgotten in {counted(len(found.copies), 'place')}, and in the index, journal and snapshots.")
    if found.left:
        print("These files still hold it, or a sentence of it; edit or delete them yourself:", *found.left, sep="\n  ")
        print(
            "A note that beckmann only reads stays in its index until you do so, or name it in the setting `exclude`."
        )


@app.command(epilog="Example: beckmann memory export memory.zip")
def export(
    file: Annotated[Path | None, typer.Argument(help="A new .zip, .json or .md file; else standard output.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", hidden=True)] = None,
    persona: PersonaOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write out all of memory: as Markdown, as JSON with origins and uses, or as a zip of the files."""
    file = file or output
    kind = "json" if as_json else file.suffix.lower().lstrip(".") if file else "md"
    with open_agent() as agent:
        content, warnings = agent.export(kind, persona)
    _warn(warnings)
    if file is None:
        print(content.decode(), end="", file=sys.stdout if sys.stdout.isatty() else unguarded(sys.stdout))  # a backup
        return
    try:
        write_new(file, content)
    except FileExistsError:
        raise UsageError(f"{file} exists already.", "Choose another name.") from None
    print(f"Exported to {file}.")


def _moment(text: str, now: datetime) -> datetime:
    from beckmann_agent.language.dates import asked
    from beckmann_agent.settings import as_seconds

    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    with suppress(ValueError, OverflowError):
        if isinstance(seconds := as_seconds(text.removesuffix(" ago")), float):
            return now - timedelta(seconds=seconds)
    if when := asked(text, now.date()) or asked(f"on {text}", now.date()):
        return datetime.fromordinal(when.period.first).replace(tzinfo=now.tzinfo)
    raise UsageError(f"{text[:40]!r} is no day or length of time.", "Write 2026-12-01, yesterday or 7d.")


def _confirm(listing: str) -> None:
    print(listing + "\nForget it for good? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise BeckmannError("Nothing was forgotten.", "Answer yes, or pass --yes.")


def _print_changes(changes: "Changes", as_json: bool, nothing: str) -> None:
    value = {"actions": changes.actions, "diff": changes.diff, "warnings": changes.warnings}
    report(value, as_json, *(changes.actions or [nothing]))
    _warn([] if as_json else changes.warnings)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
