"""The `beckmann` command: parse, call, print."""


def main() -> None:
    from beckmann_agent.cli.app import run_command_line

    run_command_line()
