"""The notes that a coding agent is given: a briefing at the start, and the few that bear on each prompt."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from beckmann_agent.hosts.conversations import BRIEFED, Conversations
from beckmann_agent.hosts.notes import Note, framed, within
from beckmann_agent.hosts.relevance import READ, Relevance
from beckmann_agent.hosts.retractions import outdates
from beckmann_agent.language.dates import anchored
from beckmann_agent.language.statements import repeats
from beckmann_agent.language.words import key, term_set
from beckmann_agent.memory.markdown.entries import Entry, key_of
from beckmann_agent.memory.markdown.provenance import project_of
from beckmann_agent.memory.store import Memory
from beckmann_agent.pipeline.triage.features import prose
from beckmann_agent.proactive.context.transcripts import TITLE
from beckmann_agent.proactive.workspace.evidence import evidence
from beckmann_agent.scope import PROJECTS
from beckmann_agent.search.index import SearchIndex
from beckmann_agent.search.records import Hit
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import counted, inline
from beckmann_agent.storage.stamps import stamp

MOST, MOST_CHARACTERS = 3, 1300  # with a prompt
_NO_PROJECT = "(no project)"  # no project can have this name, so it sees the notes of none
_HITS, _FOUND_ELSEWHERE, _MOST_COMPARED = 12, 4, 300
_ELSEWHERE = 0.1  # in a project, a general note must be this much nearer: most are about the rest of life
_HEADINGS = 150  # characters that a briefing needs beside its notes and its frame


@dataclass(frozen=True)
class Recall:
    memory: Memory
    index: SearchIndex
    relevance: Relevance
    differ: Callable[[str, str], bool]
    flagged: Callable[[str], bool]
    conversations: Conversations
    budget: int

    def briefing(self, conversation: str, project: str | None, now: datetime) -> str:
        """Hot memory and the project's notes share the budget, and each may use what the other leaves."""
        shown, standing = self.conversations.marked(conversation, "shown"), self._standing(project, now.date())
        room = self.budget - len(framed([""])) - _HEADINGS - len(project or "")
        room -= sum(len(note.line) + 1 for note in standing if note.key in shown)  # a resumed conversation has these
        new = [note for note in standing if note.key not in shown and _holding(note, standing) is note]
        own, general = [note for note in new if note.project], [note for note in new if not note.project]
        kept = within(general, max(room // 2, room - _size(own)))
        sections = {"In every project:": kept, f"In this project, {project}:": within(own, room - _size(kept))}
        given = {note.key for notes in sections.values() for note in notes}
        lines = [
            line
            for title, notes in sections.items()
            for line in ([inline(title), *(note.line for note in _oldest_first(notes))] if notes else ())
        ]
        if lines and len(given) < len(new):
            lines.append(f"{counted(len(new) - len(given), 'more note')} did not fit; beckmann's search tool has them.")
        self.conversations.mark(conversation, "shown", given, now)
        self.conversations.mark(conversation, "passed", (note.key for note in standing if note.via), now)
        self.conversations.mark(conversation, "state", [BRIEFED], now)
        return framed(lines)

    def for_prompt(self, conversation: str, message: str, project: str | None, now: datetime) -> str:
        """Also what the user has told another agent since the briefing, which would have had it."""
        marked, standing = self.conversations.marked, self._standing(project, now.date())
        shown, passed = marked(conversation, "shown"), marked(conversation, "passed")
        is_briefed = BRIEFED in marked(conversation, "state")
        news = [note for note in standing if is_briefed and note.via and note.key not in passed]
        bearing = self._bearing(prose(message), project, standing, now.date()) if term_set(message) else []
        chosen: list[Note] = []
        for note in (_holding(each, standing) for each in (*bearing, *news)):
            is_known = note.key in shown or note.text in message or any(repeats(n.text, note.text) for n in chosen)
            chosen += [note] if not is_known and len(chosen) < MOST else []
        chosen = within(chosen, MOST_CHARACTERS)
        self.conversations.mark(conversation, "shown", (note.key for note in chosen), now)
        return framed([note.line for note in _oldest_first(chosen)])

    def prepare(self, project: str | None, today: date) -> None:
        self.relevance.prepare([note.text for note in self._standing(project, today)[:_MOST_COMPARED]])

    def _bearing(self, prompt: str, project: str | None, standing: Sequence[Note], today: date) -> list[Note]:
        """The best first, and in the place of an outdated note the one that holds now."""
        with ThreadPoolExecutor(1) as beside:  # search has another encoder, in another process
            beside.submit(self.relevance.expect, prompt)
            scope, within_project = self.memory.scope, project or _NO_PROJECT
            hits = self.index.search(prompt[:READ], scope, limit=_HITS, project=within_project, today=today)
        known = {note.key for note in standing}
        found = [note for hit in hits if (note := _holder(hit, standing) or self._as_note(hit, today))]
        elsewhere = [note for note in found if note.key not in known][_FOUND_ELSEWHERE:]
        pool = list({n.key: n for n in (*found, *standing[:_MOST_COMPARED]) if n not in elsewhere}.values())
        margins = self.relevance.margins(prompt, [note.text for note in pool]) if pool else []
        margins = [
            margin - _ELSEWHERE * bool(project and not note.project) for margin, note in zip(margins, pool, strict=True)
        ]
        ranked = [note for _, note in sorted(zip(margins, pool, strict=True), key=lambda pair: -pair[0])]
        bearing = ranked[: min(sum(margin > 0 for margin in margins), 2 * MOST)]
        return [self._current(note, ranked[: 2 * MOST]) for note in bearing]

    def _current(self, note: Note, near: Sequence[Note]) -> Note:
        later = (other for other in reversed(_oldest_first(near)) if other.may_outdate(note))
        return next((other for other in later if self.differ(note.text, other.text)), note)

    def _standing(self, project: str | None, today: date) -> list[Note]:
        """The project's notes and then hot memory, each pinned and newest first."""
        scope = self.memory.scope
        files = [
            path
            for folder in ((scope.projects, scope.archive / PROJECTS) if project else ())
            for path in markdown_files(folder)
            if key(path.relative_to(folder).parts[0].removesuffix(".md")) == key(project or "")
        ]
        filed = [
            (entry, path, project)
            for path in files
            for entry in self.memory.tiers.read(path).parts
            # A rule that agents follow is never said again, so it decays like one that nobody needs.
            if entry.via or not path.is_relative_to(scope.archive)
        ]
        names, hot = scope.project_names(), self.memory.hot_entries(project or _NO_PROJECT)
        filed += [(entry, scope.hot, project_of(entry.text, entry.context, names)) for entry in hot]
        notes = [(note, each[0].confirmed) for each in filed if (note := self._of_entry(*each, today))]
        notes.sort(key=lambda pair: (bool(pair[0].project), pair[1], pair[0].age), reverse=True)
        return list({note.key: note for note, _ in notes}.values())

    def _of_entry(self, entry: Entry, path: Path, project: str | None, today: date) -> Note | None:
        if entry.superseded or entry.origin == "model" or not entry.text or self.flagged(entry.for_prompt):
            return None
        written, saved = entry.written(today), stamp(path)
        day = written or min(today, date.fromtimestamp(saved.modified / 1e9) if saved else today)  # noqa: DTZ012
        lines = range(entry.line, entry.span.stop + 1)
        return Note(entry.key, entry.for_prompt, day, bool(written), project, entry.via, "", str(path), lines)

    def _as_note(self, hit: Hit, today: date) -> Note | None:
        """Followed transcripts of an earlier release do not say which project they were about."""
        is_unplaced = hit.tier == "daily" and TITLE in hit.context and not hit.project
        if hit.secondhand or hit.tier in ("analysis", "corrections") or is_unplaced or not (said := evidence(hit)):
            return None
        if self.flagged(f"{hit.context}\n{hit.text}") or self.flagged(hit.text):
            return None
        day, cited = hit.date or today, self.memory.scope.cite(hit.file)
        text = anchored(hit.part or said, day) if hit.dated else hit.part or said
        return Note(key_of(said), text, day, hit.dated, hit.project, "", cited, hit.file, range(hit.line, hit.line + 1))


def _holder(hit: Hit, notes: Sequence[Note]) -> Note | None:
    """Search finds a block by its parts, and a copy in another file."""
    same = key_of(hit.text)
    return next(
        (note for note in notes if note.key == same or (note.file == hit.file and hit.line in note.lines)), None
    )


def _holding(note: Note, standing: Sequence[Note]) -> Note:
    """The note itself, or what has plainly taken its place."""
    terms = term_set(note.text)
    later = (other for other in standing if other.may_outdate(note) and terms & term_set(other.text))
    return next((_holding(other, standing) for other in later if outdates(other.text, note.text)), note)


def _size(notes: Sequence[Note]) -> int:
    return sum(len(note.line) + 1 for note in notes)


def _oldest_first(notes: Sequence[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: note.age)
