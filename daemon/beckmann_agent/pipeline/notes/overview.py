"""What the notes hold on a subject, in their own words: a small model's summary turns a declined quote into a deal."""

from collections.abc import Sequence

from beckmann_agent.language.statements import is_replaced
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.history import is_another_kind
from beckmann_agent.pipeline.notes.inquiry import Finding, Inquiry

_MOST, _MOST_EVIDENCE, _CLOSEST = 10, 6, 2
_CLOSE = 0.25  # cosine, from which a note that is not relevant is worth a look


def overview(inquiry: Inquiry, notes: Sequence[Excerpt]) -> Finding | None:
    """Undated notes in their file's order, then the others from the newest."""
    named = inquiry.names
    subject = named or inquiry.terms
    on_it = [note for note in notes if note.hit.file and (named or note.hit.relevant) and subject & note.terms]
    best = max((len(subject & note.terms) for note in on_it), default=0)
    shown = still_true([note for note in on_it if len(subject & note.terms) == best], notes)[:_MOST]
    shown.sort(key=lambda note: (-note.day.toordinal() if note.day else -(10**7), note.hit.file, note.hit.line))
    lines = [f"{inquiry.day(note.day)}: {note.text}" if note.day else note.text for note in shown]
    return Finding(lines, shown) if shown else None


def evidence_for(inquiry: Inquiry, notes: Sequence[Excerpt]) -> tuple[list[Excerpt], list[Excerpt]]:
    """For want of a model: the notes that bear on the question, newest first, and those that only come close."""
    notes, when = [note for note in notes if note.hit.file or note.day], inquiry.when
    on_it = [note for note in notes if note.hit.relevant]
    on_it = [note for note in on_it if not is_another_kind(note, on_it[0], inquiry.terms)]
    relevant = [note for note in on_it if not when or not note.periods() or note.is_of(when.period)][:_MOST_EVIDENCE]
    close = on_it or [note for note in notes if note.hit.tier in ("hot", "warm") and note.hit.similarity >= _CLOSE]
    return sorted(relevant, key=lambda note: note.age[:2], reverse=True), close[:_CLOSEST]


def still_true(notes: Sequence[Excerpt], others: Sequence[Excerpt]) -> list[Excerpt]:
    """Without those that a later one of the others plainly turns down."""

    def later(note: Excerpt) -> list[str]:
        return [each.text for each in others if each.age > note.age and each.hit.project == note.hit.project]

    return [note for note in notes if not is_replaced(note.text, later(note))]
