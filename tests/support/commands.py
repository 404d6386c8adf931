"""A command without the cost of a process."""

from typer.testing import CliRunner

from beckmann_agent.cli.app import build


def in_process(*arguments):
    """What it prints. Its errors are raised."""
    return _done(arguments).stdout


def remarks_of(*arguments):
    """What a command that succeeds says on stderr."""
    return _done(arguments).stderr


def _done(arguments):
    done = CliRunner().invoke(build(arguments[0]), [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done
