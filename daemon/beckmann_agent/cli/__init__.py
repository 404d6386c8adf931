"""The `beckmann` command: parse, call, print."""

from beckmann_agent.cli.app import main as main
