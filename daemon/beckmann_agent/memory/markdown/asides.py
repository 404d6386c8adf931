"""Comments, link definitions, "Last updated" lines and empty headings: no entries, but they count towards the cap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from beckmann_agent.memory.markdown.entries import Entry
from beckmann_agent.memory.markdown.parser import Document

SECTION_NOTE = 4  # lines; more than this says little about the section that it stands in


def queued_with(document: Document, queue: Sequence[Entry]) -> list[Entry]:
    """The queue for leaving, with each aside beside the entry that it is about. Those about nothing go first."""
    turns = {entry.span.start: turn for turn, entry in enumerate(queue)}
    last_turns = {document.section_at(start).start: turn for start, turn in turns.items()}
    joining: dict[int, list[Entry]] = defaultdict(list)
    notes: dict[int, list[Entry]] = defaultdict(list)
    for aside in _asides(document):
        section = document.section_at(aside.span.start)
        if aside.raw.startswith("["):
            label = aside.raw.partition("]:")[0].casefold() + "]"
            citing = (turn for turn, entry in enumerate(queue) if label in entry.raw.casefold())
            joining[max(citing, default=-1)].append(aside)
        elif section.start + 1 < aside.span.start and aside.span.stop < section.end and aside.span.stop in turns:
            joining[turns[aside.span.stop]].append(aside)
        else:
            notes[section.start].append(aside)
    for start, found in notes.items():
        brief = sum(len(aside.span) for aside in found) <= SECTION_NOTE
        joining[last_turns.get(start, -1) if brief else -1] += found
    return [*joining[-1], *(each for turn, entry in enumerate(queue) for each in (*joining[turn], entry))]


def _asides(document: Document) -> Iterator[Entry]:
    taken = {number for span in (*(entry.span for entry in document.entries), *document.leads) for number in span}
    for block, below in zip(document.blocks, [*document.blocks[1:], None], strict=True):
        if block == document.title or block.kind in ("rule", "quote") or taken & {*range(block.start, block.end)}:
            continue
        trail = document.section_at(block.start).trail
        if block.kind == "heading":
            if below and not 0 < below.level <= block.level:
                continue  # it goes with the last thing under it
            trail = trail[:-1]
        yield Entry("\n".join(document.lines[block.start : block.end]), block.start + 1, "aside", trail)
