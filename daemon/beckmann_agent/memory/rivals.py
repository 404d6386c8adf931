"""The lines that a new statement is at odds with, in any file that we may write, and which of them it retires."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.statements import contradicts, repeats
from beckmann_agent.language.words import key, term_set
from beckmann_agent.meaning.changes import Judge, Verdict, has_other_subject
from beckmann_agent.memory.markdown.entries import Entry, first_date, statement
from beckmann_agent.memory.markdown.provenance import project_of
from beckmann_agent.memory.tiers.policy import Filed
from beckmann_agent.memory.tiers.tiers import Tiers
from beckmann_agent.scope import Scope
from beckmann_agent.search.records import DOCUMENT, Hit

_MORE_TERMS = 2  # a line with so many more than its correction says something else as well
_EMPHASIS = re.compile(r"\*\*|__| \(learned \d{4}-\d\d-\d\d\)$")


@dataclass(frozen=True)
class Rival:
    path: Path
    entry: Entry
    said: str  # without our labels and counters
    project: str | None = None
    day: date | None = None  # when it was said
    topic: str = ""  # what its file and headings say that it is about
    retires: bool = False  # otherwise the user is asked
    judged: Verdict = Verdict.STANDS  # if it was found by more than its words

    @property
    def sure(self) -> bool:
        return self.retires or self.judged is Verdict.REPLACED


@dataclass(frozen=True)
class Rivals:
    noted: Callable[[Scope, str], Iterable[Hit]]  # the user's own statements that are nearest to a text
    judge: Judge

    def of(self, tiers: Tiers, text: str, home: str, peers: Iterable[Filed], today: date) -> list[Rival]:
        """What a correction is at odds with. This may wait for a model, so hold no lock."""
        project = project_of("", f"From {home}")
        plain = by_words(tiers, text, peers, today, correction=True)
        near = {(line.path, line.entry.line): line for line in self._near(tiers, text, today)}
        near |= {(line.path, line.entry.line): line for line in plain}
        lines = [line for line in near.values() if not line.retires and not repeats(line.said, text)]
        own = [line for line in lines if _is_own(line, project, text)]
        found = [line for line in plain if line.retires]
        found += self._judged(tiers, text, own, settled=found)
        found += [line for line in plain if not any(line.entry is other.entry for other in found)]
        if not found:  # it may be meant for a project that it does not name, or for all; only the user knows
            others = [line for line in lines if line not in own and not (project and line.project)]
            found = [replace(line, retires=False) for line in self._judged(tiers, text, others, settled=[])]
        return found

    def _judged(self, tiers: Tiers, text: str, lines: Sequence[Rival], settled: Sequence[Rival]) -> list[Rival]:
        """Copies of a `settled` line go with it."""
        known = {key(line.said) for line in settled}
        copies = [replace(line, retires=_may_go(tiers, line, text)) for line in lines if key(line.said) in known]
        lines = [line for line in lines if key(line.said) not in known]
        verdicts = self.judge.verdicts([_as_read(line, text) for line in lines], text)
        judged = [(line, verdict) for line, verdict in zip(lines, verdicts, strict=True) if verdict]
        meant = None if settled else _meant([line for line, verdict in judged if verdict is Verdict.REPLACED])
        return copies + [
            replace(line, retires=_is_copy(line, meant) and _may_go(tiers, line, text), judged=verdict)
            for line, verdict in sorted(judged, key=lambda pair: -pair[1])
        ]

    def _near(self, tiers: Tiers, text: str, today: date) -> Iterator[Rival]:
        scope = tiers.scope
        if not scope.persona:  # search does not cover it
            for line in tiers.read(scope.user_file).parts:
                yield Rival(scope.user_file, line, _EMPHASIS.sub("", line.text))
        for hit in self.noted(scope, text):
            path = Path(hit.file)
            if (
                hit.persona != scope.persona
                or hit.tier in ("analysis", "corrections", DOCUMENT)
                or not scope.may_write(path)
            ):
                continue
            document = tiers.read(path)
            if part := next((part for part in document.parts if hit.line - 1 in part.span), None):
                bare = part.origin != "other" or part.kind == "pattern" or hit.text != part.text
                titles = [document.name if hit.tier != "hot" else "", *part.context.split(" › ")]
                topic = "" if bare else ", ".join(title for title in titles if title and not first_date(title))
                day = hit.date if hit.dated else None
                yield Rival(path, part, statement(hit.text), hit.project, day, topic)


def by_words(tiers: Tiers, text: str, peers: Iterable[Filed], today: date, *, correction: bool = False) -> list[Rival]:
    """Plain contradictions, which need no model. On these alone a correction retires only our own entries."""
    policy, found = tiers.policy, []
    for path, entry in peers:
        if contradicts(said := statement(entry.text), text):
            retires = correction and policy.retires_unasked(entry, tiers.flagged(text) or tiers.flagged(entry.text))
            project = project_of("", f"From {policy.home(entry, path)}")
            found.append(Rival(path, entry, said, project, entry.written(today), "", retires))
    return found


def _is_own(line: Rival, project: str | None, text: str) -> bool:
    """Whether both are of one project, or of none. To name a project is to be of it."""
    if line.project and project:
        return key(line.project) == key(project)
    if named := line.project or project:
        other = text if line.project else f"{line.topic} {line.said}"
        return bool(term_set(named)) and term_set(named) <= term_set(other)
    return True


def _as_read(line: Rival, text: str) -> str:
    """Of a long line, the sentence with most in common with the correction."""
    said = max(sentences(line.said), key=lambda part: len(term_set(part) & term_set(text)), default=line.said)
    topic = line.topic or line.project
    return f"{topic}: {said}" if topic and not term_set(topic) <= term_set(said) else said


def _meant(replaced: Sequence[Rival]) -> Rival | None:
    """The newest, unless they are about several things: "the deadline" does not say whose."""
    newest = max(replaced, key=lambda line: (line.day or date.min, line.entry.line), default=None)
    if newest is None:
        return None
    others = [line for line in replaced if not _is_copy(line, newest)]
    several = any(line.topic != newest.topic or has_other_subject(line.said, newest.said) for line in others)
    return None if several else newest


def _is_copy(line: Rival, of: Rival | None) -> bool:
    """The same words under another heading may be about something else."""
    return of is not None and key(line.said) == key(of.said) and (line.topic == of.topic or not line.topic)


def _may_go(tiers: Tiers, line: Rival, text: str) -> bool:
    """Not if something true might go with it, or the user has pinned it."""
    entry = line.entry
    if entry.kind == "pattern" and not tiers.policy.retires_unasked(entry, tiers.flagged(text)):
        return False
    says_more = len(sentences(line.said)) > 1 or len(term_set(line.said)) - len(term_set(text)) >= _MORE_TERMS
    nested = entry.kind != "pattern" and "\n" in entry.raw
    return not (says_more or nested or entry.confirmed or entry.kind == "row" or tiers.flagged(text))
