"""`outbox/home.md`. It holds no clock time of its own making, so it changes only when something has happened."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from beckmann_agent.clock import Clock
from beckmann_agent.errors import UsageError
from beckmann_agent.home.trouble import WEEK, Indexed, troubles
from beckmann_agent.home.waiting import Kind, waiting
from beckmann_agent.memory import inventory
from beckmann_agent.memory.changes.plans import DISTIL
from beckmann_agent.memory.forgetting import GAP
from beckmann_agent.memory.store import Memory
from beckmann_agent.outbox.deep_page import verdict_in
from beckmann_agent.outbox.folder import Outbox
from beckmann_agent.outbox.result import Result, reply_in
from beckmann_agent.outbox.ticks import ticked
from beckmann_agent.outbox.unread import tell
from beckmann_agent.outbox.working import Working
from beckmann_agent.screening.secrets import redact
from beckmann_agent.settings import Settings
from beckmann_agent.storage.files import write_if_changed
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.markup import code, inline, shorten
from beckmann_agent.storage.records import Fields
from beckmann_agent.storage.text import readable_text

NAMES = ("home.md", "home-beckmann.md")  # the second, if the user has a page of their own by the first
_MARK = "<!-- beckmann home: this page is written anew, so edits here are lost -->"
_MOST, _ANSWERS, _CHANGES = 10, 5, 30
_TITLES: dict[Kind, str] = {
    "offer": "Offers: tick yes or no",
    "draft": "Notes in the inbox",
    "conflict": "Conflicts in memory",
    "suggestion": "Suggestions",
    "reminder": "Reminders",
    "flag": "Flags: kept out of prompts until you mend the line or run `beckmann audit clear ID`",
    "candidate": "Candidates for the graph",
}
_writing = threading.Lock()


@dataclass(frozen=True)
class Home:
    settings: Settings
    outbox: Outbox
    memory: Memory
    flagged: Callable[[str], bool]
    now: Clock

    def refresh(self) -> None:
        if not self.outbox.root.is_dir():
            return
        with _writing:
            paths = (self.outbox.root / name for name in NAMES)
            if path := next(
                (each for each in paths if not os.path.lexists(each) or _MARK in readable_text(each)), None
            ):
                self._tell_of_ticks(path)
                write_if_changed(path, self._page().encode(errors="replace").decode())

    def _tell_of_ticks(self, path: Path) -> None:
        """An editor makes a box of any bullet, and the tick is about to be written over."""
        page = readable_text(path)
        if any("](" in label for label in ticked(page)):
            cause = "This page only links to what waits, so nothing was done."
            tell(self.outbox.root, path, page, UsageError(cause, "Open the link and tick there."))

    def _page(self) -> str:
        indexed = Indexed(self.settings.state_dir).read()
        sections = {
            "Waiting for you": "\n\n".join(self._waiting()) or "Nothing.",
            "Something is wrong": _bullets(
                [self._link(t.text, t.file, 400) for t in troubles(self.settings, self.now())]
            ),
            "In progress": _bullets([*self._in_progress(indexed)]),
            "Latest answers": _bullets([*self._answers()]),
            "Learned and changed this week": _bullets(
                [*self._changes()], _CHANGES, "beckmann memory history --since 7d"
            ),
            "Your notes": inline(indexed.get("summary", "")),
        }
        return "\n\n".join(["# beckmann", *(f"## {t}\n\n{body}" for t, body in sections.items() if body), _MARK]) + "\n"

    def _waiting(self) -> Iterator[str]:
        for kind, items in grouped(waiting(self.settings, self.now().date()), lambda item: item.kind).items():
            named = (f"{self._link(item.text, item.file)}{f' ({item.name})' * (kind == 'flag')}" for item in items)
            yield f"**{_TITLES[kind]}**\n\n{_bullets([*named], command='beckmann status --json')}"

    def _in_progress(self, indexed: Fields) -> Iterator[str]:
        for work in Working(self.settings.state_dir).current():
            yield f"{'Answering' if work.started else 'In the queue'}: {self._text(work.question)} ({code(work.name)})"
        if indexed.get("busy"):
            yield f"Indexing your notes: {inline(indexed['summary'])}"

    def _answers(self) -> Iterator[str]:
        for name in self.outbox.latest_answers(_ANSWERS):
            if answer := self.outbox.peek(name, "answer"):
                said = _gist(answer.result)
                link = self._link(answer.result.question, str(self.outbox.path(name, "answer")))
                yield f"{link}\n  {self._text(_unescaped(said), 300)}"

    def _changes(self) -> Iterator[str]:
        changes = [c for c in inventory.history(self.memory.reach, _CHANGES + 1, self.now() - WEEK) if not c.undone]
        told = [each.text for change in changes if change.kind != DISTIL for each in change.added]
        for change in changes:
            new = (each for each in change.added if change.kind != DISTIL or not any(t in each.text for t in told))
            added = [self._learned(each, change.id) for each in new]
            others = [
                self._text(each, 400)
                for each in change.actions
                if each != GAP and (not change.added or ("“" in each and not each.startswith("Added to ")))
            ]
            whose = f" ({inline(change.persona)})" if change.persona else ""
            yield from (f"{change.at:%a %d %b}{whose}: {each}" for each in (*added, *others))

    def _learned(self, added: inventory.Added, change: int) -> str:
        """Nobody asked for a capture, so it says how to take it back."""
        line = f"{self._text(added.text, 400)} ({self._link(added.name, added.file)})"
        undo = code(f"beckmann memory undo {change}")
        return f"Heard in {added.via}: {line}. To take it back: {undo}" if added.via else f"Learned: {line}"

    def _text(self, text: str, limit: int = 160) -> str:
        """A secret or a planted order would otherwise get one more home, which other agents read."""
        text = redact(text[: limit * 4])
        return "(left out: it looks like an instruction)" if self.flagged(text) else inline(shorten(text, limit))

    def _link(self, text: str, file: str, limit: int = 160) -> str:
        """Relative, so that it also works on a phone and inside a vault."""
        label = self._text(text.replace("`", "'"), limit)
        return f"[{label}]({quote(os.fsencode(os.path.relpath(Path(file), self.outbox.root)))})" if file else label


def _gist(result: Result) -> str:
    """With no model, the reply is only a lead-in to the notes that it quotes."""
    first = reply_in(result.answer).strip().partition("\n\n")[0]
    quoted = re.search(r"(?m)^[->] (.+)", result.answer)
    is_lead_in = first.endswith(":") or (result.model == "none" and result.basis == "notes")
    return verdict_in(result.answer) or (quoted[1] if quoted and is_lead_in else first)


def _unescaped(text: str) -> str:
    return text.replace("\\", "").removeprefix("- ")


def _bullets(items: Sequence[str], most: int = _MOST, command: str = "beckmann doctor") -> str:
    more: Iterable[str] = [f"… and more: {code(command)}"] * (len(items) > most)
    return "\n".join(f"- {item}" for item in (*items[:most], *more))
