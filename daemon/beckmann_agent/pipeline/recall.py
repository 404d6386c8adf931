"""What memory has on a question, and which of it an answer relied on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from beckmann_agent.pipeline.rooms import side_effect
from beckmann_agent.pipeline.run import Run
from beckmann_agent.search.records import Hit
from beckmann_agent.search.words import terms

SEARCHED = 16
KEPT = 6
LONGEST_QUERY = 2000
_BOOKKEEPING = ("[BKM-", "#beckmann-", "CONTEXT:", "#conflict")


@dataclass(frozen=True)
class Note:
    text: str
    file: str
    line: int
    tier: str


def recall(run: Run) -> list[Note]:
    question, rooms = run.question, run.rooms
    hits: list[Hit] = []
    with side_effect("search memory"):
        # Reranking is slow beside a search, and nothing beside a model that runs on this CPU.
        rerank = rooms.settings.model.backend == "embedded"
        hits = rooms.index.search(
            question.text[:LONGEST_QUERY], limit=SEARCHED, persona=question.persona, rerank=rerank
        )
        hits = rooms.proactive.sift(hits, question.text)
    notes = {hit.text: Note(hit.text, hit.file, hit.line, hit.tier) for hit in reversed(hits) if _usable(run, hit)}
    return [notes[text] for text in dict.fromkeys(hit.text for hit in hits) if text in notes][:KEPT]


def standing_notes(run: Run) -> list[Note]:
    file = str(run.rooms.settings.memory_dir / "memory.md")
    with side_effect("read hot memory"):
        return [Note(entry.text, file, entry.line, "hot") for entry in run.rooms.memory.hot_entries()]
    return []


def relied_on(question: str, answer: str, found: Sequence[Note], standing: Sequence[Note]) -> list[Note]:
    """The notes that were on the question's very subject, or that the answer took words from.

    Code decides this: a model that is asked for its sources makes them up.
    """
    asked, written = set(terms(question)), set(terms(answer))

    def is_on_subject(note: Note) -> bool:
        return len(asked & set(terms(note.text))) * 2 >= max(len(asked), 1)

    def is_echoed(note: Note, share: float, least: int) -> bool:
        own = set(terms(note.text)) - asked
        return len(own & written) >= max(least, min(share * len(own), 8))

    used = [note for note in found if is_on_subject(note) or is_echoed(note, 0.3, 1)]
    seen = {note.text for note in used}
    return used + [note for note in standing if note.text not in seen and is_echoed(note, 0.6, 2)]


def _usable(run: Run, hit: Hit) -> bool:
    project = run.question.project
    if not hit.relevant or (project and hit.project and hit.project.casefold() != project.casefold()):
        return False
    if hit.tier == "corrections" and any(mark in hit.text.replace("\\[", "[") for mark in _BOOKKEEPING):
        return False
    if hit.tier == "analysis":
        stored = run.rooms.shelf.read(Path(hit.file))
        if stored and (stored.withdrawn or stored.project != project):
            return False
    return not run.rooms.screen.flagged(hit.text)
