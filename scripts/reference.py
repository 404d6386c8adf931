"""Writes the pages that follow from the code: settings, commands, the example config and the plugins."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from beckmann_agent.cli.app import build
from beckmann_agent.hosts.connecting.bundles import NAME, Launch, extension, marketplace
from beckmann_agent.service.setup.config import default_of, example
from beckmann_agent.settings import setting_fields

ROOT = Path(__file__).resolve().parents[1]
_GENERATED = "<!-- Written by scripts/generate-docs. -->"
_CONFIGURATION = """\
Environment variables win over `~/.config/beckmann/config.toml`, which wins over the defaults. A setting's variable is
its name in capitals after `BECKMANN_`, with `__` for the dot: `BECKMANN_MODEL__NAME`. The XDG variables move the
config, state and cache folders. Durations are seconds, or text such as `90s`, `1h 30m`, `7 days`,
`01:30:00` or ISO 8601's `PT1H`. `P1M` is 30 days, and `PT1M` a minute; `1M` could be either and is refused.

```sh
beckmann config
beckmann config --example
```

| Setting | Default | Meaning |
|---|---|---|"""
_COMMANDS = "Every command works with or without a running daemon. Exit codes: 0 done, 1 failed, 2 misuse."


def pages() -> dict[Path, str]:
    rows = (
        f"| `{key}` | `{json.dumps(default_of(key))}` | {field.description} |"
        for key, field in setting_fields().items()
    )
    commands = _sections(typer.main.get_command(build()), "beckmann")
    return {
        **{ROOT / name: text for name, text in marketplace(NAME, "claude", Launch()).items()},
        **{ROOT / "gemini-extension" / name: text for name, text in extension(Launch()).items()},
        ROOT / "config/config.example.toml": example(),
        ROOT / "docs/configuration.md": "\n".join(["# Configuration\n", f"{_GENERATED}\n", _CONFIGURATION, *rows, ""]),
        ROOT / "docs/commands.md": "\n\n".join(["# Commands", _GENERATED, _COMMANDS, *commands]) + "\n",
    }


def _sections(command: Any, path: str) -> Iterator[str]:
    children = getattr(command, "commands", {})
    if not children or (command.params and path != "beckmann"):
        arguments = [_spelling(each) for each in command.params if each.param_type_name == "argument"]
        yield f"## {' '.join([path, *arguments])}"
        text, *examples = (
            inspect.cleandoc(f"{command.help or ''}\n{command.epilog or ''}")
            .replace("Examples:", "Example:")
            .split("Example:")
        )
        yield text.strip()
        if rows := [f"| `{_spelling(each)}` | {each.help} |" for each in command.params if each.help]:
            yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])
        if lines := [line.strip() for line in "\n".join(examples).splitlines() if line.strip()]:
            yield "\n".join(["```text", *lines, "```"])
    for name, child in children.items():
        yield from _sections(child, f"{path} {name}")


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = str(parameter.metavar or parameter.name).upper().strip("[]")
        return name if parameter.required else f"[{name}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"


if __name__ == "__main__":
    for page, content in pages().items():
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(content, encoding="utf-8")
