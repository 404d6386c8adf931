"""What every command shares. Heavy imports stay inside functions, so that `--help` starts quickly."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from beckmann_agent.agent import Agent

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PersonaOption = Annotated[str | None, typer.Option("--persona", metavar="SLUG", help="Use this persona's memory.")]
ProjectOption = Annotated[str | None, typer.Option("--project", metavar="NAME", help="The project that it is about.")]


def open_agent() -> "Agent":
    from beckmann_agent.agent import Agent
    from beckmann_agent.service import logs

    agent = Agent.open()
    logs.configure(agent.settings, daemon=False)
    return agent


def print_json(value: object) -> None:
    """Print dataclasses, paths and times too."""
    import dataclasses
    import json
    from datetime import date

    def plain(item: object) -> object:
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return dataclasses.asdict(item)
        return item.isoformat() if isinstance(item, date) else str(item)

    print(json.dumps(value, indent=2, ensure_ascii=False, default=plain))


def print_markdown(text: str) -> None:
    """Rendered on a terminal, as it is in a pipe."""
    if not sys.stdout.isatty():
        print(text.rstrip("\n"))
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(text))
