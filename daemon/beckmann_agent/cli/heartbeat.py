"""`heartbeat`."""

from typing import Annotated

import typer

from beckmann_agent.cli.common import JsonFlag, open_agent, print_json, print_markdown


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
