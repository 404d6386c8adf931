"""Two entries that disagree: both stay, and the user settles it with a tick."""

import hashlib
import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from beckmann_agent.errors import UsageError
from beckmann_agent.memory.changes.plans import Plan
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.retiring import retirement
from beckmann_agent.memory.tiers.policy import Filed
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.outbox.folder import CONFLICTS
from beckmann_agent.outbox.ticks import box, ticked, unread
from beckmann_agent.outbox.unread import unread_marks
from beckmann_agent.storage import markup
from beckmann_agent.storage.files import write_new
from beckmann_agent.storage.listing import markdown_files

KEEP_NEW, KEEP_OLD, KEEP_BOTH = "keep the new one", "keep the old one", "keep both"
_CHOICE = re.compile(f"{KEEP_NEW}|{KEEP_OLD}|{KEEP_BOTH}", re.IGNORECASE)
_KEYS = re.compile(r"<!-- beckmann conflict 1 old=(\w+) new=(\w+) persona=(.*?) -->")
_PLACE = re.compile(r"<!-- beckmann place=(\w+) -->")  # of the old one; without it, that is where the new one is


def ask(tiers: Tiers, old: Filed, new: Filed) -> Path:
    slug = tiers.scope.persona or ""
    page = tiers.outbox.root / CONFLICTS / f"conflict-{slug and slug + '-'}{old[1].key[:6]}{new[1].key[:6]}.md"
    parts = ["# Two entries in memory disagree"]
    for label, (path, entry) in (("old", old), ("new", new)):
        parts += [f"The {label} one, in {markup.code(str(path))}:", markup.quote(entry.text)]
    parts += [
        "Both stay until you tick a box. The other one then goes to `archive/superseded.md`.",
        "\n".join(map(box, (KEEP_NEW, KEEP_OLD, KEEP_BOTH))),
        f"<!-- beckmann conflict 1 old={old[1].key} new={new[1].key} persona={slug} -->",
        f"<!-- beckmann place={_place(tiers, *old)} -->",
    ]
    with suppress(FileExistsError):
        write_new(page, "\n\n".join(parts) + "\n")
    return page


def settle(tiers: Tiers, page: str, now: datetime) -> bool:
    """Act on a page's tick. False while it has none, or several, and for another scope's page."""
    keys, choices = _KEYS.search(page), {label.lower() for label in ticked(page)} & {KEEP_NEW, KEEP_OLD, KEEP_BOTH}
    if keys is None or keys[3] != (tiers.scope.persona or "") or len(choices) != 1:
        return False
    choice, place = choices.pop(), _PLACE.search(page)
    loser, scope = {KEEP_NEW: keys[1], KEEP_OLD: keys[2]}.get(choice), tiers.scope
    with scope.workspace_lock, tiers.lock:
        tiers.reconcile(now)
        folders = scope.searched_folders.items()
        files = dict.fromkeys(file for top, deep in folders for file in markdown_files(top, deep=deep))
        filed = ((path, part) for path in files if scope.may_write(path) for part in tiers.read(path).parts)
        parts = [(path, part) for path, part in filed if part.key in (keys[1], keys[2])]
        in_tiers = set(tiers.policy.files())
        places = {_place(tiers, path, part) for path, part in parts if part.key == keys[2] and path in in_tiers}
        if places and place and choice == KEEP_NEW:
            places = {place[1]}
        losers = [(path, part) for path, part in parts if part.key == loser and _place(tiers, path, part) in places]
        moves = [move for filed in losers for move in retirement(tiers, *filed, "superseded by your choice", now)]
        actions = [f"Superseded by your choice: “{markup.shorten(part.text, 80)}”." for _, part in losers]
        tiers.apply(Plan("conflict", actions, moves, tiers.corrections.logging(actions, now)), now)
    return True


def doubt(page: str) -> UsageError | None:
    """Why a page that somebody has marked settles nothing."""
    if len({label.lower() for label in ticked(page) if _CHOICE.fullmatch(label)}) > 1:
        return UsageError("The page has more than one tick, so nothing was done.", "Leave one tick and save again.")
    return unread_marks(lines) if (lines := unread(page, _CHOICE)) else None


def _place(tiers: Tiers, path: Path, entry: Entry) -> str:
    """The same in whichever tier an entry is by now."""
    name = tiers.policy.home(entry, path) if path in tiers.policy.files() else tiers.scope.cite(path)
    return hashlib.blake2b(os.fsencode(name), digest_size=4).hexdigest()
