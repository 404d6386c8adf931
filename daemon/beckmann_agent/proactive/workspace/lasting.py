"""The lines of a daily note that are worth keeping for long: the user's decisions, corrections and dates."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date

from beckmann_agent.language.dates import anchored, mentions
from beckmann_agent.language.messages import own_words
from beckmann_agent.language.words import key, term_set
from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import parse
from beckmann_agent.memory.markdown.provenance import project_of
from beckmann_agent.proactive.context.extraction import extract
from beckmann_agent.proactive.workspace.daily import CORRECTION, DATE, DECISION, EXCHANGES, SAID, Note, parse_note
from beckmann_agent.proactive.workspace.prose import prose_lines, prose_sentences, without_code
from beckmann_agent.storage.markup import inline, shorten

SUBJECT_MARK = " › "
_KEPT = (DECISION, CORRECTION, DATE)
_LONGEST_SUBJECT = 80
# The roles of a chat log: `user: …`, `- **Assistant:** …`, `[10:32] AI: …`, `### Assistant`
_ROLE = re.compile(
    r"(?P<bullet>[-*+] )?(?:#+ )?[*_\[]*(?:\d\d:\d\d[\]\s]*)?[*_]*"
    r"(?:(?P<user>user|human)|assistant|ai|agent|bot|model|system|tool|claude|chatgpt|gemini|copilot)"
    r"(?: \([^)]*\))?[*_\]]*(?::[*_]*\s*|\s*$)",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[*_]*([^:.!?*_]{2,40})[*_]*(?::[*_]*| [-–—]) ")
_LOG_HEADING = re.compile(rf"{EXCHANGES}$|Transcript .*\.jsonl$|Conversation Summary$")


@dataclass(frozen=True)
class Lasting:
    note: Note  # its text is as in the daily note
    subject: str

    def line(self, day: date) -> str:
        """It must be understood alone, and on any later day."""
        text = SUBJECT_MARK.join(filter(None, (inline(self.subject), anchored(self.note.text, day))))
        return replace(self.note, text=text).plain()


def lasting(text: str, day: date, projects: Collection[str]) -> Iterator[Lasting]:
    by_user, lines = _without_assistants(text)
    before = ""
    document = parse("\n".join(lines))
    for entry in document.parts:
        context = SUBJECT_MARK.join([*([] if mentions(document.name, day) else [document.name]), entry.context])
        note = parse_note(entry.raw)
        project = note.project or project_of(entry.text, context, projects) or ""
        above = [title for title in context.split(SUBJECT_MARK) if not _LOG_HEADING.match(title)]
        if note.label in _KEPT and not note.who:
            said = parse_note(before)
            same_message = said.label == SAID and before[:8] == entry.raw[:8]  # the bullet and its clock time
            subject = _subject([*above, *prose_sentences(said.text)[: int(same_message)]], note.text, day)
            yield Lasting(replace(note, project=project), subject)
        elif not note.label and not entry.text.startswith("~~"):
            for found, introduced in _found_in(entry, entry.line in by_user):
                subject = _subject([*above, *introduced], found.text, day)
                yield Lasting(Note(found.label, inline(found.text), project=project), subject)
        before = before if note.label in _KEPT else entry.raw


def _without_assistants(text: str) -> tuple[set[int], list[str]]:
    """The numbers of the lines in which the user speaks in a chat log, and all lines with the other roles' blanked.

    A turn lasts until the next one, since an assistant writes headings and lists too; one in a bullet, to its end.
    """
    by_user, lines = set(), []
    turn: re.Match[str] | None = None
    for number, line in enumerate(without_code(text).split("\n"), 1):
        if role := _ROLE.match(line):
            turn = role
        elif turn and (parse_note(line).label or line.startswith("# ") or (turn["bullet"] and line[:1].strip())):
            turn = None
        if turn and turn["user"]:
            by_user.add(number)
        lines.append("" if turn and not turn["user"] else line[role.end() :] if role else line)
    return by_user, lines


def _found_in(entry: Entry, by_user: bool) -> Iterator[tuple[Note, list[str]]]:
    """Each with what introduces it: the bullet that it stands under, and its line's label or first sentence."""
    lines = prose_lines(own_words(entry.text) if by_user else entry.text)
    for place, line in enumerate(lines):
        parent = lines[:1] if place and entry.kind == "item" else []
        opening = label[1] if (label := _LABEL.match(line)) else next(iter(prose_sentences(line)), "")
        # An agent that keeps the notes says "No, …" and "Actually, …" to itself.
        for note in extract(line, "user" if by_user else "writer"):
            if note.label in _KEPT:
                yield note, [*parent, opening]


def _subject(titles: list[str], text: str, day: date) -> str:
    """Those that add something to the text. A heading that is only a date or a time adds nothing."""
    kept = []
    for title in titles:
        for mention in reversed(mentions(title, day) if title.strip()[:1].isdigit() else ()):
            title = title[: mention.start] + title[mention.end :]
        title = re.sub(r"^[\W_]*(?:\d\d?:\d\d\W*)?", "", title).replace("**", "").rstrip(":.： ")
        if term_set(title) and key(title) not in key(text):
            kept.append(shorten(title, _LONGEST_SUBJECT))
    return SUBJECT_MARK.join(kept[-3:])
