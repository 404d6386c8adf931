"""The commands that describe the installation: `status`, `doctor` and `config`."""

import json
import os
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from beckmann_agent.cli.common import JsonFlag, print_json, report
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.terminal import harmless, unguarded

ExampleFlag = Annotated[bool, typer.Option("--example", help="Print a commented config.toml with every default.")]
_SHOWN = 8
_MARKS = {"ok": ("ok", "green"), "note": ("note", "yellow"), "problem": ("FAIL", "red")}


def status(as_json: JsonFlag = False) -> None:
    """Show what waits for you, the question in progress, memory, jobs, model use and the last error.

    Example: beckmann status --json
    """
    from beckmann_agent.service.status import collect
    from beckmann_agent.settings import load_settings

    found = collect(load_settings())
    report(found, as_json, *(f"{label:<11} {text}" for label, text in _status_rows(found)))


def doctor(as_json: JsonFlag = False) -> None:
    """Check settings, folders, graph, models and the service, each with its remedy.

    Example: beckmann doctor
    """
    from beckmann_agent.service.setup.doctor import examine

    checks = list(examine())
    if as_json:
        print_json(checks)
    for check in () if as_json else checks:
        mark, colour = _MARKS[check.state]
        shown = f"{mark:<4}" if os.environ.get("NO_COLOR") else typer.style(f"{mark:<4}", fg=colour)
        typer.echo(f"{shown} {check.name:<10} {harmless(check.finding)}", file=unguarded(sys.stdout))
        for line in check.remedy.splitlines():
            print(f"{'':<16}{line}")
    if any(check.state == "problem" for check in checks):
        raise typer.Exit(1)


def config(example: ExampleFlag = False, as_json: JsonFlag = False) -> None:
    """List the settings in force, and where each was set.

    Example: beckmann config --example
    """
    from beckmann_agent.service.setup import config as described
    from beckmann_agent.settings import config_file, load_settings, origin

    if example:
        print(described.example(), end="")
        return
    values, lines = described.public_values(load_settings()), [f"# {config_file()}"]
    for key, value in values.items():
        source = "" if origin(key) == "default" else f"  # {origin(key)}"
        lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}{source}")
    report({key: {"value": value, "origin": origin(key)} for key, value in values.items()}, as_json, *lines)


def _status_rows(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    daemon, memory, model, offers = (found[key] for key in ("daemon", "memory", "model", "offers"))
    state = f"running (process {daemon['pid']})" if daemon["running"] else "not running; start it with `beckmann run`"
    yield "Daemon", f"{state}; last scan {_when(daemon['last_scan'])}"
    limited = f", and {found['rate_limited']} waiting for the graph's rate limit" if found["rate_limited"] else ""
    yield "Queue", f"{found['queue']} in {found['inbox']}{limited}"
    for work in found["working"]:
        yield "Answering" if work["started"] else "In queue", f"{work['name']}: {shorten(work['question'], 100)}"
    names = f": {', '.join(offers[:8])}{' …' * (len(offers) > 8)}" if offers else ""
    yield "Offers", f"{len(offers)} waiting{names}"
    for kind, items in grouped(found["waiting"], lambda item: str(item["kind"])).items():
        lines = [f"{item['name']}: {shorten(item['text'], 100)}" for item in items[:_SHOWN]]
        lines += [f"… and {len(items) - _SHOWN} more"] * (len(items) > _SHOWN)
        yield from ((f"{kind.capitalize()}s" * (not n and kind != "offer"), line) for n, line in enumerate(lines))
    if (notes := found["notes"]).get("summary"):
        yield "Notes", notes["summary"]
    yield from (("Left out", shorten(f"{file}: {reason}", 300)) for file, reason in notes.get("unread", ())[:_SHOWN])
    tiers = f"hot {memory['hot']}/{memory['hot_limit']} lines, warm {memory['warm']}, cold {memory['cold']}"
    yield "Memory", f"{tiers}, corrections {memory['corrections']}; {memory['analyses']} analyses"
    if memory["left_out_of_prompt"]:
        yield "", f"{memory['left_out_of_prompt']} hot entries did not fit the model's window in the last prompt"
    for job, times in found["jobs"].items():
        yield job.capitalize(), f"last {_when(times['last'])}; next {_when(times['next'], 'when the daemon runs')}"
    device = f"; ran on {model['device']}" if model["device"] else ""
    described = f"{model['name']} ({model['backend']}): {model['state']}{device}"
    yield "Model", "none" if model["backend"] == "none" else described
    yield from (("", line) for line in (model["last_error"], model["coming"]) if line)
    tokens = f"{model['prompt_tokens']} tokens read, {model['completion_tokens']} written"
    yield "Model use", f"{model['calls']} calls; {tokens}"
    yield "Embedder", model["embedder"]
    error = found["last_error"]
    yield "Last error", f"{_when(error['at'])}: {error['message']}" if error else "none"


def _when(moment: str | None, otherwise: str = "never") -> str:
    return moment[:19].replace("T", " ") if moment else otherwise
