"""`beckmann graph view`: the graph, or one answer's way through it, as an HTML file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, print_json, wired
from beckmann_agent.errors import BeckmannError, UsageError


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
    from beckmann_agent.graph.view.page import Trail, render_page

    with wired() as parts:
        graph = parts.graphs.load()
        name = parts.outbox.resolve(name) if name is not None else None
        result = parts.outbox.load(name) if name else None
        path = (output or parts.outbox.root / (f"{name}.graph.html" if name else "graph.html")).absolute()
    if path.suffix.lower() not in (".html", ".htm") and path.exists():
        raise UsageError(f"{path} exists and is not an HTML file.", "Give --output a file name that ends in .html.")
    trail = Trail(result.question, result.nodes, result.path) if result and result.nodes else None
    write_output(path, render_page(graph, trail=trail))
    if result and trail is None:
        print(f"{name} used no node of the graph, so nothing is highlighted.", file=sys.stderr)
    if as_json:
        print_json({"file": path, "nodes": len(graph.nodes), "relations": len(graph.edges)})
    else:
        print(path)
    if show:
        typer.launch(path.as_uri())


def write_output(path: Path, text: str) -> None:
    from beckmann_agent.storage.files import write_atomic

    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_text(text, encoding="utf-8")
        else:
            write_atomic(path.resolve(), text)
    except OSError as error:
        raise BeckmannError(f"{path} cannot be written: {error.strerror}.", "Choose another --output.") from None
