"""What waits for the user, read from files alone, so that `status` can show it quickly and with no daemon."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from beckmann_agent.outbox.folder import CONFLICTS, Outbox
from beckmann_agent.outbox.ticks import ticked
from beckmann_agent.scope import Scope
from beckmann_agent.screening.flags import SavedFlags
from beckmann_agent.settings import Settings
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import shorten
from beckmann_agent.storage.records import load_record
from beckmann_agent.storage.stamps import stamp
from beckmann_agent.storage.text import readable_text

Kind = Literal["offer", "draft", "conflict", "suggestion", "reminder", "flag", "candidate"]

_REMINDS_FOR = timedelta(days=7)
_QUOTED = re.compile(r"(?m)^> (.+)")


@dataclass(frozen=True)
class Item:
    kind: Kind
    name: str
    text: str  # plain
    file: str  # where to act on it


def waiting(settings: Settings, today: date) -> list[Item]:
    root = settings.outbox_dir
    return [
        *_offers(Outbox(root)),
        *_drafts(settings.inbox_dir),
        *_conflicts(root / CONFLICTS),
        *_suggestions(root / "suggestions", Scope.of(settings)),
        *_reminders(root, today),
        *_flags(settings),
        *_candidates(root / "extension-candidates"),
    ]


def _offers(outbox: Outbox) -> Iterator[Item]:
    for name in outbox.waiting_offers():
        if not outbox.has(name, "answer") and (offer := outbox.peek(name, "offer")) and not offer.ticks:
            yield Item("offer", name, _without_secrets(offer.result.question), str(outbox.path(name, "offer")))


def _drafts(inbox: Path) -> Iterator[Item]:
    """Obsidian starts a new note with the cursor in its title, and some people type their question there."""
    for path in (*markdown_files(inbox, deep=False), *markdown_files(inbox / "deep", deep=False)):
        if (found := stamp(path)) and not found.size:
            yield Item("draft", path.stem, f"{path.name} is empty: write the question in its text", str(path))


def _conflicts(folder: Path) -> Iterator[Item]:
    for path in markdown_files(folder, deep=False):
        if len(ticked(page := readable_text(path))) != 1:
            sides = (f"“{shorten(side, 100)}”" for side in _QUOTED.findall(page)[:2])
            yield Item("conflict", path.stem, _without_secrets(" or ".join(sides)), str(path))


def _suggestions(folder: Path, main: Scope) -> Iterator[Item]:
    for each in load_record(main.private / "suggestions.json").get("suggestions", ()):
        path = folder / f"{each['name']}.md"
        if each["status"] == "open" and path.is_file() and not ticked(readable_text(path)):
            yield Item("suggestion", each["name"], each["subject"], str(path))


def _reminders(root: Path, today: date) -> Iterator[Item]:
    """Until their notice is deleted, or a week old."""
    for path in sorted(root.glob("????-??-??-reminders*.notice.md")):
        if path.name[:10] > str(today - _REMINDS_FOR):
            for text in re.findall(r"(?m)^- (.+)", readable_text(path)):
                yield Item("reminder", path.name[:10], re.sub(r"\\(?=\W)|\*\*", "", text), str(path))


def _flags(settings: Settings) -> Iterator[Item]:
    if flags := SavedFlags(settings.state_dir).current():
        from beckmann_agent.screening.screen import Screen

        cleared = Screen(settings).cleared()
        for file, (flag_id, line, _, detail) in flags:
            if flag_id not in cleared:
                yield Item("flag", flag_id, f"{Path(file).name}:{line} {detail}", file)


def _candidates(folder: Path) -> Iterator[Item]:
    for each in load_record(folder / "queue.json").get("candidates", ()):
        if each["status"] == "open":
            yield Item("candidate", each["id"], each["title"], str(folder / "queue.md"))


def _without_secrets(text: str) -> str:
    from beckmann_agent.screening.secrets import redact

    return shorten(redact(text[:2000]), 400)
