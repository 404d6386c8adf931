"""A command without the cost of a process."""

from typer.testing import CliRunner

from beckmann_agent.cli.app import build


def in_process(*arguments):
    """What it prints. Its errors are raised."""
    done = CliRunner().invoke(build(arguments[0]), [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout
