"""The `beckmann` command: parse, call, print."""

import sys


def main() -> None:
    """To a coding agent, a hook's exit code 2 means "stop what you are doing"."""
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and arguments[1:] not in (["--help"], ["-h"]):
        from beckmann_agent.cli.hook import run

        run(" ".join(arguments[1:2]))
    from beckmann_agent.cli import app

    try:
        app.main()
    except SystemExit as end:
        is_hook = arguments[:1] == ["flush"] and not {"-", "--transcript=-"}.isdisjoint(arguments)
        sys.exit(1 if is_hook and end.code == 2 else end.code)
