"""`status` and `doctor`."""

from collections.abc import Iterator
from typing import Any

import typer

from beckmann_agent.cli.common import JsonFlag, print_json

_MARKS = {"ok": ("ok", "green"), "note": ("note", "yellow"), "problem": ("FAIL", "red")}


def status(as_json: JsonFlag = False) -> None:
    """Show the queue, waiting offers, memory, jobs, model use and the last error.

    Example: beckmann status --json
    """
    from beckmann_agent.service.status import collect
    from beckmann_agent.settings import load_settings

    report = collect(load_settings())
    if as_json:
        print_json(report)
        return
    for label, text in _status_rows(report):
        print(f"{label:<11} {text}")


def doctor(as_json: JsonFlag = False) -> None:
    """Check settings, folders, graph, models and the service, each with its remedy.

    Example: beckmann doctor
    """
    import os

    from beckmann_agent.service.setup.doctor import examine

    checks = list(examine())
    if as_json:
        print_json(checks)
    for check in () if as_json else checks:
        mark, colour = _MARKS[check.state]
        shown = f"{mark:<4}" if os.environ.get("NO_COLOR") else typer.style(f"{mark:<4}", fg=colour)
        typer.echo(f"{shown} {check.name:<10} {check.finding}")
        for line in check.remedy.splitlines():
            print(f"{'':<16}{line}")
    if any(check.state == "problem" for check in checks):
        raise typer.Exit(1)


def _status_rows(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    daemon, memory, model, offers = (report[key] for key in ("daemon", "memory", "model", "offers"))
    state = f"running (process {daemon['pid']})" if daemon["running"] else "not running; start it with `beckmann run`"
    yield "Daemon", f"{state}; last scan {_when(daemon['last_scan'])}"
    limited = f", and {report['rate_limited']} waiting for the graph's rate limit" if report["rate_limited"] else ""
    yield "Queue", f"{report['queue']} in {report['inbox']}{limited}"
    yield (
        "Offers",
        f"{len(offers)} waiting" + (f": {', '.join(offers[:8])}{' …' * (len(offers) > 8)}" if offers else ""),
    )
    yield (
        "Memory",
        f"hot {memory['hot']}/{memory['hot_limit']} lines, warm {memory['warm']}, cold {memory['cold']}, "
        f"corrections {memory['corrections']}; {memory['analyses']} analyses",
    )
    if memory["left_out_of_prompt"]:
        yield "", f"{memory['left_out_of_prompt']} hot entries did not fit the model's window in the last prompt"
    for job, times in report["jobs"].items():
        yield job.capitalize(), f"last {_when(times['last'])}; next {_when(times['next'], 'when the daemon runs')}"
    yield "Model", "none" if model["backend"] == "none" else f"{model['name']} ({model['backend']}): {model['state']}"
    if model["last_error"]:
        yield "", model["last_error"]
    yield (
        "Model use",
        f"{model['calls']} calls; {model['prompt_tokens']} tokens read, {model['completion_tokens']} written",
    )
    yield "Embedder", model["embedder"]
    error = report["last_error"]
    yield "Last error", f"{_when(error['at'])}: {error['message']}" if error else "none"


def _when(moment: str | None, otherwise: str = "never") -> str:
    return moment[:19].replace("T", " ") if moment else otherwise
