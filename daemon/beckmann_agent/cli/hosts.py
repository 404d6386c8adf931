"""Coding agents: `connect`, `disconnect` and `hook`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from beckmann_agent.hosts.connecting.clients import Plan
    from beckmann_agent.hosts.connecting.connections import Connection

Host = Annotated[str, typer.Argument(metavar="HOST", help="claude, codex, gemini or openclaw.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]


def connect(host: Host, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Make this the memory of a coding agent: set up its MCP server, skill and hooks.

    Example: beckmann connect claude
    """
    from beckmann_agent.clock import system_clock
    from beckmann_agent.hosts.events import TITLES
    from beckmann_agent.service.setup.config import only_in_shell
    from beckmann_agent.service.state import is_running
    from beckmann_agent.settings import config_file, load_settings

    settings, connection = load_settings(), _connection(host)
    plan = connection.connecting()
    if not _is_agreed(plan, f"To connect {TITLES[host]}", yes=yes, dry_run=dry_run):
        return
    connection.connect(plan, system_clock())
    print(f"\n{TITLES[host]} is connected from its next start. To take it back: beckmann disconnect {host}")
    yours = [*plan.yours]
    if shell_only := [name for name in only_in_shell(settings).values() if name.startswith("BECKMANN_")]:
        yours.append(f"Move {', '.join(shell_only)} to {config_file()}, or start it only from a shell like this.")
    if not is_running(settings):
        yours.append("Start the daemon (`beckmann service install`). Without it, hooks are slower and match words.")
    print(*(["\nLeft to you:"] * bool(yours)), *(f"  - {each}" for each in yours), sep="\n")


def disconnect(host: Host, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Take back all that `connect` set up. Your memory stays.

    Example: beckmann disconnect claude
    """
    from beckmann_agent.hosts.events import TITLES

    connection = _connection(host)
    if not (plan := connection.disconnecting()).steps:
        print(f"{TITLES[host]} is not connected.")
    elif _is_agreed(plan, f"To disconnect {TITLES[host]}", yes=yes, dry_run=dry_run):
        connection.disconnect(plan)
        print(f"\n{TITLES[host]} is disconnected. Your memory is untouched.")


def hook(host: Host) -> None:
    """What a connected agent runs: read its event on standard input, recall and capture. It always exits with 0.

    Example: beckmann hook claude < event.json
    """
    from beckmann_agent.cli.hook import run

    run(host)


def _connection(host: str) -> "Connection":
    from beckmann_agent.hosts.connecting.connections import Connection
    from beckmann_agent.hosts.events import checked_host
    from beckmann_agent.service.setup.unit import own_command

    return Connection(checked_host(host), own_command())


def _is_agreed(plan: "Plan", title: str, *, yes: bool, dry_run: bool) -> bool:
    lines = [f"  {line}" for step in plan.steps for line in step.described()]
    print(f"{title}, this will:" if lines else "Nothing needs to change.", *lines, sep="\n", flush=True)
    return not dry_run and (yes or not lines or not sys.stdin.isatty() or typer.confirm("Go on?", default=True))
