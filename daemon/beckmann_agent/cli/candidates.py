"""`beckmann candidates`: review what the graph lacks, and hand it to the graph's author."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, print_json, print_markdown, wired
from beckmann_agent.cli.graph import write_output
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.storage.bounded import open_file
from beckmann_agent.storage.markup import counted, inline

if TYPE_CHECKING:
    from beckmann_agent.candidates.deciding.queue import Entry
    from beckmann_agent.candidates.sharing.export import Export

app = typer.Typer(help="Review the gaps that questions have shown in the graph.", no_args_is_help=True)

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="One or more BKM-…-EXT ids.", show_default=False)]
_OFFERED = 20
_OUTCOMES = {
    "new": "new",
    "merged": "merged with a known gap",
    "known": "imported before",
    "covered": "covered by your graph",
    "rejected": "rejected before",
    "starter": "skipped: a gap in the starter graph",
    "unfit": "skipped: nothing that fits your graph",
}


@app.command("list")
def list_candidates(
    everything: Annotated[bool, typer.Option("--all", help="Closed and rejected ones too.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Show drafts, relations and questions.")] = False,
    persona: Annotated[str | None, typer.Option(metavar="SLUG", help="Show this persona's questions too.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show open and accepted candidates, most wanted first.

    Example: beckmann candidates list --full
    """
    with wired() as parts:
        found = parts.candidates.entries(parts.now(), persona=persona)
    shown = [entry for entry in found if everything or entry.status in ("open", "accepted")]
    if as_json:
        _print_entries(shown)
    elif not shown:
        print("No candidates are waiting. One appears when a deep question finds a gap in the graph.")
    elif full or persona:
        in_full = (f"## {each.id} ({each.status}): {inline(each.title)}\n\n{each.details()}" for each in shown)
        print_markdown("\n\n".join(in_full))
    else:
        print(f"{'ID':<20}  {'STATUS':<8}  {'KIND':<14}  {'MET':>4}  {'SENDERS':>7}  {'LAST':<10}  TITLE")
        for entry in shown:
            demand = f"{entry.count:>4}  {entry.senders:>7}  {entry.last_seen:%Y-%m-%d}"
            apart = " (starter graph)" if entry.graph.starter else ""
            print(f"{entry.id:<20}  {entry.status:<8}  {entry.kind:<14}  {demand}  {entry.title}{apart}")
    if len(found) > len(shown) and not as_json:
        print(f"{len(found) - len(shown)} closed or rejected; --all shows them.", file=sys.stderr)


@app.command()
def accept(
    ids: Ids,
    entity_id: Annotated[str | None, typer.Option("--id", metavar="TEXT", help="The new node's id.")] = None,
    entity_type: Annotated[str | None, typer.Option("--type", metavar="TEXT", help="Its type.")] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="Its description.")] = None,
    predicate: Annotated[str | None, typer.Option(metavar="TEXT", help="The proposed relations' predicate.")] = None,
    relation: Annotated[
        list[str] | None, typer.Option(metavar="PREDICATE=NODE", help="Replaces the proposed relations; repeatable.")
    ] = None,
    relation_description: Annotated[
        list[str] | None, typer.Option(metavar="NODE=TEXT", help="Describes the relation with that node; repeatable.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Accept candidates, as drafted or with edits. Accept one again to edit it further.

    Example: beckmann candidates accept BKM-20261225-001-EXT --id "Plate tectonics" --relation "leads to=Feedback"
    """
    from beckmann_agent.candidates.deciding.review import Edits

    edits = Edits(entity_id, entity_type, description, predicate, relation or (), relation_description or ())
    with wired() as parts:
        accepted = parts.candidates.accept(ids, parts.now(), edits)
        parts.show_home()
    if as_json:
        _print_entries(accepted)
        return
    for entry in accepted:
        unwritten = " (its description is left to write: --description)" if entry.described_by == "nobody" else ""
        print(f"Accepted {entry.id}: {entry.title}{unwritten}")
    print("Next: beckmann candidates export --output patch.json", file=sys.stderr)


@app.command()
def reject(
    ids: Ids,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Kept for yourself; never exported.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Reject candidates. They stay rejected, however they are asked or sent again, until you accept them.

    Example: beckmann candidates reject BKM-20261225-002-EXT --reason "out of scope"
    """
    with wired() as parts:
        rejected = parts.candidates.reject(ids, parts.now(), reason)
        parts.show_home()
    if as_json:
        _print_entries(rejected)
        return
    for entry in rejected:
        print(f"Rejected {entry.id}: {entry.title}")


@app.command()
def merge(
    into: Annotated[str, typer.Argument(metavar="KEEP", help="The candidate that stays.")],
    ids: Ids,
    as_json: JsonFlag = False,
) -> None:
    """Merge candidates that are one gap. The first keeps its name and decision, and gains the others' questions.

    Example: beckmann candidates merge BKM-20261225-001-EXT BKM-20261225-004-EXT
    """
    with wired() as parts:
        kept = parts.candidates.merge(into, ids, parts.now())
        parts.show_home()
    if as_json:
        _print_entries([kept])
        return
    print(f"Merged into {kept.id}: {kept.title} ({kept.status}). {kept.demand()}.")
    if kept.status != "accepted":
        print(f"To export it: beckmann candidates accept {kept.id}", file=sys.stderr)


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(hidden=True)] = None,
    report: Annotated[bool, typer.Option("--report", "--markdown", help="A Markdown report for an issue.")] = False,
    bundle: Annotated[bool, typer.Option("--bundle", help="A file for the author's `candidates import`.")] = False,
    with_questions: Annotated[bool, typer.Option("--with-questions", help="Include the askers' questions.")] = False,
    starter: Annotated[
        bool | None, typer.Option(help="The starter graph's gaps, or the others. Default: the graph in use.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the accepted candidates as an RFC 6902 patch, a report or a bundle. Nothing is sent.

    Example: beckmann candidates export --bundle --output gaps.json
    """
    if report and (bundle or as_json):
        raise UsageError("--report is Markdown, and goes with neither --bundle nor --json.", "Choose one.")
    if file and output:
        raise UsageError("Two output files were given.", "Give one, with --output.")
    with wired() as parts:
        made = parts.candidates.export(parts.now(), starter=starter, with_questions=with_questions)
        text = parts.candidates.bundle(made.gaps) if bundle else made.report if report else made.patch_text
    if bundle and not made.gaps:
        print(_nothing_to_send(made), file=sys.stderr)
    elif (output := output or file) is None or str(output) == "-":
        print(text, end="")
    elif output.is_file() and not _is_export(output):
        raise BeckmannError(f"{output} exists and is not an earlier export.", "Choose another name, or remove it.")
    else:
        write_output(output, text)
        print(f"Wrote {output}.", file=sys.stderr)
    for note in made.notes:
        print(note, file=sys.stderr)
    if not (bundle or made.entries or made.notes):
        print("No accepted candidate is waiting. Accept one with `beckmann candidates accept ID`.", file=sys.stderr)
    if bundle and (types := len(made.entries) - len(made.gaps)):
        print(f"Left out {counted(types, 'type')} for existing nodes, which only a patch can carry.", file=sys.stderr)
    if with_questions and not (report or bundle):
        print("A patch has no place for questions; use --report or --bundle.", file=sys.stderr)


@app.command("import")
def import_bundles(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Bundles from `export --bundle`.")],
    as_json: JsonFlag = False,
) -> None:
    """Merge users' bundles into your queue, checking each gap against your graph. Safe to repeat.

    Example: beckmann candidates import received/*.json
    """
    with wired() as parts:
        merged = parts.candidates.import_bundles(files, parts.now())
        parts.show_home()
    if as_json:
        print_json(merged)
        return
    for each in merged:
        print(f"{each.id or '-':<20}  {each.title} ({_OUTCOMES[each.outcome]})")
    totals = Counter(_OUTCOMES[each.outcome].partition(":")[0] for each in merged)
    print(", ".join(f"{number} {outcome}" for outcome, number in totals.items()) or "The bundles hold no candidates.")


def _nothing_to_send(made: "Export") -> str:
    cause = "No bundle was written, since it holds only the gaps that you accept."
    if not made.undecided:
        return f"{cause} No gap is waiting. One appears when a deep question finds one in the graph."
    shown = made.undecided[:_OFFERED]
    lines = [
        f"  {each.id}  {each.title} ({each.demand().lower()}{'; starter graph' * each.graph.starter})" for each in shown
    ]
    lines += [f"  and {more} more"] if (more := len(made.undecided) - len(shown)) else []
    remedy = (
        "Read their drafts with `beckmann candidates list --full`. Choose with "
        f"`beckmann candidates accept {shown[0].id}`, or tick them in queue.md, and export again.\n"
        "Your questions are sent only with --with-questions."
    )
    return "\n".join([cause, "These could be sent:", *lines, remedy])


def _is_export(path: Path) -> bool:
    with open_file(path, None) as file:
        start = b"".join(file.read(80).split())
    return not start or start.startswith((b'[{"op"', b"[]", b'{"format":"beckmann-', b"#Proposedadditions"))


def _print_entries(entries: "list[Entry]") -> None:
    print_json([entry.model_dump(mode="json") for entry in entries])
