"""`config`."""

from typing import Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, print_json


def config(
    example: Annotated[
        bool, typer.Option("--example", help="Print a commented config.toml with every default.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the settings in force, and where each was set.

    Example: beckmann config --example
    """
    import json

    from beckmann_agent.service.setup import config as described
    from beckmann_agent.settings import config_file, load_settings, origin

    if example:
        print(described.example(), end="")
        return
    values = described.public_values(load_settings())
    if as_json:
        print_json({key: {"value": value, "origin": origin(key)} for key, value in values.items()})
        return
    print(f"# {config_file()}")
    for key, value in values.items():
        print(
            f"{key} = {json.dumps(value, ensure_ascii=False)}{'' if origin(key) == 'default' else f'  # {origin(key)}'}"
        )
