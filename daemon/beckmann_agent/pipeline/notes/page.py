"""The Markdown of a standard answer: the reply, and below it where it came from."""

from collections.abc import Sequence

from beckmann_agent.language.dates import spoken
from beckmann_agent.pipeline.notes.excerpts import Excerpt
from beckmann_agent.pipeline.notes.inquiry import Finding
from beckmann_agent.pipeline.run import Run
from beckmann_agent.storage.markup import inline, shorten

NO_SOURCE = "No source: nothing from your memory was used."
_NEAREST = 3


def reply(finding: Finding) -> str:
    if len(finding.lines) > 1:
        return "".join(f"- {inline(line)}\n" for line in finding.lines)
    line = finding.lines[0]
    first = line.partition(" ")[0]
    return f"{inline(line[0].upper() + line[1:] if first.isalpha() and first.islower() and ' ' in line else line)}\n"


def sources(run: Run, used: Sequence[Excerpt]) -> str:
    if not used:
        return f"{NO_SOURCE} This is the model's general knowledge."
    title = "**From memory**" if any(note.hit.file for note in used) else "**From your messages**"
    return "\n".join([title, *_quoted(run, used)])


def nearest(run: Run, notes: Sequence[Excerpt]) -> str:
    near = _quoted(run, [note for note in notes if note.hit.file and (note.hit.relevant or note.hit.score)][:_NEAREST])
    return "\n".join([f"{NO_SOURCE} The nearest notes:", *near]) if near else NO_SOURCE


def without_model(relevant: Sequence[Excerpt], close: Sequence[Excerpt]) -> str:
    if relevant:
        return "This is what your memory holds on the question, newest first.\n"
    if close:
        return "Nothing in your memory clearly answers this. These notes come closest.\n"
    return "Your memory holds nothing on this question, and there is no model to answer it.\n"


def _quoted(run: Run, notes: Sequence[Excerpt]) -> list[str]:
    return list(dict.fromkeys(f"- {_said(note)} ({_origin(run, note)})" for note in notes))


def _said(note: Excerpt) -> str:
    day = f"{spoken(note.day)}: " if note.day and note.hit.file else ""
    return inline(f"{day}{shorten(note.told, 400)}")


def _origin(run: Run, note: Excerpt) -> str:
    if note.hit.superseded:
        return "superseded, kept in the archive"
    return f"from {run.cite(note.hit.file)}, {note.hit.place}" if note.hit.file else "from your message"
