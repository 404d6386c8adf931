"""How long to leave a note alone that someone may still be typing. Obsidian saves by itself every two seconds."""

import re
import time
from contextlib import suppress
from pathlib import Path

from beckmann_agent.errors import BeckmannError
from beckmann_agent.pipeline.delivery.words import meaning
from beckmann_agent.service.inbox.folder import suffix_of
from beckmann_agent.storage import front_matter
from beckmann_agent.storage.bounded import read_regular_file
from beckmann_agent.storage.stamps import Stamp
from beckmann_agent.storage.text import plain_text

ASKED, STATED, UNFINISHED = 6.0, 15.0, 60.0  # seconds without a save
_TYPED = 64 * 1024  # bytes; anything longer was pasted


def pause_for(path: Path, seen: Stamp, *, once: bool) -> float | None:
    """The seconds that are still to wait. None for a new note that has no question in it yet."""
    if path.suffix.lower() not in (".md", ".markdown"):
        return 0.0
    with suppress(OSError, BeckmannError):  # it is refused when it is read
        text = plain_text(data) if (data := read_regular_file(path, _TYPED)) else ""
        if not any((folder / ".obsidian").is_dir() for folder in path.resolve().parents):
            return 0.0 if text.strip() else None
        asked = re.search(r"(?im)^question: *(\S.*(?:\n +\S.*)*)", text)
        if not (body := text[front_matter.body_start(text) :].strip("# \n\t") or (asked[1] if asked else "")):
            return None
        is_word = suffix_of(path.name) == ".reply" and meaning(body)
        pause = (
            ASKED
            if once or is_word or re.search("[?？؟]\\W*$", body)
            else STATED
            if re.search("[.!。！]\\W*$", body)
            else UNFINISHED
        )
        return min(pause, max(0.0, pause - (time.time() - seen.modified / 1e9)))
    return 0.0
