"""`beckmann graph`: look at a knowledge graph, check it and extend it."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, print_json, wired
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.storage.files import write_atomic
from beckmann_agent.storage.markup import counted, one_line, shorten

if TYPE_CHECKING:
    from beckmann_agent.graph.loading.source import GraphSource

app = typer.Typer(help="Look at the knowledge graph, check it and extend it.", no_args_is_help=True)

_OTHER_GRAPH = "A graph file or part, skill folder or URL, instead of the one in use."
GraphArgument = Annotated[str, typer.Argument(metavar="[GRAPH]", help=_OTHER_GRAPH, show_default=False)]
GraphOption = Annotated[str, typer.Option("--graph", metavar="GRAPH", help=_OTHER_GRAPH, show_default=False)]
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
    source = _source(location)
    graph, document = source.load(), source.document()
    entities, relations = len(document.records("entities")), len(document.records("relations"))
    facts = {
        "name": graph.name,
        "version": graph.version,
        "content_hash": graph.content_hash,
        "location": graph.location,
        "files": [file.name for file in document.files],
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
    if document.split:
        print(f"Parts:      {len(document.files)}")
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
                print("\n".join(f"  {finding.place(on_one_line)}: {finding.message}" for finding in group))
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
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the new graph.")],
    location: GraphOption = "",
    force: Annotated[bool, typer.Option("--force", help="Replace another file that is already there.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a new graph with a patch's additions, in the graph's own spelling and formatting."""
    from beckmann_agent.graph.authoring.patch import apply_patch_data, save_graph

    document = _source(location).document()
    applied = apply_patch_data(document, _read_patch(patch), str(patch))
    save_graph(applied, document, output, force=force)
    if as_json:
        print_json({"output": output.absolute(), "entities": applied.entities, "relations": applied.relations})
        return
    entities = counted(len(applied.entities), "entity", "entities")
    print(f"Added {entities} and {counted(len(applied.relations), 'relation')}; wrote {output}.")
    if document.split:
        print(f"It joins all {len(document.files)} parts, which are unchanged. To use it, name it in BECKMANN_GRAPH.")
    elif output.resolve() != Path(document.location).resolve():
        print("To use it, name it in BECKMANN_GRAPH, or copy it over the graph file in use.")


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
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise UsageError(f"{path} exists and is not an HTML file.", "Give --output a file name that ends in .html.")
    used = result if result and result.nodes else None
    trail = {"question": used.question, "nodes": used.nodes, "path": used.path} if used else None
    write_output(path, render_page(graph, trail=trail))
    if result and not used:
        print(f"{name} used no node of the graph, so nothing is highlighted.", file=sys.stderr)
    if as_json:
        print_json({"file": path, "nodes": len(graph.nodes), "relations": len(graph.edges)})
    else:
        print(path)
    if show:
        typer.launch(path.as_uri())


def write_output(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_text(text, encoding="utf-8")
        else:
            write_atomic(path.resolve(), text)
    except OSError as error:
        raise BeckmannError(f"{path} cannot be written: {error.strerror}.", "Choose another --output.") from None


def _source(location: str) -> "GraphSource":
    from beckmann_agent.graph.loading.source import GraphSource
    from beckmann_agent.settings import load_settings

    return GraphSource(load_settings(), location)


def _read_patch(patch: Path) -> bytes:
    from beckmann_agent.graph.loading.document import MAX_GRAPH_BYTES

    try:
        with sys.stdin.buffer if str(patch) == "-" else patch.open("rb") as file:
            return file.read(MAX_GRAPH_BYTES + 1)
    except OSError as error:
        remedy = "Write one with `beckmann candidates export > patch.json`."
        raise BeckmannError(f"The patch {patch} cannot be read: {error.strerror}.", remedy) from None
