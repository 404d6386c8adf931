"""`beckmann graph`: look at a knowledge graph, check it, extend it and keep it as notes."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, print_json, wired
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.storage.bounded import without_waiting
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import counted, one_line, shorten

if TYPE_CHECKING:
    from beckmann_agent.graph.loading.source import GraphSource
    from beckmann_agent.graph.notes.vault import Remark

app = typer.Typer(help="Look at the knowledge graph, check it and extend it.", no_args_is_help=True)

_OTHER_GRAPH = "A graph file or part, a skill or notes folder, or a URL, instead of the one in use."
GraphArgument = Annotated[str, typer.Argument(metavar="[GRAPH]", help=_OTHER_GRAPH, show_default=False)]
GraphOption = Annotated[str, typer.Option("--graph", metavar="GRAPH", help=_OTHER_GRAPH, show_default=False)]
_LISTED = 20
_HEADLINES = {
    "forward": "{start} reaches {end} in {steps}:",
    "backward": "The arrows run the other way: {end} reaches {start} in {steps}:",
    "mixed": "{start} and {end} are {steps} apart, with arrows in both directions:",
    "same": "{start} is both ends of this path.",
    "none": "No relations connect {start} and {end}.",
}


@app.command(epilog="Example: beckmann graph info --json")
def info(location: GraphArgument = "", as_json: JsonFlag = False) -> None:
    """Say which graph is in use, and what it holds."""
    from beckmann_agent.graph.notes.vault import NotesDocument

    source = _source(location)
    graph, document = source.load(), source.document()
    files = list(document.notes) if isinstance(document, NotesDocument) else [file.name for file in document.files]
    entities, relations = len(document.records("entities")), len(document.records("relations"))
    facts = {
        "name": graph.name,
        "version": graph.version,
        "content_hash": graph.content_hash,
        "location": graph.location,
        "files": files,
        "starter": graph.starter,
        "entities": len(graph.nodes),
        "relations": relations,
        "entity_records": entities,
        "edges": len(graph.edges),
        "left_out": graph.left_out,
        "predicates": len({edge.predicate for edge in graph.edges}),
        "type_key": graph.type_key,
        "statuses": (statuses := dict(Counter(n.status for n in graph.nodes.values() if n.status).most_common())),
    }
    if as_json:
        print_json(facts)
        return
    print(f"{graph.name}, version {graph.version} (content {graph.content_hash})\n{graph.location}")
    if document.split or graph.of_notes:
        print(f"{'Parts' if document.split else 'Notes'}:      {len(files)}")
    print(f"Entities:   {len(graph.nodes)}" + (f" (in {entities} records)" if entities != len(graph.nodes) else ""))
    usable = f" ({len(graph.edges)} distinct and usable)" if relations != len(graph.edges) else ""
    print(f"Relations:  {relations}{usable}")
    print(f"Predicates: {facts['predicates']}")
    if graph.left_out:
        print(f"Left out:   {graph.left_out} (`beckmann graph check` says why)")
    if statuses:
        print("Statuses:   " + "; ".join(f"{one_line(status)} {count}" for status, count in statuses.items()))
    if graph.starter:
        print("This is the project's own starter graph. Set BECKMANN_GRAPH to use another.")


@app.command(epilog="Example: beckmann graph check --strict")
def check(
    location: GraphArgument = "",
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on any finding.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Report repeated ids, dangling relations, missing types, orphans and near-duplicates, with their lines.

    Exits with 1 if some records cannot be used at all.
    """
    from beckmann_agent.graph.authoring.check import ERRORS, TITLES, check_graph

    document = _source(location).document()
    findings = check_graph(document)
    groups = {kind: [finding for finding in findings if finding.kind == kind] for kind in TITLES}
    if as_json:
        counts = {kind: len(group) for kind, group in groups.items()}
        print_json({"location": document.location, "counts": counts, "findings": findings})
    else:
        print(f"{document.location}: {counted(len(findings), 'finding')}")
        on_one_line = any("\n" not in file.decoded.text.strip() for file in document.files)
        for kind, group in groups.items():
            if group:
                print(f"\n{TITLES[kind]}: {len(group)}")
                print("\n".join(f"  {one_line(each.place(on_one_line))}: {each.message}" for each in group))
    if any(strict or finding.kind in ERRORS for finding in findings):
        raise typer.Exit(1)


@app.command(epilog='Example: beckmann graph path "Dark energy" "Quantum gravity"')
def path(
    start: Annotated[str, typer.Argument(metavar="A", help="A node's id.")],
    end: Annotated[str, typer.Argument(metavar="B", help="Another node's id.")],
    location: GraphOption = "",
    as_json: JsonFlag = False,
) -> None:
    """Explain how two nodes connect."""
    from beckmann_agent.graph.finding.paths import connect

    way = connect(_source(location).load(), start, end)
    if as_json:
        print_json(vars(way) | {"path": [edge.triple for edge in way.edges]})
        return
    steps = counted(len(way.edges), "step")
    print(_HEADLINES[way.direction].format(start=repr(way.start), end=repr(way.end), steps=steps))
    for number, edge in enumerate(way.edges, 1):
        status = f" ({edge.status})" if edge.status else ""
        print("\n" + one_line(f"{number}. {edge.subject} --[{edge.predicate}]--> {edge.object}{status}"))
        if edge.description:
            print(f"   {shorten(edge.description, 400)}")


@app.command(epilog="Example: beckmann graph apply patch.json --output new/graph.json")
def apply(
    patch: Annotated[Path, typer.Argument(help="A patch from `candidates export`, or - for standard input.")],
    named: Annotated[
        str,
        typer.Option("--output", "-o", metavar="PATH", help="The new graph: a file, or a folder of parts or notes."),
    ],
    location: GraphOption = "",
    force: Annotated[bool, typer.Option("--force", help="Replace other files that are already there.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a new graph with a patch's additions, in the graph's own spelling and formatting."""
    from beckmann_agent.graph.authoring.patch import apply_patch_data
    from beckmann_agent.graph.authoring.saving import save_graph

    document = _source(location).document()
    applied = apply_patch_data(document, _read_patch(patch), str(patch))
    output, types = Path(named), applied.additions.types
    with _watching(Path(document.location)):
        saved = save_graph(applied, output, force=force, as_folder=named.endswith("/"))
    output, dangling = saved.file or output, applied.dangling if saved.file else []
    _warn_of_others(output, saved.others)
    if saved.not_copied:
        print(f"Not copied: {_some(saved.not_copied)}", file=sys.stderr)
    if as_json:
        added = {"entities": applied.entities, "relations": applied.relations, "types": types}
        print_json({"output": output.absolute(), **added, "changed": saved.changed, "findings": dangling})
        return
    entities, relations = (
        counted(len(applied.entities), "entity", "entities"),
        counted(len(applied.relations), "relation"),
    )
    typed = f", {counted(len(types), 'type')}" if types else ""
    print(f"Added {entities}{typed} and {relations}; wrote {output}.")
    if saved.changed:
        print(f"Changed: {_some(saved.changed)}")
    elif document.split and saved.file:
        print(f"It joins all {len(document.files)} parts, which are unchanged. A folder as --output keeps the parts.")
    if not saved.in_place:
        print("To use it, name it in BECKMANN_GRAPH. To change the graph itself, name that as --output.")
    _print_remarks(dangling)


@app.command("to-notes", epilog="Example: beckmann graph to-notes my-graph")
def to_notes(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    location: GraphOption = "",
    force: Annotated[bool, typer.Option("--force", help="Write among other files, and replace namesakes.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write the graph as an Obsidian vault, with a note for each node."""
    from beckmann_agent.graph.authoring.saving import save_folder
    from beckmann_agent.graph.loading.skill import LAYOUT_FILE
    from beckmann_agent.graph.notes.writing import as_notes

    source = _source(location)
    graph, document = source.load(), source.document()
    notes = as_notes(document, graph)
    files = {name: text.encode() for name, text in notes.files.items()}
    with _watching(folder):
        _warn_of_others(folder, save_folder(folder, files, document, force=force))
    if as_json:
        print_json({"folder": folder.absolute(), "notes": len(files) - 1, "unusable": notes.unusable})
        return
    print(f"Wrote {graph.name} to {folder}, as {counted(len(files) - 1, 'note')}.")
    if notes.unusable:
        print(f"{LAYOUT_FILE} keeps {counted(notes.unusable, 'record')} that no note can hold; `graph check` says why.")
    print("Open the folder in Obsidian. Name it in BECKMANN_GRAPH, and answers follow your edits.")


@app.command("from-notes", epilog="Example: beckmann graph from-notes my-vault graph.json --suggest")
def from_notes(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Notes from `to-notes`, or any vault.")],
    named: Annotated[str, typer.Argument(metavar="GRAPH.json", help="The file to write.")],
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Have the model propose types, predicates and links, as candidates.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is already there.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a graph file of a folder of notes, and report dangling links and empty notes. The notes stay as they are."""
    from beckmann_agent.graph.authoring.saving import save_file
    from beckmann_agent.graph.loading.skill import GRAPH_FILE
    from beckmann_agent.graph.notes.vault import NotesDocument

    folder = folder.expanduser().absolute()
    output = Path(named, GRAPH_FILE if named.endswith("/") else "")
    source = _source(str(folder), as_notes=True)
    document = source.document()
    assert isinstance(document, NotesDocument)
    file = document.without_dangling()
    with _watching(folder):
        save_file(output, file.data, force=force)
    counts = {section: len(file.content[section]) for section in ("entities", "relations")}
    if not as_json:
        made = f"{counted(counts['entities'], 'entity', 'entities')} and {counted(counts['relations'], 'relation')}"
        print(f"Wrote {output}: {made} from {counted(len(document.notes), 'note')}.")
        _print_remarks(document.remarks)
    suggested = _suggested(source, quiet=as_json) if suggest else []
    if as_json:
        facts = {"output": output.absolute(), "notes": len(document.notes), **counts}
        print_json(facts | {"findings": document.remarks, "candidates": suggested})


@contextmanager
def _watching(folder: Path) -> Iterator[None]:
    """Warns if a folder that held a graph as notes now means a file, or the reverse."""
    from beckmann_agent.graph.loading.skill import GRAPH_FILE, LAYOUT_FILE, has_graph, holds_notes

    folder = folder.expanduser()
    had_notes = holds_notes(folder)
    yield
    if had_notes != holds_notes(folder) and has_graph(folder):
        file, meant = (
            (GRAPH_FILE, "that file, not the notes") if had_notes else (LAYOUT_FILE, "the notes, not the JSON")
        )
        print(f"While {folder / file} is there, naming the folder in BECKMANN_GRAPH means {meant}.", file=sys.stderr)


def _print_remarks(remarks: "Sequence[Remark]") -> None:
    from beckmann_agent.graph.authoring.check import TITLES

    groups = grouped(remarks, lambda each: TITLES[each.kind.replace("-relation", "-link")])
    for title, group in groups.items():
        print(f"\n{title}: {len(group)}")
        print("\n".join(f"  {one_line(each.note)} line {each.line}: {each.message}" for each in group))


def _suggested(source: "GraphSource", *, quiet: bool) -> list[str]:
    """Each is queued as it comes, so an interrupted run loses nothing."""
    ids = []
    with wired() as parts:
        for entry in parts.candidates.suggest(source, parts.models.verifier, parts.now()):
            ids.append(entry.id)
            if not quiet:
                print(f"\n{entry.id}  {one_line(entry.title)}\n  “{entry.evidence}”", flush=True)
        parts.show_home()
        in_use = parts.graphs.peek()
    if not quiet:
        print(f"\n{counted(len(ids), 'new suggestion')}. Decide with `beckmann candidates accept ID` or `reject ID`.")
    if ids and not (in_use and in_use.name == source.load().name):
        print("Name these notes or the new file in BECKMANN_GRAPH before you export and apply them.", file=sys.stderr)
    return ids


@app.command()
def view(
    name: Annotated[str | None, typer.Argument(help="An answer in the outbox, whose path is highlighted.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: graph.html or NAME.graph.html in the outbox."),
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Open it in your browser.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Draw the graph in one HTML file that works offline, and print the file's path.

    Example: beckmann graph view free-will --open
    """
    from beckmann_agent.graph.view.page import render_page

    with wired() as parts:
        graph = parts.graphs.load()
        name = parts.outbox.resolve(name) if name is not None else None
        result = parts.outbox.load(name) if name else None
        path = (output or parts.outbox.root / (f"{name}.graph.html" if name else "graph.html")).absolute()
        page = parts.candidates.picture(graph, result) if result else render_page(graph)
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise UsageError(f"{path} exists and is not an HTML file.", "Give --output a file name that ends in .html.")
    write_output(path, page)
    if result and not result.nodes:
        print(f"{name} used no node of the graph, so the page shows no path.", file=sys.stderr)
    if as_json:
        print_json({"file": path, "nodes": len(graph.nodes), "relations": len(graph.edges)})
    else:
        print(path)
    if show:
        typer.launch(path.as_uri())


def write_output(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with open(path, "w", encoding="utf-8", opener=without_waiting) as file:
                file.write(text)
        else:
            write_atomic(path.resolve(), text)
    except OSError as error:
        raise BeckmannError(f"{path} cannot be written: {error.strerror}.", "Choose another --output.") from None


def _warn_of_others(folder: Path, names: list[str]) -> None:
    if names:
        print(f"Already in {folder}, and now read with the graph: {_some(names)}", file=sys.stderr)


def _some(names: list[str]) -> str:
    return one_line(", ".join(names[:_LISTED])) + (f" and {len(names) - _LISTED} more" if names[_LISTED:] else "")


def _source(location: str, *, as_notes: bool = False) -> "GraphSource":
    from beckmann_agent.graph.loading.source import GraphSource

    with wired() as parts:  # which also gives warnings the form of a command's
        return GraphSource(parts.settings, location, as_notes=as_notes)


def _read_patch(patch: Path) -> bytes:
    from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES

    try:
        with sys.stdin.buffer if str(patch) == "-" else open(patch, "rb", opener=without_waiting) as file:
            return file.read(MAX_GRAPH_BYTES + 1)
    except OSError as error:
        remedy = "Write one with `beckmann candidates export > patch.json`."
        raise BeckmannError(f"The patch {patch} cannot be read: {error.strerror}.", remedy) from None
