"""The daily notes, memory/DATE.md. They are only ever appended to, and no sentence goes in twice."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from beckmann_agent.language.dates import anchored
from beckmann_agent.language.sentences import is_question
from beckmann_agent.language.words import key
from beckmann_agent.memory.markdown.provenance import AFTER_LABEL, project_tag
from beckmann_agent.proactive.workspace.prose import prose_sentences
from beckmann_agent.scope import Scope
from beckmann_agent.storage.groups import grouped
from beckmann_agent.storage.listing import markdown_files
from beckmann_agent.storage.markup import inline, shorten
from beckmann_agent.storage.shared.file import append_text
from beckmann_agent.storage.stamps import Stamp, stamp
from beckmann_agent.storage.text import readable_text, text_tail

DECISION, ACTION, OPEN = "Decision", "Action item", "Open question"
DATE, CORRECTION, POINT, SAID = "Date", "Correction", "Key point", "Said"
ASKED, CONTEXT, SUMMARY, COMPACTED, REPAIR, ERROR = "Asked", "Context", "Summary", "Compacted", "Repair", "Error"
FACTS = (DECISION, ACTION, OPEN, DATE, CORRECTION, POINT, SAID)
EVENTS = (CONTEXT, SUMMARY, COMPACTED, REPAIR, ERROR)
IN_MEMORY = "kept in memory"  # in the place of who said it: only the entry there counts, since it can be undone
EXCHANGES = "Exchanges"  # the heading of those that are in no thread
ANSWER_MARK = " → Answer (unverified): "

_LINE = re.compile(rf"(?:- )?\d\d:\d\d (?P<label>{'|'.join((*FACTS, *EVENTS, ASKED))}){AFTER_LABEL}(?P<text>.*)", re.S)
# An exchange, an event or a copy, and not a fact.
RECORD = re.compile(rf"- \d\d:\d\d (?:(?:{'|'.join((*EVENTS, ASKED))}){AFTER_LABEL}|{CORRECTION} \({IN_MEMORY}\))")
_OTHERS_LABEL = re.compile(r"^\W*(?:\d\d?:\d\d\W*)?(?:decision|action item|open question|key point)\W*:\W*", re.I)
_DAILY_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:-[^.]*)?\.md")
_NOTES_COMPARED = 7
_GIST = 240
_QUICK_TAIL = 256 * 1024


@dataclass(frozen=True)
class Note:
    """One bullet. A line that someone else wrote has no label."""

    label: str
    text: str
    who: str = ""  # an action item's owner, or who said it if not the user
    answer: str = ""
    project: str = ""

    def plain(self) -> str:
        who = f" ({self.who})" if self.who else ""
        return f"{self.label}{who}{project_tag(self.project)}: {self.text}" if self.label else self.text


@dataclass(frozen=True)
class Section:
    title: str
    time: datetime
    notes: Sequence[Note]
    revived: Collection[Note] = ()  # noted before, but contradicted since: saying it again is news


def daily_notes(scope: Scope) -> list[tuple[date, Path]]:
    """Oldest first, other agents' included."""
    return [(day, path) for path in markdown_files(scope.daily, deep=False) if (day := day_of(path.name))]


def day_of(file_name: str) -> date | None:
    found = _DAILY_NAME.fullmatch(file_name)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None


def parse_note(line: str) -> Note:
    found = _LINE.fullmatch(line.strip())
    if found is None:
        return Note("", line.strip())
    text, _, answer = found["text"].partition(ANSWER_MARK)
    return Note(found["label"], text, found["who"] or "", answer, found["project"] or "")


def append_sections(scope: Scope, sections: Iterable[Section], *, quick: bool = False) -> list[Path]:
    """Add what is new to the note of each section's day. `quick` bounds the cost by reading only a huge note's end."""
    by_day = grouped((each for each in sections if each.notes), lambda each: scope.daily / f"{each.time.date()}.md")
    with scope.workspace_lock:
        return [path for path in sorted(by_day) if _append(scope, path, by_day[path], quick)]


def _append(scope: Scope, path: Path, sections: list[Section], quick: bool) -> bool:
    today = (text_tail(path, _QUICK_TAIL) if quick else readable_text(path)).split("\n")
    earlier = [other for _, other in daily_notes(scope) if other != path][-_NOTES_COMPARED:]
    known = _Known(today, [_said_in(other, stamp(other)) for other in earlier])
    heading = next((line for line in reversed(today) if line.startswith("#")), "")
    lines = []
    for section in sections:
        for note in section.notes:
            if line := known.admit(note, section.time, revived=note in section.revived):
                if heading != (wanted := f"## {inline(section.title)}"):
                    lines += ["", heading := wanted, ""]
                lines.append(line)
    if lines:
        append_text(path, "\n".join(lines) + "\n", header=f"# {path.stem}\n")
    return bool(lines)


class _Hashes:
    """A set of sentences in 8 bytes each, because a week of notes stays in memory."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._sorted = array("q", sorted(map(hash, keys)))

    def __contains__(self, words: str) -> bool:
        place = bisect_left(self._sorted, hash(words))
        return place < len(self._sorted) and self._sorted[place] == hash(words)


class _Known:
    """What the notes already say. A question may come again on another day; a statement may not.

    The same words are another statement in another project, and on another day if they say "tomorrow".
    """

    def __init__(self, today: list[str], earlier: list[tuple[_Hashes, _Hashes]]) -> None:
        self._lines = set(today)
        self._asked: set[str] = set()
        self._earlier = earlier
        self.facts: set[str] = set()
        self.said: set[str] = set()  # the facts, and every sentence of an exchange
        for line in today:
            self._add(line)

    def admit(self, note: Note, time: datetime, *, revived: bool) -> str:
        """The note's line, less what is known; empty if that leaves nothing."""
        is_fact, was_said = (partial(known, note.project, time.date()) for known in (self._is_fact, self._was_said))
        if note.label == ASKED:
            gist = list(islice((part for part in prose_sentences(note.answer) if not is_fact(part)), 2))
            gist = [shorten(part, _GIST) for part in gist[: 2 if len(" ".join(gist)) <= _GIST else 1]]
            answer = " ".join(part for part in gist if not was_said(part))
            asked = [part for part in prose_sentences(note.text) if is_question(part) or not was_said(part)]
            if not answer and all(_bare_key(note.project, part) in self._asked for part in asked):
                return ""
            note = replace(note, text=" ".join(asked) or "(as noted)", answer=answer)
        elif note.label in FACTS and not revived:
            # An answer that happened to say it first must not keep the user's own word out.
            known = was_said if note.label == POINT else is_fact
            if not (new := [part for part in prose_sentences(note.text) if not known(part)]):
                return ""
            note = replace(note, text=" ".join(new))
        answer = ANSWER_MARK + inline(note.answer) if note.answer else ""
        line = f"- {time:%H:%M} {replace(note, text=inline(note.text.replace('→', '->'))).plain()}{answer}"
        if line in self._lines:
            return ""
        self._lines.add(line)
        self._add(line)
        return line

    def _is_fact(self, project: str, day: date, sentence: str) -> bool:
        words = _bare_key(project, sentence)
        earlier = any(words in facts for facts, _ in self._earlier)
        return words in self.facts or (earlier and anchored(sentence, day) == sentence)

    def _was_said(self, project: str, day: date, sentence: str) -> bool:
        words = _bare_key(project, sentence)
        earlier = any(words in said for _, said in self._earlier)
        return words in self.said or (earlier and anchored(sentence, day) == sentence)

    def _add(self, line: str) -> None:
        label, said, answered = _keys(line)
        (self._asked if label == ASKED else self.facts).update(said)
        self.said.update(said, answered)


@lru_cache(maxsize=_NOTES_COMPARED * 2)
def _said_in(path: Path, _stamp: Stamp | None) -> tuple[_Hashes, _Hashes]:
    known = _Known(text_tail(path, _QUICK_TAIL).split("\n"), [])
    return _Hashes(known.facts), _Hashes(known.said)


@lru_cache(maxsize=4096)
def _keys(line: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    note = parse_note(line)
    return (
        note.label,
        tuple(_bare_key(note.project, part) for part in prose_sentences(note.text)),
        tuple(_bare_key(note.project, part) for part in prose_sentences(note.answer)),
    )


def _bare_key(project: str, sentence: str) -> str:
    return f"{key(project)}/{key(_OTHERS_LABEL.sub('', sentence))}"
