"""Gives each kind of question to the code that can answer it from the notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from beckmann_agent.language.messages import alternatives, describes_someone, is_about_oneself, points_at_a_text
from beckmann_agent.language.sentences import sentences
from beckmann_agent.language.words import key, term_set
from beckmann_agent.pipeline.notes import tallies, timing
from beckmann_agent.pipeline.notes.background import cut_to_fit
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.facts import Facts, has_the_names
from beckmann_agent.pipeline.notes.grounding import Known, source_of
from beckmann_agent.pipeline.notes.inquiry import Finding, Inquiry, Value
from beckmann_agent.pipeline.notes.reader import Reader, Reading
from beckmann_agent.pipeline.notes.recall import Recall, interleaved
from beckmann_agent.pipeline.run import Run
from beckmann_agent.pipeline.triage.examples import Kind

_LEADING = 5  # the notes in which a count may stand ready
_A_SUBJECT = 3  # words beside the date, from which a question is not about the whole day
_MOST_CLAIMS = 8  # sentences of a pasted text that are searched for


@dataclass(frozen=True)
class Lookup:
    run: Run
    recall: Recall
    reader: Reader

    def find(self, kind: Kind, notes: Sequence[Excerpt]) -> Finding | None:
        """None if the notes do not say."""
        inquiry, facts = self.reader.inquiry, self._facts
        is_own = is_about_oneself(inquiry.text) and not points_at_a_text(inquiry.text)
        if is_own and any(note.hit.file and note.hit.relevant for note in notes):
            notes = [note for note in notes if not note.is_pasted]
        match kind:
            case "whether":
                return facts.whether(notes)
            case "earlier":
                return facts.earlier(self.recall.found(self.run, inquiry, history=True))
            case "recent":
                return facts.newest(notes) or facts.current(notes)
            case "list" | "count" | "times" | "sum" | "mean" | "gap":
                return self._tallied(kind, notes)
            case "order" | "newest" | "latest" | "duration" | "since" | "ago":
                return self._timed(kind, notes)
            case "diary" if inquiry.when and len(inquiry.terms) < _A_SUBJECT:
                return timing.diary(inquiry, self.recall.during(self.run, inquiry, inquiry.when.period))
            case "check":
                return self._checked([note for note in notes if note.hit.file])
            case _:
                return (describes_someone(inquiry.text) and self._in_two_steps()) or facts.current(notes)

    @property
    def _facts(self) -> Facts:
        return Facts(self.reader, partial(self.recall.searched, self.run, self.reader.inquiry))

    def _tallied(self, kind: Kind, notes: Sequence[Excerpt]) -> Finding | None:
        reader, inquiry, facts = self.reader, self.reader.inquiry, self._facts
        if notes and not has_the_names(notes[0], notes, inquiry):
            return None
        match kind:
            case "list":
                return tallies.listed(reader, notes)
            case "sum":
                return tallies.summed(reader, notes)
            case "mean":
                return tallies.summed(reader, notes, mean=True) or facts.current(notes)
            case "gap":
                undated = facts.search(inquiry.undated) if inquiry.when else []  # a date is that of only one of the two
                return tallies.difference(reader, interleaved(notes, undated)) or facts.current(notes)
        stating = [note for note in notes[:_LEADING] if tallies.states_a_count(note, inquiry)]
        stated = facts.current([*stating, *(n for n in notes if n not in stating)], count=True) if stating else None
        return stated or (tallies.counted if kind == "count" else tallies.occasions)(reader, notes)

    def _timed(self, kind: Kind, notes: Sequence[Excerpt]) -> Finding | None:
        if kind in ("order", "newest"):
            return timing.ordered(self._facts, self._on_each_event(notes), last=kind == "newest")
        if kind == "latest":
            return timing.last_time(self.reader, notes) or self._facts.current(notes)
        return timing.lasted(self._facts, notes, until_today=kind != "duration", may_be_stated=kind != "ago")

    def _in_two_steps(self) -> Finding | None:
        """First whose site went down, then that client's rate."""
        first, then = self.reader.in_two_steps()
        if not re.search(r"\bX\b", then) or not (name := (step := self._asking(first))._facts.name(step._notes())):
            return None
        step = self._asking(re.sub(r"\bX\b", lambda _: name.words, then))
        found = step._facts.current([note for note in step._notes() if term_set(name.words) & note.terms])
        return found and replace(found, used=[*found.used, name.note])

    def _asking(self, text: str) -> "Lookup":
        inquiry = replace(self.reader.inquiry, text=text, as_asked=text, asked_before="", answered_before="")
        return replace(self, reader=replace(self.reader, inquiry=inquiry))

    def _notes(self) -> list[Excerpt]:
        return self.recall.found(self.run, self.reader.inquiry)

    def _on_each_event(self, notes: Sequence[Excerpt]) -> list[Excerpt]:
        """Dated notes, with the best for each of the question's alternatives first."""
        inquiry = self.reader.inquiry
        found = [self.recall.searched(self.run, inquiry, option) for option in alternatives(inquiry.text)]
        best = [[note for note in each if note.day or note.mentioned()][:2] for each in found]
        return interleaved(*best) + [
            note
            for note in notes
            if note.periods() and not any(note.place == other.place for each in best for other in each)
        ]

    def _checked(self, notes: Sequence[Excerpt]) -> Finding | None:
        """Where a text that came with the question differs from the notes."""
        inquiry, model = self.reader.inquiry, self.reader.model
        claims = [part for part in sentences(self.run.question.text) if part not in inquiry.text][:_MOST_CLAIMS]
        on_each = [[note for note in self._facts.search(claim) if note.hit.relevant][:2] for claim in claims]
        shown = self.reader.fitting(interleaved(*on_each, notes))
        text = cut_to_fit(self.run.question.text, model.count_tokens, model.window // 3)
        found = {}
        for written, noted in self.reader.differences(text, shown) if shown else ():
            if differing := _noted_otherwise(written, noted, shown, inquiry) if key(written) in key(text) else None:
                words = {"text": written.rstrip("."), "note": differing.words.rstrip(".")}
                found[inquiry.phrase("differs", **words)] = differing.note
        return Finding([*found], [*found.values()]) if found else None


def _noted_otherwise(written: str, noted: Reading, shown: Sequence[Excerpt], inquiry: Inquiry) -> Value | None:
    """The newest of the values that the reader gives, unless the text has it or a later one."""
    given = [words for words in (noted.words, *re.split("[,;] ", noted.words)) if key(words) not in key(written)]
    sourced = ((words, source_of(words, noted.note, shown, inquiry.today, "")) for words in given)
    quoted = [Value(words, note) for words, note in sourced if note and key(words) in key(note.told)]
    if (value := max(quoted, key=lambda each: each.note.age, default=None)) is None:
        return None
    since = [value.note, *(note for note in shown if note.age > value.note.age and note.hit.relevant)]
    return None if any(Known([note], inquiry.today).says(written) for note in since) else value
