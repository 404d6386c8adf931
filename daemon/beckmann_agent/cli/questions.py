"""`ask`, `reply`, `cancel` and `show`."""

import sys
from collections.abc import Callable
from functools import partial
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beckmann_agent.cli.common import (
    JsonFlag,
    PersonaOption,
    ProjectOption,
    open_agent,
    print_json,
    print_markdown,
    report,
    standard_input,
    wired,
)
from beckmann_agent.cli.streaming import Stream
from beckmann_agent.errors import UsageError

if TYPE_CHECKING:
    from beckmann_agent.agent import Agent
    from beckmann_agent.outbox.result import Result

QuestionWords = Annotated[list[str] | None, typer.Argument(help="The question; without it, or with -, standard input.")]
DeepFlag = Annotated[bool | None, typer.Option("--deep/--no-deep", help="Use the graph, or don't, without an offer.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The NAME of outbox/NAME.offer.md or NAME.answer.md.")]


def ask(
    question: QuestionWords = None,
    deep: DeepFlag = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not reuse a prior analysis.")] = False,
    project: ProjectOption = None,
    persona: PersonaOption = None,
    thread: Annotated[str | None, typer.Option("--thread", metavar="NAME", help="Continue this conversation.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask a question. A deep one gets an offer first.

    Example: beckmann ask --deep "Does free will exist?"
    """
    from beckmann_agent.pipeline.options.reading import parse_piped
    from beckmann_agent.pipeline.question import new_id

    flags: dict[str, Any] = {"escalate": deep, "project": project, "persona": persona, "thread": thread}
    flags |= {"fresh": True} if fresh else {}
    piped = parse_piped(new_id(), _read_standard_input(), flags) if question in (None, [], ["-"]) else None
    with open_agent() as agent:
        work = partial(agent.submit, piped) if piped else partial(agent.ask, " ".join(question or ()), **flags)
        _answer(agent, work, as_json)


def reply(
    name: Name,
    text: Annotated[list[str], typer.Argument(help="yes, no or maybe later; go deep, redo or wrong; or a follow-up.")],
    wait: Annotated[bool, typer.Option("--wait", help="Print the answer here even when the daemon runs.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reply to an offer or an answer. A running daemon takes it from there.

    Example: beckmann reply first yes
    """
    from beckmann_agent.service.inbox.hand_over import hand_over_reply
    from beckmann_agent.settings import load_settings

    if not (wait or as_json) and (expected := hand_over_reply(load_settings(), name, " ".join(text))):
        print(f"The daemon has your reply; the answer will be in {expected}")
        return
    with open_agent() as agent:
        _answer(agent, partial(agent.reply, name, " ".join(text)), as_json)


def cancel(name: Name, as_json: JsonFlag = False) -> None:
    """Call off a question that waits or is being answered. Its text stays in inbox/done/.

    Example: beckmann cancel first
    """
    from beckmann_agent.service.inbox import cancelling

    with wired() as parts:
        done = cancelling.cancel(parts.settings, name)
        parts.show_home()
    report({"cancelled": name, "actions": done}, as_json, *done)


def show(name: Name, as_json: JsonFlag = False) -> None:
    """Print an offer or an answer from the outbox.

    Example: beckmann show first --json
    """
    from beckmann_agent.outbox.folder import Outbox
    from beckmann_agent.settings import load_settings

    result = Outbox(load_settings().outbox_dir).load(name)
    if as_json:
        print_json(result)
    else:
        print_markdown(result.answer)


def _answer(agent: "Agent", work: "Callable[..., Result]", as_json: bool = False) -> None:
    with Stream(quiet=as_json) as stream:
        result = work(on_text=stream.write)
        stream.end(result.answer)
    if as_json:
        print_json(result)
    elif result.route == "offer":
        _ask_consent(agent, result)


def _ask_consent(agent: "Agent", offer: "Result") -> None:
    from beckmann_agent.pipeline.delivery.words import CONSENTS, meaning

    while sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        said = typer.prompt("\nUse the graph? yes, no or later", default="later")
        if meaning(said) in CONSENTS:
            _answer(agent, partial(agent.reply, str(offer.name), said))
            return
    print(f"\nTo accept: beckmann reply {quote(str(offer.name))} yes   (or: no, maybe later)")


def _read_standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError("No question was given.", 'Try: beckmann ask "What is consciousness?"')
    return standard_input("question")
