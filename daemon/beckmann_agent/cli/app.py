"""The root command: which commands there are, and how errors become exit codes."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from beckmann_agent import __version__
from beckmann_agent.errors import BeckmannError, UsageError, explained
from beckmann_agent.storage.terminal import guard_output, harmless

# Name: module, the function or group in it, and its panel in `--help`.
COMMANDS = {
    "run": ("daemon", "run", "Daemon"),
    "status": ("status", "status", "Daemon"),
    "doctor": ("status", "doctor", "Daemon"),
    "mcp": ("daemon", "mcp", "Daemon"),
    "connect": ("hosts", "connect", "Coding agents"),
    "disconnect": ("hosts", "disconnect", "Coding agents"),
    "hook": ("hosts", "hook", "Coding agents"),
    "config": ("status", "config", "Daemon"),
    "ask": ("questions", "ask", "Questions"),
    "reply": ("questions", "reply", "Questions"),
    "cancel": ("questions", "cancel", "Questions"),
    "show": ("questions", "show", "Questions"),
    "heartbeat": ("proactive", "heartbeat", "Memory"),
    "flush": ("proactive", "flush", "Memory"),
    "onboard": ("proactive", "onboard", "Memory"),
    "service": ("daemon", "service_app", "Daemon"),
    "memory": ("memory", "app", "Memory"),
    "persona": ("persona", "app", "Memory"),
    "audit": ("proactive", "audit_app", "Memory"),
    "graph": ("graph", "app", "Graph"),
    "candidates": ("candidates", "app", "Graph"),
}
_HELP = """Answers from your Markdown memory and, with your consent, from a knowledge graph.

Start with `beckmann run` and drop a text file into the inbox, or try `beckmann ask "What is consciousness?"`."""


def build(only: str | None = None) -> typer.Typer:
    """With `only`, just that command is imported, which keeps the quick ones quick."""
    app = typer.Typer(
        name="beckmann",
        help=_HELP,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        module, attribute, panel = COMMANDS[name]
        command = getattr(import_module(f"{__package__}.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    guard_output(trust_rich=harmless(given := " ".join(sys.argv)) == given)  # a usage error quotes its argument
    try:
        build(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="beckmann")
    except (BeckmannError, OSError) as error:
        told = explained(error)
        _fail(told.cause, told.remedy, 2 if isinstance(error, UsageError) else 1)
    except Exception as error:
        if os.environ.get("BECKMANN_LOG_LEVEL") == "debug":
            raise
        if hasattr(error, "database"):  # SQLite's, which `Database` has explained
            _fail(str(error), "", 1)
        if isinstance(error, RuntimeError) and str(error).startswith("Symlink loop"):  # from `Path.resolve`
            _fail(f"{error}.", "Remove that link, or point it at a real file or folder.", 1)
        # Without its message, which could hold a key.
        _fail(f"An unexpected {type(error).__name__} occurred.", "BECKMANN_LOG_LEVEL=debug shows where.", 1)


def _fail(cause: str, remedy: str, code: int) -> None:
    print(f"beckmann: {cause}\n{remedy}".rstrip(), file=sys.stderr)
    sys.exit(code)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"beckmann {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
