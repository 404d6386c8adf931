"""`beckmann persona`: list personas, set their weights, begin and end a crisis."""

from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, report, wired
from beckmann_agent.errors import UsageError

if TYPE_CHECKING:
    from beckmann_agent.personas.roster import Summary

app = typer.Typer(help="Separate memories, each with a weight.", no_args_is_help=True)

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The persona, such as tech-lead.", show_default=False)]
CRISIS_HOURS = 24
LONGEST_CRISIS_HOURS = 720


@app.command("list", epilog="Example: beckmann persona list --json")
def list_personas(as_json: JsonFlag = False) -> None:
    """List the personas with their weights, entries and crises."""
    with wired() as parts:
        summaries = parts.personas.summaries(parts.now())
    width = max((len(summary.slug) for summary in summaries), default=0)
    lines = [_line(summary, width) for summary in summaries]
    report(summaries, as_json, "\n".join(lines) or "No personas yet. `beckmann persona weight work 0.9` creates one.")


@app.command(
    epilog="Example: beckmann persona weight tech-lead 0.9",
    context_settings={"ignore_unknown_options": True},  # so that -0.5 is a wrong weight, not a wrong option
)
def weight(
    slug: Slug,
    value: Annotated[float | None, typer.Argument(metavar="[WEIGHT]", help="From 0 to 1; omit it to look.")] = None,
    reason: Annotated[str, typer.Option("--reason", metavar="TEXT", help="For the history.", show_default=False)] = "",
    as_json: JsonFlag = False,
) -> None:
    """Set a persona's weight, creating the persona if it is new. Below 0.3 its patterns stay warm."""
    with wired() as parts:
        now = parts.now()
        actions = [] if value is None else parts.personas.set_weight(slug, value, now, reason).actions
        _report(parts.personas.summary(slug, now), actions, as_json)


@app.command(epilog="Example: beckmann persona crisis tech-lead --hours 4")
def crisis(
    slug: Slug,
    end: Annotated[bool, typer.Option("--end", help="End the crisis now.")] = False,
    hours: Annotated[float, typer.Option("--hours", metavar="N", help="How long it lasts.")] = CRISIS_HOURS,
    as_json: JsonFlag = False,
) -> None:
    """Put a persona's questions first in the queue, and promote its patterns whatever its weight."""
    if not 0 < hours <= LONGEST_CRISIS_HOURS:
        raise UsageError(f"A crisis cannot last {hours:g} hours.", f"Give more than 0, up to {LONGEST_CRISIS_HOURS}.")
    with wired() as parts:
        personas, now = parts.personas, parts.now()
        if end:
            actions = ["The crisis has ended." if personas.end_crisis(slug, now) else "There was no crisis to end."]
        else:
            actions = personas.begin_crisis(slug, now, timedelta(hours=hours)).actions
        _report(personas.summary(slug, now), actions, as_json)


def _report(summary: "Summary", actions: list[str], as_json: bool) -> None:
    report(asdict(summary) | {"actions": actions}, as_json, *actions, _line(summary))


def _line(summary: "Summary", width: int = 0) -> str:
    shown = "unreadable" if summary.weight is None else f"{summary.weight:.4f}"
    line = f"{summary.slug:<{width}}  weight {shown}  hot {summary.hot}, warm {summary.warm}, cold {summary.cold}"
    if summary.crisis_until:
        return f"{line}  in crisis until {summary.crisis_until:%Y-%m-%d %H:%M}"
    return f"{line}  below the gate: nothing is promoted" if summary.gated else line
