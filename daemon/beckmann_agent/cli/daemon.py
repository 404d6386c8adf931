"""The commands that keep running: `run`, `mcp` and `service`."""

import signal
import sys
from contextlib import closing
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import wired

if TYPE_CHECKING:
    from beckmann_agent.settings import Settings

service_app = typer.Typer(help="Run the daemon as a systemd user service.", no_args_is_help=True)

OnceFlag = Annotated[bool, typer.Option("--once", help="Do the waiting files and the jobs that are due, then exit.")]


def run(once: OnceFlag = False) -> None:
    """Watch the inbox and answer what arrives. Ctrl-C stops it.

    Example: beckmann run --once
    """
    from beckmann_agent.service.daemon import Daemon
    from beckmann_agent.settings import load_settings
    from beckmann_agent.wiring import Parts

    settings = load_settings()
    is_new = not (settings.inbox_dir / "done").is_dir()
    with closing(Parts(settings, daemon=not once)) as parts:
        daemon = Daemon(parts, once=once)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup keeps its meaning
                signal.signal(number, lambda *_: daemon.stop())
        daemon.run(on_ready=lambda: _greet(settings, is_new) if is_new or not once else None)


def _greet(settings: "Settings", is_new: bool) -> None:
    print(f"Inbox:  {settings.inbox_dir}\nOutbox: {settings.outbox_dir}\nMemory: {settings.memory_dir}")
    if is_new:
        first = quote(f"{settings.inbox_dir}/first.txt")
        print(
            f"\nTry this in another terminal:\n\n  echo 'What is consciousness?' > {first}\n\n"
            f"Then open {settings.outbox_dir}/first.offer.md, change `- [ ] yes` to `- [x] yes`, and save.\n"
        )
    sys.stdout.flush()


def mcp() -> None:
    """Serve the Model Context Protocol on standard input and output, for an editor or agent to start.

    `beckmann connect` sets it up for a coding agent. Example: beckmann mcp
    """
    from beckmann_agent.mcp.server import build_server

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the SDK would wait for its reader of standard input to return
    with wired() as parts:
        build_server(parts).run("stdio")


@service_app.command()
def install(
    save_env: Annotated[
        bool | None,
        typer.Option("--save-env/--no-save-env", help="Save the settings and keys that only this shell has."),
    ] = None,
) -> None:
    """Write the user unit for this installation. It is not started.

    Example: beckmann service install --save-env
    """
    from beckmann_agent.service.setup import config, unit
    from beckmann_agent.settings import config_file, load_settings

    settings = load_settings()
    print(f"Wrote {unit.install()}")
    if shell_only := config.only_in_shell(settings):
        print(f"\nThe service will not see these, which are set only in this shell: {', '.join(shell_only.values())}")
        if save_env is None and sys.stdin.isatty():
            save_env = typer.confirm(f"Save them in {config_file().parent}?", default=True)
        if save_env:
            print(f"Saved them to {config.save(settings, list(shell_only))}")
        else:
            print(f"To save them in {config_file().parent}, run: beckmann service install --save-env")
    print(
        "\nStart it now and at each login:\n\n"
        "  systemctl --user daemon-reload\n  systemctl --user enable --now beckmann\n\n"
        "A user service stops when you log out. To keep it running, turn on lingering:\n\n  loginctl enable-linger"
    )


@service_app.command()
def uninstall() -> None:
    """Stop the service and remove its unit. All memory stays.

    Example: beckmann service uninstall
    """
    from beckmann_agent.service.setup import unit

    print(f"Removed {unit.unit_path()}" if unit.uninstall() else f"There is no unit at {unit.unit_path()}")
    print("Your memory, workspace, inbox, outbox and settings are untouched.")
