"""Telling the user that a mark in one of our pages had no effect."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.outbox.document import render_error
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.markup import shorten

HOW_TO_TICK = "Put an x in the box, as in `- [x]`, and leave the words after it as they were."


def unread_marks(numbers: Iterable[int], remedy: str = HOW_TO_TICK) -> UsageError:
    """It gives only the places: a line's words may be memory's, which `forget` could not reach in an error."""
    lines = sorted(numbers)
    place = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:20]))}"
    return UsageError(f"What is marked on {place} is not a clear tick, so it was not acted on.", remedy)


def tell(outbox_dir: Path, page: Path, text: str, error: UsageError) -> None:
    """One error for each page, beside the answers: an editor that saves as you type must not fill the outbox."""
    error_id = f"tick-{sha256(text.encode(errors='replace')).hexdigest()[:12]}"
    report = render_error(error_id, f"A tick in {page.relative_to(outbox_dir)}", error, "Nothing is lost.")
    write_if_changed(outbox_dir / f"tick-in-{shorten(page.stem, 60)}.error.md", report)
