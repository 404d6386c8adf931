"""What every command shares. Heavy imports stay inside functions, so that `--help` starts quickly."""

import dataclasses
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.errors import UsageError
from beckmann_agent.storage.terminal import harmless

if TYPE_CHECKING:
    from beckmann_agent.agent import Agent
    from beckmann_agent.wiring import Parts

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PersonaOption = Annotated[str | None, typer.Option("--persona", metavar="SLUG", help="Use this persona's memory.")]
ProjectOption = Annotated[str | None, typer.Option("--project", metavar="NAME", help="The project that it is about.")]


@contextmanager
def wired() -> "Iterator[Parts]":
    """For a command that works with one room."""
    from beckmann_agent.service import logs
    from beckmann_agent.settings import load_settings
    from beckmann_agent.wiring import Parts

    with closing(Parts(load_settings())) as parts:
        logs.configure(parts.settings, parts.faults, daemon=False)
        yield parts


@contextmanager
def open_agent() -> "Iterator[Agent]":
    from beckmann_agent.agent import Agent

    with wired() as parts:
        yield Agent(parts.settings, parts=parts)


def standard_input(what: str) -> str:
    from beckmann_agent.pipeline.question import MAX_QUESTION_BYTES
    from beckmann_agent.storage.text import plain_text

    data = sys.stdin.buffer.read(MAX_QUESTION_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_QUESTION_BYTES:
        raise UsageError(f"The {what} is over {MAX_QUESTION_BYTES // 1024} KiB.", "Shorten it.")
    return plain_text(data)


def print_json(value: object) -> None:
    """Print dataclasses, paths and times too."""

    def plain(item: object) -> object:
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return dataclasses.asdict(item)
        return item.isoformat() if isinstance(item, date) else str(item)

    print(json.dumps(value, indent=2, ensure_ascii=False, default=plain))


def report(value: object, as_json: bool, *lines: str) -> None:
    """The value for a program, or the lines for a person."""
    if as_json:
        print_json(value)
    else:
        print(*lines, sep="\n")


def print_markdown(text: str) -> None:
    """Rendered on a terminal, as it is in a pipe."""
    if not sys.stdout.isatty():
        print(text.rstrip("\n"))
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(harmless(text), hyperlinks=False))
