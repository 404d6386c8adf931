"""What the daemon does of its own accord, done now: `heartbeat`, `flush`, `onboard` and `audit`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, open_agent, print_json, print_markdown, report, wired
from beckmann_agent.cli.hook import LARGEST_EVENT
from beckmann_agent.errors import BeckmannError, UsageError
from beckmann_agent.storage.markup import counted

if TYPE_CHECKING:
    from beckmann_agent.graph.model import Graph
    from beckmann_agent.wiring import Parts

audit_app = typer.Typer(
    help="Look for injected instructions, hidden characters, secrets, loose permissions and keys sent without TLS."
    "\n\nIt changes nothing and prints no secret. Example: beckmann audit --json"
)


def heartbeat(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the changes as a diff, and make none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run the weekly review now: promote, decay, archive, audit.

    Example: beckmann heartbeat --dry-run
    """
    from beckmann_agent.service.state import JobTimes

    with open_agent() as agent:
        review = agent.heartbeat(dry_run=dry_run)
        if not dry_run:
            JobTimes(agent.settings).record("heartbeat", agent.now())
    if as_json:
        print_json(review)
        return
    print_markdown(review.report)
    print(f"\n{review.diff or 'No file would change.'}" if dry_run else f"\nThe report is in {review.file}")


def flush(
    transcript: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Flush another agent's transcript; - reads a hook's JSON from stdin."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write new exchanges to the daily note now.

    Example: beckmann flush --transcript session.jsonl
    """
    is_hook = str(transcript) == "-"
    path, window = _hook_transcript() if is_hook else (transcript, 0)
    with open_agent() as agent:
        written = [] if is_hook and not (path and path.exists()) else agent.flush(path, window)
    report({"written": written}, as_json, "\n".join(f"Added to {note}" for note in written) or "Nothing new to flush.")


def onboard(
    drip: Annotated[bool, typer.Option("--drip", help="Be asked a question or two a day, below an answer.")] = False,
    skip: Annotated[bool, typer.Option("--skip", help="Be asked nothing.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Show the progress and ask nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Answer 12 questions that fill USER.md and SOUL.md. Stop at any time; it resumes where you left off.

    Example: beckmann onboard --drip
    """
    if drip and skip:
        raise UsageError("--drip and --skip exclude each other.", "Give one of them.")
    with wired() as parts:
        parts.proactive.ensure_workspace(parts.now())
        interview = parts.proactive.interview
        interview.take_edits(parts.now().date())
        if drip or skip:
            parts.proactive.onboarding.choose("drip" if drip else "skip", parts.now().date())
        elif not (status or as_json):
            _interview(parts)
        questions, state, mode = interview.questions(), interview.status("state"), interview.status("mode")
    answered = sum(bool(question.answer) for question in questions)
    how = " A question or two a day will come below an answer." if (state, mode) == ("in_progress", "drip") else ""
    line = f"Onboarding: {state.replace('_', ' ')}, {answered} of {len(questions)} answered in {interview.path}.{how}"
    report({"state": state, "mode": mode, "answered": answered, "questions": questions}, as_json, line)


@audit_app.callback(invoke_without_command=True)
def audit(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    with wired() as parts:
        findings = parts.proactive.auditor.findings(_graph(parts))
        parts.show_home()
    lines = [f"{each.id}  {each.kind}  {each.place}\n    {each.detail}. {each.remedy}" for each in findings]
    count = counted(len(findings), "finding")
    foot = f"\n{count}. If one is harmless: beckmann audit clear ID" if findings else "No findings."
    report({"findings": findings}, as_json, *lines, foot)


@audit_app.command()
def clear(
    finding_id: Annotated[str, typer.Argument(metavar="ID", help="The first column of `beckmann audit`.")],
    as_json: JsonFlag = False,
) -> None:
    """Mark a finding as harmless, so that its entry may be promoted and go into prompts again.

    Example: beckmann audit clear 3f9a1c0b7d2e
    """
    with wired() as parts:
        finding = parts.proactive.auditor.clear(finding_id, _graph(parts), parts.now())
        file = parts.screen.cleared_file
        parts.show_home()
    done = f"Cleared {finding.place}" if finding else "That was cleared before"
    report({"cleared": finding_id, "finding": finding}, as_json, f"{done}. To undo it, delete its line in {file}.")


def _interview(parts: "Parts") -> None:
    interview = parts.proactive.interview
    questions = interview.questions()
    if not questions:
        raise BeckmannError(f"{interview.path} lists no questions.", "Move it away, and a new one is made.")
    waiting = [question for question in questions if not question.answer]
    if waiting:
        print("Enter passes over a question and Ctrl-D stops. Each answer is saved at once.", file=sys.stderr)
    for question in waiting:
        print(f"\n{question.number}/{len(questions)}  {question.text}\n> ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline()):
            print(file=sys.stderr)
            return
        if answer.strip():
            parts.proactive.onboarding.choose("interactive", parts.now().date())
            interview.answer(question.number, answer, "interactive", parts.now().date())


def _graph(parts: "Parts") -> "Graph | None":
    try:
        return parts.graphs.load()
    except BeckmannError as error:
        print(f"The graph was not audited: {error}", file=sys.stderr)
        return None


def _hook_transcript() -> tuple[Path | None, int]:
    """Also the window, where the host states it. A host that keeps no transcript names none, or a missing one."""
    try:
        event = json.loads(sys.stdin.buffer.read(LARGEST_EVENT))
        path, window = event["transcript_path"], (event.get("context_window") or {}).get("context_window_size")
        return None if path is None else Path(path).expanduser(), int(window or 0)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError("Standard input names no transcript.", 'Send JSON with a "transcript_path".') from None
