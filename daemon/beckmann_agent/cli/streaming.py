"""Prints an answer as it is written: rendered on a terminal, as it is in a pipe."""

import os
import sys
from typing import TYPE_CHECKING, Self

from beckmann_agent.storage.terminal import guard_output, harmless, unguarded

if TYPE_CHECKING:
    from rich.live import Live


class Stream:
    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet
        self._text = ""
        self._printed = 0
        self._live: Live | None = None

    def __enter__(self) -> Self:
        if not self._quiet and sys.stdout.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner

            console = Console(file=unguarded(sys.stdout))
            self._live = Live(Spinner("dots", "thinking"), console=console, transient=True, refresh_per_second=8)
            self._live.start()
            guard_output()  # it has put streams of its own in place, until it stops
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()

    def write(self, piece: str) -> None:
        if self._quiet or not piece:
            return
        self._text += piece
        if self._live is None:
            _print_while_read(piece)
            return
        # Whole blocks only, so that what is on the screen never has to be redrawn.
        cut = self._text.rfind("\n\n", self._printed)
        if cut > self._printed and self._text.count("```", 0, cut) % 2 == 0:
            self._render(cut)

    def end(self, answer: str) -> None:
        """Print what was not streamed. If the model broke off, its start is followed by the whole real answer."""
        streamed = self._text.strip()
        self.write(answer[len(streamed) :] if answer.startswith(streamed) else f"\n\n---\n\n{answer}")
        if self._live:
            self._render(len(self._text))
        elif not self._quiet:
            _print_while_read("\n")

    def _render(self, until: int) -> None:
        from rich.markdown import Markdown

        block, self._printed = self._text[self._printed : until].strip("\n"), until
        if self._live and block.strip():
            self._live.console.print(Markdown(harmless(block), hyperlinks=False), "")


def _print_while_read(text: str) -> None:
    """When `head` has had enough, the answer is still finished, and kept in the outbox."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
